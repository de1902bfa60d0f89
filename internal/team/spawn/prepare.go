package spawn

import (
	"context"
	"errors"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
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
			p.Notes = append(p.Notes, "if it crashes, that is noticed only by parley watch: "+err.Error())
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

// Abandon is discard for a command that has failed. It gives cause, with whatever it has to add.
func (s *Service) Abandon(ctx context.Context, child unit.Unit, cause error) error {
	removed, err := s.discard(ctx, child)
	return errors.Join(removed.Annotate(cause), err)
}

func undoneNotice(child unit.Unit, removed git.Removed) mail.Draft {
	return mail.Draft{
		Subject: child.Handle + " was never started",
		Body:    "Its start was interrupted, and has been undone; " + removed.Note(),
		Request: mail.Request{Notice: mail.Exited},
	}
}

// discard removes all trace of a child that has done no work. If its processes cannot be
// ended or its worktree removed, the child stays listed, so that it can be closed later.
// One that has since been closed by force keeps its worktree, which someone may be using.
func (s *Service) discard(ctx context.Context, child unit.Unit) (git.Removed, error) {
	ctx = context.WithoutCancel(ctx)
	now, err := s.load(ctx, child.ID)
	wasResumed := now.Incarnation != child.Incarnation
	if err != nil || wasResumed {
		return git.Removed{}, err
	}
	// Once the child is forgotten, no close can end what its program has left running.
	_, leftovers := s.processesOf(child)
	if err := proc.End(ctx, leftovers); err != nil {
		return git.Removed{}, errors.Join(err, s.failLaunch(ctx, child))
	}
	if now.Operator != child.Operator {
		return git.Removed{}, nil
	}
	if child.Worktree.IsInherited { // It holds another's work.
		return git.Removed{}, s.failLaunch(ctx, child)
	}
	removed, err := child.Worktree.Remove(ctx)
	if err != nil {
		return removed, errors.Join(err, s.failLaunch(ctx, child))
	}
	if removed.Trash != "" {
		s.Log.Info("kept files of an abandoned spawn", logfile.Unit(child.ID, child.Handle), "trash", removed.Trash)
	}
	s.forgetSettings(child.ID)
	return removed, s.updateInOperation(ctx, child, func(tx *hub.Tx, u *unit.Unit) error {
		// A thread is named after its first message, which here is the brief.
		if brief, err := mail.ParseID(u.Thread); err == nil {
			if err := mail.Withdraw(tx, brief); err != nil {
				return err
			}
		}
		wasKilled := !u.Operator.Same(proc.Self()) // Then no command is left to print where the trash is.
		if wasKilled && removed.Trash != "" {
			if _, err := mail.Tell(tx, *u, undoneNotice(*u, removed)); err != nil {
				return err
			}
		}
		u.Worktree = git.Worktree{}
		u.Pane = mux.Pane{}
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.Pruned})
	})
}
