// Package hook is what a harness calls as its session goes along. It registers the session,
// records its state, confirms wake-ups and shows mail.
//
// Read reads one call, and Handle acts on it. A hook that fails must never stop its
// harness, so its errors are for stderr and the log alone.
package hook

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

const (
	// maxInput is the largest payload, in bytes.
	maxInput = 16 << 20
	// Limits on a payload's fields, in characters.
	maxSessionID = 200
	maxPath      = 4096
)

// Request is one call of a hook.
type Request struct {
	Harness harness.Harness
	Event   harness.Event
	Call    harness.Call
}

// Read reads the payload of the hook that a harness has fired.
func Read(harnessName, eventName string, input io.Reader) (Request, error) {
	h, err := harness.Find(config.Config{}, harnessName)
	if err != nil {
		return Request{}, err
	}
	i := slices.IndexFunc(h.Hooks.Events, func(e harness.Event) bool { return e.Name == eventName })
	if i < 0 {
		return Request{}, fmt.Errorf("parley has no %s hook called %q", h.Name, eventName)
	}
	call, err := Parse(h, h.Hooks.Events[i], input)
	return Request{Harness: h, Event: h.Hooks.Events[i], Call: call}, err
}

// Parse reads and checks a hook's payload.
func Parse(h harness.Harness, event harness.Event, input io.Reader) (harness.Call, error) {
	payload, err := io.ReadAll(io.LimitReader(input, maxInput+1))
	if err != nil {
		return harness.Call{}, err
	}
	if len(payload) > maxInput {
		return harness.Call{}, errors.New("the hook's input is over the limit of 16 MiB")
	}
	call, err := h.Hooks.Parse(event, payload)
	if err == nil {
		err = checkCall(call)
	}
	if err != nil {
		return harness.Call{}, fmt.Errorf("cannot use the hook's input: %w", err)
	}
	return call, nil
}

func checkCall(call harness.Call) error {
	if call.Session == "" {
		return errors.New("it names no session")
	}
	return errors.Join(
		text.Check("its session id", call.Session, maxSessionID),
		text.Check("its directory", call.Dir, maxPath),
		text.Check("its channel", call.Channel, maxPath),
		text.Check("its transcript", call.Record, maxPath),
		text.Check("its transcript", call.Transcript, maxPath),
	)
}

// Output is what the hook prints, as a value to encode as JSON, to put text before the model.
func (r Request) Output(modelText string) any { return r.Harness.Hooks.Output(r.Event, modelText) }
