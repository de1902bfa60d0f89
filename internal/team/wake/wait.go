package wake

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// observeInterval is how often AwaitNotWorking checks the screens and processes, whose changes the hub
// does not announce.
const observeInterval = time.Second

// AwaitNotWorking returns once each of the units is idle, blocked, limited or exited. It gives them
// as they then stand, also when ctx ends first.
func (s *Service) AwaitNotWorking(ctx context.Context, units []unit.Unit) ([]unit.Unit, error) {
	for {
		s.Observe(context.WithoutCancel(ctx), units) // Even a deadline that has passed allows one look.
		if !slices.ContainsFunc(units, isWorking) {
			return units, nil
		}
		if ctx.Err() != nil {
			return units, fault.New(fault.TimedOut, "not all of them finished in time").WithHint("run the command again to go on waiting")
		}
		if err := s.awaitChange(ctx, units); err != nil {
			return nil, err
		}
	}
}

// awaitChange reloads the units until none is working, or for observeInterval.
func (s *Service) awaitChange(ctx context.Context, units []unit.Unit) error {
	ctx, cancel := context.WithTimeout(ctx, observeInterval)
	defer cancel()
	err := s.Hub.Wait(ctx, func(tx *hub.Tx) (bool, error) {
		for i, stale := range units {
			u, err := unit.Load(tx, stale.ID)
			if err != nil {
				return false, err
			}
			units[i] = u
		}
		return !slices.ContainsFunc(units, isWorking), nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func isWorking(u unit.Unit) bool {
	switch u.State() {
	case unit.Idle, unit.Blocked, unit.Limited, unit.Exited:
		return false
	}
	return true
}
