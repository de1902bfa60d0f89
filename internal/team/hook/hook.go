// Package hook is what a harness calls as its session goes along. It registers
// the session, records its state, takes receipts and shows mail.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

const (
	maxInput = 16 << 20
	// inputTime is how long a harness has to write the payload and close the stream.
	inputTime = 2 * time.Second
	// patience is how long a harness is kept waiting for the hub, and grace how much
	// longer for a commit that has begun.
	patience, grace = 850 * time.Millisecond, 2 * time.Second
)

var (
	errLate    = errors.New("the hub did not answer within a second")
	errNoInput = errors.New("the hook's input did not end within two seconds")
)

// Run handles one firing, and returns what to print as JSON, or nil. An error is
// for stderr alone: a hook that fails must not stop its harness. Not every wait
// can be cancelled, so when time is up Run calls abandon, which ends the process.
func Run(ctx context.Context, hubFlag, harnessName, eventName string, input io.Reader, abandon func(error)) (any, error) {
	h, err := harness.Find(config.Config{}, harnessName)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(h.Hooks.Events, func(e harness.Event) bool { return e.Name == eventName })
	if i < 0 {
		return nil, fmt.Errorf("parley has no %s hook called %q", h.Name, eventName)
	}
	event := h.Hooks.Events[i]
	inputTimer := time.AfterFunc(inputTime, func() { abandon(errNoInput) })
	call, err := Parse(h, event, input)
	inputTimer.Stop()
	if err != nil || call.Moment == harness.Ignored {
		return nil, err
	}
	if call.Moment == harness.Permit {
		markFired(firedFile(h, h.CurrentAccount(), event.Name))
		return h.Hooks.Say(event, ""), nil
	}
	timer := time.AfterFunc(patience, func() { abandon(errLate) })
	defer timer.Stop()
	said, err := fire(ctx, hubFlag, h, call, func() bool { return timer.Stop() && !timer.Reset(grace) })
	if err == nil {
		markFired(firedFile(h, h.CurrentAccount(), event.Name))
	}
	if said == "" {
		return nil, err
	}
	return h.Hooks.Say(event, said), err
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
	if err == nil && call.Session == "" {
		err = errors.New("it names no session")
	}
	err = cmp.Or(err, text.Check("its session id", call.Session, 200), text.Check("its directory", call.Dir, 4096), text.Check("its channel", call.Channel, 4096),
		text.Check("its transcript", call.Record, 4096))
	if err != nil {
		return harness.Call{}, fmt.Errorf("cannot use the hook's input: %w", err)
	}
	return call, nil
}

func fire(ctx context.Context, hubFlag string, from harness.Harness, call harness.Call, inTime func() bool) (said string, err error) {
	settings, err := config.Load()
	if err != nil {
		return "", err
	}
	location, err := settings.HubLocation(hubFlag)
	if err != nil {
		return "", err
	}
	h, err := hub.Open(ctx, location)
	if err != nil {
		return "", err
	}
	f := firing{
		inTime: inTime, escapes: from.Hooks.Escapes, Waker: wake.Waker{Hub: h, Config: settings},
		Arrival: unit.Arrival{Call: call, Harness: from.Name, Process: harness.HookProcess().ID()},
	}
	if call.Moment == harness.Start {
		f.bind(ctx)
	}
	if err = h.WriteNoSync(ctx, f.apply); errors.Is(err, errUnbound) {
		f.bind(ctx)
		err = h.WriteNoSync(ctx, f.apply)
	}
	if err != nil {
		return "", err
	}
	if f.blocked.ID != 0 {
		f.NotifyBlocked(f.blocked)
	}
	// A hook runs outside the sandbox, so it can ring what a sender could not.
	if f.due {
		err = f.Background("--once")
	}
	return f.said, err
}

func firedFile(h harness.Harness, account harness.Account, event string) string {
	return filepath.Join(config.DataDir(), "fired", h.InstallationID(account)+"."+event)
}

// markFired is for doctor alone, so its failure is not the hook's.
func markFired(path string) {
	now := time.Now()
	if os.Chtimes(path, now, now) != nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, nil, 0o600)
	}
}

// LastFired is when an account's hook last reached the hub on this machine, or zero.
func LastFired(h harness.Harness, account harness.Account, event string) time.Time {
	info, err := os.Stat(firedFile(h, account, event))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
