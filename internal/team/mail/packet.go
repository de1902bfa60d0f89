package mail

import (
	"context"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/verdict"
)

// packetMark is the value of Packet.Parley.
const packetMark = "report"

// ExamplePacket shows a one-shot unit how to ask without running parley.
const ExamplePacket = `{"parley":"report","body":"what you have so far","ask":["your question"]}`

// Packet is a report as a one-shot unit returns it.
type Packet struct {
	// Parley tells a packet from other JSON.
	Parley  string `json:"parley"`
	Subject string `json:"subject,omitempty"`
	Body    string `json:"body"`
	Request
}

// Packet is the draft as a one-shot unit's return value.
func (d Draft) Packet() Packet {
	return Packet{Parley: packetMark, Subject: d.Subject, Body: d.Body, Request: d.Request}
}

// LogRequest records what a one-shot unit asks, because its model may leave the packet out
// of its final answer. Returned reads the record.
func LogRequest(tx *hub.Tx, u unit.Unit, r Request) error {
	prompt := strings.TrimSpace(strings.Join(r.Ask, " ") + " " + r.Action + " " + r.Target)
	return event.Log(tx, u.Author(), event.AwaitingInput, event.Data{"prompt": prompt, "request": r})
}

// Returned reads a one-shot unit's final answer. An answer that is exactly one packet is that
// packet. Any other answer becomes the body, whole. The request then comes from a packet
// inside the answer, or else from what the unit last logged.
func Returned(ctx context.Context, h *hub.Hub, u unit.Unit, answer string) Packet {
	var packet Packet
	err := json.Unmarshal([]byte(verdict.Unfence(answer)), &packet)
	if packet.Parley == packetMark && err == nil {
		packet.Request = packet.asked()
		return packet
	}
	if packet.Parley == packetMark {
		return Packet{Body: answer, Request: Request{Ask: []string{"its report is malformed; read the result for what it asks"}}}
	}
	if request := embeddedRequest(answer); request.NeedsAnswer() {
		return Packet{Body: answer, Request: request}
	}
	// If the log cannot be read, the answer stands without the request.
	logged, _ := hub.ReadValue(ctx, h, func(tx *hub.Tx) (Request, error) { return lastLoggedRequest(tx, u) })
	return Packet{Body: answer, Request: logged}
}

// embeddedRequest is the request of the first packet in a text, or the zero Request.
// A copy of ExamplePacket does not count.
func embeddedRequest(answer string) Request {
	answer = strings.ReplaceAll(answer, ExamplePacket, "")
	start := regexp.MustCompile(`\{\s*"parley"\s*:\s*"report"`).FindStringIndex(answer)
	if start == nil {
		return Request{}
	}
	var packet Packet
	if err := json.NewDecoder(strings.NewReader(answer[start[0]:])).Decode(&packet); err != nil {
		return Request{}
	}
	return packet.asked()
}

// asked leaves out the parts of a request that only parley may set.
func (r Request) asked() Request { return Request{Ask: r.Ask, Action: r.Action, Target: r.Target} }

// lastLoggedRequest counts only the events that the unit itself wrote, since any caller may
// append one with its terminal id.
func lastLoggedRequest(tx *hub.Tx, u unit.Unit) (Request, error) {
	current, err := unit.Load(tx, u.ID) // It may have been renamed while it ran.
	if err != nil {
		return Request{}, err
	}
	events, err := event.Filter{Type: event.AwaitingInput, Terminal: u.ID.String(), Limit: math.MaxInt32}.Page(tx)
	if err != nil {
		return Request{}, err
	}
	for _, e := range slices.Backward(events) {
		if e.Agent == u.Handle || e.Agent == current.Handle {
			var data struct{ Request Request }
			err := json.Unmarshal(e.Data, &data)
			return data.Request.asked(), err
		}
	}
	return Request{}, nil
}
