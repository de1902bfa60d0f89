package land

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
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
	isInHistory, err := t.contains(ctx, branchPrefix+t.Branch, c.Commit)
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
	var reason string
	err := t.service.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		worker, err = unit.Load(tx, c.Worker.ID)
		if err != nil {
			return err
		}
		reason, err = whyStillNeeded(tx, worker)
		return err
	})
	if err != nil {
		return nil, err
	}
	if worker.Worktree.IsZero() && worker.Pending != unit.Closing { // It is closed, or has no checkout of its own.
		return nil, nil
	}
	if reason == "" {
		reason, err = t.whyUnfinished(ctx, worker, c)
		if err != nil {
			return nil, err
		}
	}
	if reason != "" {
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
	hasLanded, err := t.contains(ctx, branchPrefix+t.Branch, summary.Head)
	if err != nil || hasLanded {
		return "", err
	}
	return "it has commits that have not landed", nil
}

func describeClosed(closed spawn.Closed) []string {
	var notes []string
	if closed.Trash != "" {
		notes = append(notes, fmt.Sprintf("what only the worktree of %s held is kept in %s: %s",
			closed.Handle, closed.Trash, gate.Names(closed.InTrash)))
	}
	if len(closed.Ended) > 0 {
		notes = append(notes, fmt.Sprintf("ended what %s had left running: %s", closed.Handle, gate.Names(closed.Ended)))
	}
	for _, note := range closed.Notes {
		notes = append(notes, closed.Handle+": "+note)
	}
	return notes
}

// Feedback is what a worker is told of a conflict, a failure or an empty branch, with what to do
// next. It is empty for a result that is not the worker's to put right.
func (t *Target) Feedback(r Result) string {
	merge := text.Command([]string{"git", "merge", t.Branch})
	opening := fmt.Sprintf("Your branch %s has not landed on %s.", r.Branch, t.Branch)
	var next string
	switch {
	case r.Status == Conflict:
		next = "Run `" + merge + "`, resolve each conflict so that both sides' work is kept, leave no markers, and commit."
	case r.Status == Empty:
		next = "Do the work and commit it. If nothing needs to change, say why."
	case r.Status != Failed:
		return ""
	case r.Denied, r.Reverted:
		next = "Do not offer the same change again. Change what was refused and commit, or say why you cannot."
	case r.WasMerged:
		opening = fmt.Sprintf("The work of your branch %s is on %s, but the checks fail there.", r.Branch, t.Branch)
		next = "Run `" + merge + "`, fix the cause, and commit. Do not weaken the check."
	case len(r.Checks) > 0:
		next = "It ran on your commits merged with " + t.Branch + ". Run `" + merge + "`, fix the cause, and commit. Do not weaken the check."
	default:
		next = "Fix the cause, and commit."
	}
	return strings.ToValidUTF8(opening+"\n"+text.Quote(r.Reason)+"\n"+next, "?")
}
