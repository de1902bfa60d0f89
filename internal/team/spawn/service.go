package spawn

import (
	"context"
	"log/slog"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// Service starts and ends units. It checks no permissions: package app does that.
type Service struct {
	Hub    *hub.Hub
	Config config.Config
	Wake   *wake.Service
	Log    *slog.Logger
	// Supervise makes sure that the supervisor is running.
	Supervise func() error
	// Sandboxed reports whether this process is confined.
	Sandboxed func() bool
}

func (s *Service) load(ctx context.Context, id unit.ID) (unit.Unit, error) {
	return hub.ReadValue(ctx, s.Hub, func(tx *hub.Tx) (unit.Unit, error) { return unit.Load(tx, id) })
}

// update runs change, which has to store the unit, on the unit as it now stands. It does so
// even after ctx has ended, since it records what has already happened.
func (s *Service) update(ctx context.Context, id unit.ID, change func(*hub.Tx, *unit.Unit) error) error {
	return s.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		u, err := unit.Load(tx, id)
		if err != nil {
			return err
		}
		return change(tx, &u)
	})
}

// updateInOperation is update, unless another command has taken the unit over since seen was read.
func (s *Service) updateInOperation(ctx context.Context, seen unit.Unit, change func(*hub.Tx, *unit.Unit) error) error {
	return s.update(ctx, seen.ID, func(tx *hub.Tx, u *unit.Unit) error {
		if u.Operator != seen.Operator {
			return nil
		}
		return change(tx, u)
	})
}

// InteractiveHarness finds a harness that can be started in a pane here.
func (s *Service) InteractiveHarness(name string) (harness.Harness, error) {
	if name == "" {
		return harness.Harness{}, fault.New(fault.Usage, "no harness is named").WithHint("give --harness NAME or --agent ROLE")
	}
	h, err := harness.Find(s.Config, name)
	if err != nil {
		return harness.Harness{}, err
	}
	if h.TUI.Start == nil {
		return harness.Harness{}, fault.New(fault.Usage, "%s has no interactive command", h.Name).WithHint("%s", h.Install)
	}
	program := h.TUI.Start(harness.Launch{})[0]
	if _, err := h.Locate(program); err != nil {
		return harness.Harness{}, err
	}
	return h, nil
}
