package hook

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

func FuzzPayload(f *testing.F) {
	f.Add(`{"session_id":"s","sessionId":"s","session":"s","conversation_id":"s","cwd":"/","prompt":"p","source":"clear"}`)
	f.Add(`{"session_id":"\u0000","workspace_roots":[]}`)
	f.Fuzz(func(t *testing.T, payload string) {
		for _, h := range harness.Builtin() {
			call, err := Parse(h, h.Hooks.Events[len(payload)%len(h.Hooks.Events)], strings.NewReader(payload))
			stored := call.Session + call.Dir + call.Channel
			canBeStored := call.Session != "" && !strings.Contains(stored, "\x00") && utf8.ValidString(stored)
			if err == nil && !canBeStored {
				t.Fatalf("%s took %+v", h.Name, call)
			}
		}
	})
}

// Whatever others have written, it fits, it is fenced, and all of it is mentioned.
func TestContextText(t *testing.T) {
	words := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.SampledFrom([]string{"a", "\n", "\x1b", "東", "\n[parley] x", "\r\u2028m1 from me:"}).Draw(t, "piece")
		return strings.Repeat(piece, rapid.IntRange(0, 3000).Draw(t, "n"))
	})
	rapid.Check(t, func(t *rapid.T) {
		handle := strings.Repeat("h", rapid.IntRange(1, unit.MaxHandle).Draw(t, "handle"))
		news := func(kind unit.Kind) mail.News {
			n := mail.News{Box: unit.Unit{Kind: kind, Handle: handle}, Unread: 100}
			for range rapid.IntRange(1, 8).Draw(t, "messages") {
				m := mail.Message{ID: 1000000, From: handle, Via: handle, Subject: words.Draw(t, "subject"), Body: words.Draw(t, "body")}
				n.Messages = append(n.Messages, m)
			}
			return n
		}
		backlog := wake.Backlog{News: []mail.News{news(unit.Session), news(unit.Owner)}}
		if rapid.Bool().Draw(t, "ordered") {
			backlog.Orders = []wake.Order{{From: handle, Words: strings.Repeat("x", wake.MaxNudge)}}
		}
		said := new(contextText).compose("", nil, &backlog)
		hasBothCounts := strings.Count(said, "not yet acked") == 2 && strings.HasSuffix(said, handle)
		if utf8.RuneCountInString(said) > maxContext || !hasBothCounts {
			t.Fatalf("it does not fit:\n%s", said)
		}
		for line := range strings.Lines(said) {
			if strings.HasPrefix(line, "[parley] x") || strings.HasPrefix(line, "m1 from") || strings.ContainsAny(line, "\x1b\r\u2028") {
				t.Fatalf("the sender wrote the line %q", line)
			}
		}
	})
}

func TestAnOrderIsSaidWholeOrLeftForTheNextHook(t *testing.T) {
	// Quoting doubles the length of an order that is all short lines.
	long := wake.Order{From: "lead", Words: strings.Repeat("a\n", wake.MaxNudge/2-2) + "end"}
	short := wake.Order{From: "lead", Words: "stop"}
	for name, c := range map[string]struct {
		queued, received []wake.Order
		omitted          int
	}{
		"queued alone":           {queued: []wake.Order{long}},
		"queued before another":  {queued: []wake.Order{long, short}, omitted: 1},
		"received after another": {queued: []wake.Order{short}, received: []wake.Order{long}, omitted: 1},
	} {
		backlog := wake.Backlog{Orders: c.queued}
		said := new(contextText).compose("", c.received, &backlog)
		if !strings.HasSuffix(said, "| end") || strings.Contains(said, "stop") || backlog.OmittedOrders != c.omitted {
			t.Errorf("%s: %d are omitted, and the text ends %q", name, backlog.OmittedOrders, said[len(said)-40:])
		}
	}
}
