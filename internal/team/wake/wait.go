package wake

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// observeInterval is how often Await checks the screens and processes, whose changes the hub
// does not announce.
const observeInterval = time.Second

// Goal is what Await waits for.
type Goal string

const (
	// Stopped means that a unit is idle, blocked, limited or exited.
	Stopped Goal = "stopped"
	// Reported means that a child has answered the last message from its parent.
	Reported Goal = "reported"
)

// progress is how a unit stands with a goal.
type progress int

const (
	underWay progress = iota
	reached
	// missed means that it will not get there unless someone prompts it.
	missed
)

func (g Goal) progressOf(tx *hub.Tx, u unit.Unit) (progress, error) {
	state := u.State()
	if g == Stopped {
		if state == unit.Idle || state == unit.Blocked || state == unit.Limited || state == unit.Exited {
			return reached, nil
		}
		return underWay, nil
	}
	var last mail.Message
	if !u.OwesReport {
		var err error
		last, err = mail.LastAnswer(tx, u)
		if err != nil {
			return underWay, err
		}
	}
	switch {
	case last.ID != 0 && last.Notice == "":
		return reached, nil
	case state == unit.Exited, state == unit.Idle && last.Notice == mail.Quiet:
		return missed, nil
	}
	return underWay, nil
}

// waiter is one call of Await.
type waiter struct {
	goal  Goal
	units []unit.Unit
	// missed are the handles of the units that have stopped short of the goal.
	missed []string
	isOver bool
}

// Await returns once each of the units has reached a goal, or stopped short of it. It gives them
// as they then stand, also with the error for one that stopped short, or for the end of ctx.
func (s *Service) Await(ctx context.Context, units []unit.Unit, goal Goal) ([]unit.Unit, error) {
	w := &waiter{goal: goal, units: units}
	lastLook := context.WithoutCancel(ctx) // Even a deadline that has passed allows one look.
	for {
		s.Observe(lastLook, w.units)
		if err := s.Hub.Read(lastLook, w.reload); err != nil {
			return nil, err
		}
		switch {
		case w.isOver && len(w.missed) > 0:
			return w.units, fault.New(fault.Unconfirmed, "%s stopped without reporting", strings.Join(w.missed, ", ")).
				WithHint("see why with: parley mail inbox --from %s", w.missed[0])
		case w.isOver:
			return w.units, nil
		case ctx.Err() != nil:
			return w.units, fault.New(fault.TimedOut, "not all of them finished in time")
		}
		if err := s.awaitChange(ctx, w); err != nil {
			return nil, err
		}
	}
}

// awaitChange reloads the units until the wait is over, or for observeInterval.
func (s *Service) awaitChange(ctx context.Context, w *waiter) error {
	ctx, cancel := context.WithTimeout(ctx, observeInterval)
	defer cancel()
	err := s.Hub.Wait(ctx, func(tx *hub.Tx) (bool, error) {
		err := w.reload(tx)
		return w.isOver, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func (w *waiter) reload(tx *hub.Tx) error {
	w.missed = nil
	w.isOver = true
	for i, stale := range w.units {
		u, err := unit.Load(tx, stale.ID)
		if err != nil {
			return err
		}
		w.units[i] = u
		standing, err := w.goal.progressOf(tx, u)
		if err != nil {
			return err
		}
		if standing == missed {
			w.missed = append(w.missed, u.Handle)
		}
		w.isOver = w.isOver && standing != underWay
	}
	return nil
}
