package land

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/gate"
)

// Tidy closes a landed candidate's unit and deletes its branch, and can be repeated. The notes say
// what it has left, and why. It does nothing unless it finds the work on the target.
func (t *Target) Tidy(ctx context.Context, c Candidate) (notes []string, err error) {
	if c.Branch == t.Branch {
		return nil, nil
	}
	isOnTarget, err := t.isOnTarget(ctx, c)
	if err != nil {
		return nil, err
	}
	if !isOnTarget {
		return []string{fmt.Sprintf("%s is kept: its work is not on %s", c.Branch, t.Branch)}, nil
	}
	if c.Worker.IsChild() {
		notes, err = t.closeWorker(ctx, c)
		if err != nil {
			return notes, err
		}
	}
	return notes, t.DeleteBranch(ctx, c.Branch, c.Commit)
}

func (t *Target) isOnTarget(ctx context.Context, c Candidate) (bool, error) {
	isInHistory, err := t.Repo.Contains(ctx, branchPrefix+t.Branch, c.Commit)
	if err != nil || isInHistory {
		return isInHistory, err
	}
	return t.Holds(ctx, c)
}

// DeleteBranch deletes a branch that parley made, if landedCommit contains its tip and no checkout
// is on it. It leaves any other branch alone.
func (t *Target) DeleteBranch(ctx context.Context, branch, landedCommit string) error {
	if branch == t.Branch {
		return nil
	}
	return t.Repo.DeleteOwnBranch(ctx, branch, landedCommit)
}

func (t *Target) closeWorker(ctx context.Context, c Candidate) ([]string, error) {
	var worker unit.Unit
	var needed string
	err := t.service.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		worker, err = unit.Load(tx, c.Worker.ID)
		if err != nil {
			return err
		}
		needed, err = whyStillNeeded(tx, worker)
		return err
	})
	if err != nil {
		return nil, err
	}
	if worker.Worktree.IsZero() && worker.Pending != unit.Closing { // It is closed, or has no checkout of its own.
		return nil, nil
	}
	unfinished, err := t.whyUnfinished(ctx, worker, c)
	if err != nil {
		return nil, err
	}
	if reason := cmp.Or(unfinished, needed); reason != "" {
		return []string{worker.Handle + " is left open: " + reason}, nil
	}
	closed, err := t.service.Close(ctx, worker, spawn.Closer{Dir: t.service.Caller.Dir}, spawn.CloseOptions{})
	if fault.Is(err, fault.Refused) || fault.Is(err, fault.Unconfirmed) || fault.Is(err, fault.Conflict) {
		return []string{worker.Handle + " is left open: " + err.Error()}, nil
	}
	if err != nil {
		return nil, err
	}
	return describeClosed(closed), nil
}

// whyStillNeeded is empty for a unit that has nothing more to do. One that is only finishing the
// turn in which it reported has not.
func whyStillNeeded(tx *hub.Tx, u unit.Unit) (string, error) {
	state := u.State()
	if state == unit.Exited {
		return "", nil
	}
	children, err := unit.Children(tx, u.ID)
	if err != nil {
		return "", err
	}
	last, _, err := mail.LastWord(tx, u)
	if err != nil {
		return "", err
	}
	isInTurn := state == unit.Busy || state == unit.Blocked
	switch {
	case len(children) > 0:
		return "it has children of its own: " + strings.Join(unit.Handles(children), ", "), nil
	case u.OwesReport && (state != unit.Idle || u.WakeAt != 0):
		return "it has work that it has not reported on", nil
	case isInTurn && u.Since() > last.SentAt:
		return "it has begun another turn", nil
	}
	return "", nil
}

// whyUnfinished is empty if all the work in a unit's worktree has landed.
func (t *Target) whyUnfinished(ctx context.Context, u unit.Unit, c Candidate) (string, error) {
	if !u.Worktree.Exists() {
		return "", nil
	}
	if files.RealPath(u.Worktree.Path) == t.Repo.Root {
		return "this command runs in its worktree", nil
	}
	summary, err := u.Worktree.Summary(ctx)
	switch {
	case err != nil:
		return "its worktree cannot be read: " + err.Error(), context.Cause(ctx)
	case summary.Dirty:
		return "it has uncommitted changes, which have not landed", nil
	case summary.Branch == t.Branch:
		return "its worktree is on " + t.Branch, nil
	case summary.Head == c.Commit:
		return "", nil
	}
	hasLanded, err := t.Repo.Contains(ctx, branchPrefix+t.Branch, summary.Head)
	if err != nil || hasLanded {
		return "", err
	}
	return "it has commits that have not landed", nil
}

func describeClosed(closed spawn.Closed) []string {
	var notes []string
	if closed.Trash != "" {
		note := fmt.Sprintf("what only the worktree of %s held is kept in %s", closed.Handle, closed.Trash)
		if len(closed.InTrash) > 0 { // It may have only commits, such as those from before a rebase.
			note += ": " + gate.Names(closed.InTrash)
		}
		notes = append(notes, note)
	}
	if len(closed.Ended) > 0 {
		notes = append(notes, fmt.Sprintf("ended what %s had left running: %s", closed.Handle, gate.Names(closed.Ended)))
	}
	for _, note := range closed.Notes {
		notes = append(notes, closed.Handle+": "+note)
	}
	return notes
}
