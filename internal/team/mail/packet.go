package mail

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/verdict"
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
		_ = c.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
			return event.Log(tx, c.Caller.Self.Author(), event.AwaitingInput, event.Data{
				"prompt": strings.TrimSpace(strings.Join(d.Ask, " ") + " " + d.Action + " " + d.Target), "request": d.Request,
			})
		})
	}
	return d.Packet()
}

// ExamplePacket shows a cold unit how to ask without running parley.
const ExamplePacket = `{"parley":"report","body":"what you have so far","ask":["your question"]}`

// Returned reads a cold unit's final answer. Unless it is one packet it is all kept, with
// what a packet in it asks, or else what the unit last asked.
func Returned(ctx context.Context, h *hub.Hub, u unit.Unit, answer string) Packet {
	var p Packet
	switch err := json.Unmarshal([]byte(verdict.Unfence(answer)), &p); {
	case p.Parley == "report" && err == nil:
		return p
	case p.Parley == "report":
		return Packet{Body: answer, Request: Request{Ask: []string{"its report is malformed; read the result for what it asks"}}}
	}
	own := strings.ReplaceAll(answer, ExamplePacket, "")
	if at := regexp.MustCompile(`\{\s*"parley"\s*:\s*"report"`).FindStringIndex(own); at != nil {
		if json.NewDecoder(strings.NewReader(own[at[0]:])).Decode(&p) == nil && (len(p.Ask) > 0 || p.Action != "") {
			return Packet{Body: answer, Request: p.Request}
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
