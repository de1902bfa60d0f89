package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// exitTime is how long a program has to end once its pane is gone.
const exitTime = 5 * time.Second

// Closing says what to do with a worktree that holds unsaved work.
type Closing struct{ Force, KeepWorktree bool }

// Closed is what a closed unit has left.
type Closed struct {
	Handle   string `json:"handle"`
	Worktree string `json:"kept_worktree,omitempty"`
	Branch   string `json:"kept_branch,omitempty"`
	Saved    string `json:"saved,omitempty"` // the ref that holds what was unsaved
	// Ignored went with the worktree.
	Ignored []string `json:"deleted_ignored,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Close ends a unit and removes its worktree. It drops no work that exists
// nowhere else.
func (s Spawner) Close(ctx context.Context, name string, how Closing) (Closed, error) {
	var u unit.Unit
	err := s.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		if u, err = unit.Find(tx, name); err != nil {
			return err
		}
		return cmp.Or(s.Caller.Commands(u, "close"), how.vacated(tx, u))
	})
	running := u.State() != unit.Exited && u.Process+u.Runner != ""
	switch {
	case err != nil:
		return Closed{}, err
	case u.Kind == unit.Owner:
		return Closed{Handle: u.Handle}, unit.Retire(ctx, s.Hub, s.Caller, u.ID)
	case u.Kind == unit.Shell:
		return Closed{}, fault.New(fault.Refused, "%s is a shell's address, and is not closed", u.Handle)
	case u.Process.Elsewhere() && !u.Worktree.IsZero(), running && (u.Pane.IsZero() || u.Kind != unit.Session || !u.Process.Visible()):
		return Closed{}, fault.New(fault.Unconfirmed, "%s has no pane that can be closed from here", u.Handle).WithHint("end it where it runs")
	}
	if _, err := how.unsaved(ctx, u); err != nil {
		return Closed{}, err
	}
	if err := s.release(ctx, u.ID, func(u *unit.Unit) { u.Pane = mux.Pane{} }); err != nil {
		return Closed{}, err
	}
	if !running {
		closeDead(ctx, u.Pane)
	} else if err := end(ctx, u); err != nil {
		return Closed{}, errors.Join(fault.New(fault.Unconfirmed, "%s was not seen to close: %w", u.Handle, err), s.restore(ctx, u))
	}
	closed := Closed{Handle: u.Handle}
	if how.KeepWorktree || u.Worktree.IsZero() {
		closed.Worktree = u.Worktree.Path
		closed.Notes = RestoreFilters(ctx, u.Worktree)
		return closed, nil
	}
	// It may have written more before it ended.
	unsaved, err := how.unsaved(ctx, u)
	if err == nil && unsaved {
		closed.Saved, err = u.Worktree.Rescue(ctx)
	}
	if err != nil {
		return Closed{}, fmt.Errorf("%s has ended, and its worktree is kept: %w", u.Handle, err)
	}
	closed.Ignored = u.Worktree.Ignored(ctx)
	kept, err := u.Worktree.Remove(ctx)
	closed.Notes = RestoreFilters(ctx, u.Worktree)
	if err != nil {
		return closed, err
	}
	if kept {
		closed.Branch = u.Worktree.Branch
	}
	return closed, s.release(ctx, u.ID, func(u *unit.Unit) { u.Worktree = git.Worktree{} })
}

// RestoreFilters undoes what git-crypt lock in a worktree does to the main checkout, and says so.
func RestoreFilters(ctx context.Context, w git.Worktree) (notes []string) {
	if w.IsZero() {
		return nil
	}
	restored, err := w.RestoreCryptFilters(ctx)
	for _, filter := range restored {
		notes = append(notes, "the filter "+filter+" was missing from git's config, and has been put back; see that no commit made meanwhile holds plaintext")
	}
	if err != nil {
		notes = append(notes, "git-crypt's filter is missing from git's config, so git would commit plaintext: "+err.Error())
	}
	return notes
}

// vacated refuses to remove a worktree from under another unit.
func (how Closing) vacated(tx *hub.Tx, u unit.Unit) error {
	if how.KeepWorktree || u.Worktree.IsZero() {
		return nil
	}
	live, err := unit.List(tx, unit.Living)
	for _, other := range live {
		if other.ID != u.ID && other.State() != unit.Exited && strings.HasPrefix(other.Dir+"/", u.Worktree.Path+"/") {
			return fault.New(fault.Refused, "%s is at work in the worktree of %s", other.Handle, u.Handle).WithHint("close that first, or give --keep-worktree")
		}
	}
	return err
}

// unsaved reports whether closing has work to save, and refuses unless it may.
func (how Closing) unsaved(ctx context.Context, u unit.Unit) (bool, error) {
	if how.KeepWorktree || u.Worktree.IsZero() {
		return false, nil
	}
	work, err := u.Worktree.Unsaved(ctx)
	if len(work) > 0 && !how.Force {
		return true, fault.New(fault.Refused, "%s holds work that exists nowhere else: %s", u.Worktree.Path, text.Line(strings.Join(work, ", "), 400)).
			WithHint("have it committed or moved out; or close with --keep-worktree, or with --force, which saves it to a ref first")
	}
	return len(work) > 0, err
}

func end(ctx context.Context, u unit.Unit) error {
	ctx, cancel := context.WithTimeoutCause(ctx, exitTime, errors.New("its process is still running"))
	defer cancel()
	err := u.Pane.Close(ctx)
	for err == nil && u.Process.Running() {
		err = mux.Pause(ctx)
	}
	return err
}

func (s Spawner) restore(ctx context.Context, was unit.Unit) error {
	return s.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		u, err := unit.Get(tx, was.ID)
		u.Become(was.Reported, tx.Now)
		u.Pane = was.Pane
		return cmp.Or(err, unit.Reenrol(tx, &u))
	})
}
