// Package wake gets a live agent's attention, and reports only what it saw
// happen.
//
// Each wake-up is a line of text with a one-time id. It reaches a busy unit
// through its next hook, and an idle one through the harness's own channel or by
// keystrokes. On every route the proof is the same: the recipient's prompt hook
// has seen the id or, if it has no hooks, its screen shows the line taken.
package wake

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	// proofTime is how long a recipient has to confirm a line.
	proofTime = 8 * time.Second
	// drawTime is how long a screen has to catch up with what is known to be so.
	drawTime = 2 * time.Second
)

// Waker wakes units on a caller's behalf.
type Waker struct {
	Hub    *hub.Hub
	Config config.Config
	Caller unit.Caller
}

// Status is how a wake-up went.
type Status string

// The statuses.
const (
	Taken    Status = "taken"    // the recipient confirmed it
	Queued   Status = "queued"   // it is busy, and a hook will deliver it
	Deferred Status = "deferred" // nothing was submitted; a later try may do
	Skipped  Status = "skipped"  // there is nobody to wake, or no way to
	Failed   Status = "failed"   // it was sent, and no proof came
)

// Outcome is how one unit's wake-up went.
type Outcome struct {
	To     string `json:"to"`
	Rung   bool   `json:"rung"`
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Fix is set when the reason will not clear by itself.
	Fix string `json:"fix,omitempty"`
	// Warning is set when the sender should not count on being heard soon.
	Warning string `json:"warning"`
}

// halt is the error of a wake-up that stopped short of being taken.
type halt struct {
	status Status
	reason string
	// fix is what a person has to do, if anything. UNIT in it stands for the handle.
	fix string
	// changing is the draft or the screen that is in the way. While that keeps changing,
	// it may yet clear by itself.
	changing string
	// retry is set when a line that was sent cannot still begin a turn by itself.
	retry bool
}

func (h halt) Error() string { return h.reason }

// passing is a reason to try later that clears by itself, or has been reported already.
func passing(reason string) halt { return halt{status: Deferred, reason: reason} }

func skipped(reason string) halt { return halt{status: Skipped, reason: reason} }

// lookAtIt is the fix when parley knows no better one.
const lookAtIt = "look at its pane (parley unit focus UNIT), and bring it back to an empty prompt"

var (
	errBusy     = halt{status: Queued, reason: "it is busy"}
	errExited   = skipped("it has exited")
	errNoPane   = halt{status: Skipped, reason: "it has no pane", fix: "run it inside tmux; until then it gets mail only during its own turns"}
	errNoProof  = halt{status: Failed, reason: "the line was sent, but nothing confirmed that it was taken", fix: lookAtIt}
	errNoBox    = halt{status: Deferred, reason: "its screen shows no input box that parley knows", fix: lookAtIt}
	errAtDialog = passing("it is at a dialog, which a person must answer")
)

// haltOf describes any error. One that parley did not expect is not taken to clear by itself.
func haltOf(err error) halt {
	if h, ok := errors.AsType[halt](err); ok {
		return h
	}
	return halt{status: Deferred, reason: text.Line(err.Error(), 300), fix: lookAtIt}
}

func statusOf(result error) Status {
	if result == nil {
		return Taken
	}
	return haltOf(result).status
}

func (h halt) fixFor(u unit.Unit) string { return strings.ReplaceAll(h.fix, "UNIT", u.Handle) }

func outcome(u unit.Unit, err error) Outcome {
	if err == nil {
		return Outcome{To: u.Handle, Rung: true, Status: Taken}
	}
	h := haltOf(err)
	return Outcome{To: u.Handle, Status: h.status, Reason: h.reason, Fix: h.fixFor(u)}
}

// deliver sends one line to an idle unit. It returns nil only with proof.
func (w Waker) deliver(ctx context.Context, u unit.Unit, r ring) (err error) {
	t := w.target(u)
	if err := t.inReach(); err != nil {
		if h := haltOf(err); r.kind == bell && h.fix != "" {
			_ = w.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error { return noteObstacle(tx, u.ID, h) }) // The sender is told either way.
		}
		return err
	}
	if t.Unit, err = r.begin(ctx, w.Hub); err != nil {
		return err
	}
	t.leased = true
	defer func() { r.end(context.WithoutCancel(ctx), w.Hub, err) }()
	way, err := w.chooseRoute(ctx, &t, r)
	if err != nil {
		return err
	}
	if !way.post.IsZero() {
		return w.postLine(ctx, t, r, way.post)
	}
	if err := r.adopt(ctx, w.Hub, way.sight.Input); err != nil {
		return err
	}
	return w.typeIn(ctx, t, r, way.sight)
}

// awaitProof is the one rule for what counts as taken.
func (w Waker) awaitProof(ctx context.Context, t target, r ring, limit time.Duration) error {
	proved := until(ctx, limit, func() bool {
		switch {
		case r.kind == reset && t.Hooked && !t.harness.Hooks.Lazy:
			now, err := w.get(ctx, t.ID)
			return err == nil && now.Session != t.Session
		case r.kind != reset && t.Hooked:
			return r.isTaken(ctx, w.Hub)
		}
		sight, err := t.look(ctx)
		if r.kind == reset {
			return err == nil && sight.Fresh && sight.Input == ""
		}
		// A plain prompt has no look of being at work, other than having moved on.
		moved := sight.Activity == harness.Ready || sight.Activity == harness.Working || t.harness.Hooks.Events == nil
		return err == nil && moved && !holds(sight.Input, r.token)
	})
	if !proved {
		return errNoProof
	}
	return nil
}

func (w Waker) get(ctx context.Context, id unit.ID) (u unit.Unit, err error) {
	err = w.Hub.Read(ctx, func(tx *hub.Tx) error {
		u, err = unit.Get(tx, id)
		return err
	})
	return u, err
}

// until reports whether a condition came true within the limit.
func until(ctx context.Context, limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); {
		if time.Now().After(deadline) || mux.Pause(ctx) != nil {
			return false
		}
	}
	return true
}
