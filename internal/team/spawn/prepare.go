package spawn

import (
	"context"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// Child describes a unit that is to be started.
type Child struct {
	// Kind is Session or OneShot.
	Kind    unit.Kind
	Harness harness.Harness
	// Request has its handle, which is empty for a numbered one, its parent and its site.
	Request
}

// Prepared is a child that is enrolled and has its directory, but has not been started.
type Prepared struct {
	Child  unit.Unit
	Parent unit.Unit
	// Directions are to end its first prompt, if it starts above the directory of its work.
	Directions string
	// Notes are for the caller.
	Notes []string
}

// Prepare enrols a child of the caller and makes its worktree, if it is to have one. The
// child is left with the operation Spawning, which whoever starts it has to finish.
func (s *Service) Prepare(ctx context.Context, by caller.Principal, c Child) (Prepared, error) {
	dir, err := c.Site.resolve(ctx)
	if err != nil {
		return Prepared{}, err
	}
	if c.Handle != "" { // An earlier try at the same command may have been killed.
		if err := s.reconcileHolder(ctx, c.Handle); err != nil {
			return Prepared{}, err
		}
	}
	p, err := s.enrol(ctx, by, c, dir)
	if err != nil {
		return Prepared{}, err
	}

	leavesThingsIfKilled := c.Kind == unit.Session || c.Site.Worktree
	if leavesThingsIfKilled {
		if err := s.Supervise(); err != nil {
			p.Notes = append(p.Notes, "the background process that notices a crash did not start, so run parley watch in its place: "+err.Error())
		}
	}
	if c.Site.TakeOver != 0 {
		return p, nil
	}
	if c.Site.Worktree {
		if err := s.addWorktree(ctx, &p, c); err != nil {
			return Prepared{}, s.Abandon(ctx, p.Child, err)
		}
	} else if c.Site.Dir != "" {
		p.Notes = append(p.Notes, missedSettings(ctx, c.Harness, dir)...)
	}
	return p, nil
}

func (s *Service) enrol(ctx context.Context, by caller.Principal, c Child, dir string) (Prepared, error) {
	child := unit.Unit{Kind: c.Kind, Harness: c.Harness.Name, Dir: dir, Incarnation: 1, Attended: c.Kind == unit.Session}
	child.Begin(unit.Spawning)
	var parent unit.Unit
	// No fsync: a later step syncs before anything is made that would outlast a power cut.
	err := s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) (err error) {
		parent, err = c.parent(tx, by)
		if err != nil {
			return err
		}
		if err := lifecycle.RequireRoom(tx, parent.ID); err != nil {
			return err
		}
		child.Parent = parent.ID
		if c.Site.TakeOver != 0 {
			if err := takeOver(tx, &child, c.Site.TakeOver); err != nil {
				return err
			}
		}
		err = lifecycle.Enrol(tx, &child, c.Handle, unit.Launched)
		if err != nil || c.WithEnrolment == nil {
			return err
		}
		return c.WithEnrolment(tx, child)
	})
	return Prepared{Child: child, Parent: parent}, err
}

func (c Child) parent(tx *hub.Tx, by caller.Principal) (unit.Unit, error) {
	if c.Parent.From.ID != 0 {
		return unit.Load(tx, c.Parent.From.ID)
	}
	return by.ParentFor(tx, c.Kind, c.Owner)
}
