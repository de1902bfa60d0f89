package mail

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/parley/parley/internal/event"
	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/unit"
)

// Packet is a report as a cold unit returns it.
type Packet struct {
	Parley  string `json:"parley"` // always "report"
	Subject string `json:"subject,omitempty"`
	Body    string `json:"body"`
	Request
}

// Packet is the draft as a cold unit's return value.
func (d Draft) Packet() Packet { return Packet{"report", d.Subject, d.Body, d.Request} }

// Return is Report for a cold unit. What it asks is logged too, where its sandbox
// allows, because a model may leave the packet out of its final answer.
func (c Client) Return(ctx context.Context, d Draft) Packet {
	if len(d.Ask) > 0 || d.Action != "" {
		_ = c.Hub.Note(ctx, func(tx *hub.Tx) error {
			return event.Log(tx, c.Caller.Self.Author(), event.AwaitingInput, event.Data{
				"prompt": strings.TrimSpace(strings.Join(d.Ask, " ") + " " + d.Action + " " + d.Target), "request": d.Request,
			})
		})
	}
	return d.Packet()
}

// Returned reads a cold unit's final answer: the packet in it, or else its text with
// whatever it last asked.
func Returned(ctx context.Context, h *hub.Hub, u unit.Unit, answer string) Packet {
	if at := regexp.MustCompile(`\{\s*"parley"\s*:\s*"report"`).FindStringIndex(answer); at != nil {
		var p Packet
		if err := json.NewDecoder(strings.NewReader(answer[at[0]:])).Decode(&p); err != nil {
			return Packet{Body: answer, Request: Request{Ask: []string{"its report is malformed; read the result for what it asks"}}}
		} else if len(p.Ask) > 0 || p.Action != "" || strings.Trim(answer[:at[0]], "`json \r\n") == "" {
			return p
		}
	}
	var asked struct{ Request Request }
	_ = h.Read(ctx, func(tx *hub.Tx) error { // The answer stands without it.
		last, err := event.Filter{Type: event.AwaitingInput, Terminal: u.ID.String(), Limit: 1}.Page(tx)
		if len(last) > 0 {
			err = json.Unmarshal(last[0].Data, &asked)
		}
		return err
	})
	return Packet{Body: answer, Request: asked.Request}
}
