package spawn

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// Vacate closes a unit and leaves its worktree, so that another can take that over.
func (s *Service) Vacate(ctx context.Context, u unit.Unit, by Closer) error {
	if _, err := s.Close(ctx, u, by, CloseOptions{KeepWorktree: true}); err != nil {
		return err
	}
	closed, err := s.load(ctx, u.ID)
	if err != nil {
		return err
	}
	closed.Worktree.RemoveStaleLocks(closed.Since().UTC())
	return nil
}

// takeOver gives a child the worktree of a unit that has been closed, which is then forgotten.
func takeOver(tx *hub.Tx, child *unit.Unit, from unit.ID) error {
	previous, err := unit.Load(tx, from)
	if err != nil {
		return err
	}
	if previous.Exit().Reason != unit.ExitClosed || previous.Worktree.IsZero() {
		return fault.New(fault.Conflict, "%s has no worktree to hand over", previous.Handle)
	}
	child.Worktree = previous.Worktree
	child.Worktree.IsInherited = true
	child.Dir = child.Worktree.Path
	previous.Worktree = git.Worktree{}
	return lifecycle.Apply(tx, &previous, unit.Input{Trigger: unit.Pruned})
}
