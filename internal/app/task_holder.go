package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/task"
)

// Claimed is a task that the caller has taken.
type Claimed struct {
	task.Row
	// Context is the text of its plan that every worker is given.
	Context string `json:"context,omitempty"`
	// EarlierBranch has the work of an earlier holder.
	EarlierBranch string `json:"earlier_branch,omitempty"`
	// Feedback says why the last attempt failed.
	Feedback string `json:"feedback,omitempty"`
}

// ClaimTask gives the caller the task with this id or, with none, the next that is ready.
func (a *App) ClaimTask(ctx context.Context, id string) (Claimed, error) {
	if err := a.require(claimTask); err != nil {
		return Claimed{}, err
	}
	a.countTokens(ctx, a.caller.Self)
	head, headErr := git.HeadAt(ctx, cmp.Or(a.caller.Self.Worktree.Path, a.workDir()))
	return write(ctx, a, func(tx *hub.Tx) (Claimed, error) {
		t, err := a.taskToClaim(tx, id)
		if err != nil {
			return Claimed{}, err
		}
		if headErr != nil {
			return Claimed{}, headErr
		}
		claimed := Claimed{Feedback: t.Feedback}
		if t.Branch() != head.Branch {
			claimed.EarlierBranch = t.Branch()
		}
		holder, err := unit.Load(tx, a.caller.Self.ID)
		if err != nil {
			return Claimed{}, err
		}
		holdsIt := t.State == task.Working && t.Holder.ID == holder.ID
		if !holdsIt {
			if err := t.Claim(tx, task.Claim{Holder: holder, Base: head.Commit}); err != nil {
				return Claimed{}, err
			}
		}
		claimed.Row = t.Row()
		claimed.Context, err = t.PlanContext(tx)
		return claimed, err
	})
}

func (a *App) taskToClaim(tx *hub.Tx, id string) (task.Task, error) {
	repository, err := a.taskRepository(tx)
	if err != nil {
		return task.Task{}, err
	}
	if own := a.caller.Self.Worktree.Path; own != "" && !isIn(repository, own) {
		return task.Task{}, fault.New(fault.Refused, "%s has a worktree of another repository, so it cannot take these tasks", a.caller.Name())
	}
	if a.caller.Self.IsChild() {
		if err := task.RequireNotConducted(tx, a.caller.Self, id); err != nil {
			return task.Task{}, err
		}
	}
	if id == "" {
		return task.NextToClaim(tx, repository)
	}
	return task.Find(tx, repository, id)
}

func isIn(repository git.Identity, dir string) bool {
	return git.Identify(dir).Innermost(dir).Same(repository)
}

// SubmitTask offers the caller's branch for landing. With no id it means the task that the caller is working on.
func (a *App) SubmitTask(ctx context.Context, id string) (task.Row, error) {
	if err := a.require(submitTask); err != nil {
		return task.Row{}, err
	}
	t, err := read(ctx, a, func(tx *hub.Tx) (task.Task, error) { return task.ToSubmit(tx, a.caller.Self, id) })
	if err != nil {
		return task.Row{}, err
	}
	// A headless worker's task is submitted when its call ends.
	if t.Conducted && (t.State == task.Submitted || t.Holder.Kind == unit.OneShot) {
		return t.Row(), nil
	}
	submission, err := a.submissionOf(ctx, t)
	if err != nil {
		return task.Row{}, err
	}
	a.countTokens(ctx, t.Holder)
	return write(ctx, a, func(tx *hub.Tx) (task.Row, error) { return offer(tx, t, submission) })
}

func offer(tx *hub.Tx, seen task.Task, submission task.Submission) (task.Row, error) {
	t, err := task.Reload(tx, seen)
	if err != nil {
		return task.Row{}, err
	}
	if !t.State.IsHeld() || t.Holder.ID != seen.Holder.ID {
		return task.Row{}, fault.New(fault.Conflict, "%s is now %s", t.ID, t.State).WithHint("see why: parley task show %s", t.ID)
	}
	err = t.Offer(tx, submission)
	return t.Row(), err
}

// submissionOf says where the caller's work on a task stands.
func (a *App) submissionOf(ctx context.Context, t task.Task) (task.Submission, error) {
	if t.Conducted {
		return task.Submission{}, nil
	}
	dir := a.workDir()
	if worktree := a.caller.Self.Worktree; !worktree.IsZero() {
		summary, err := worktree.Summary(ctx)
		if err != nil {
			return task.Submission{}, err
		}
		if summary.Dirty {
			return task.Submission{}, fault.New(fault.Refused, "the worktree has uncommitted changes, which would not land").
				WithHint("commit or remove them, and then: parley task submit %s", t.ID)
		}
		dir = worktree.Path
	}
	if !isIn(t.Repository, dir) {
		return task.Submission{}, fault.New(fault.Usage, "%s is a task of %s", t.ID, t.Repository.Path()).WithHint("run the command there")
	}
	head, err := git.HeadAt(ctx, dir)
	return task.Submission{Branch: head.Branch, Commit: head.Commit}, err
}

// reportedTask is the task that a child's final report submits. The zero reportedTask is none.
type reportedTask struct {
	task       task.Task
	submission task.Submission
	// refusal is why it has not been submitted.
	refusal error
	// submittedID is set once it has been.
	submittedID string
}

func (a *App) taskReportedBy(ctx context.Context, r Report) reportedTask {
	if !a.caller.IsChild() || r.NeedsAnswer() {
		return reportedTask{}
	}
	t, err := read(ctx, a, func(tx *hub.Tx) (task.Task, error) {
		held, err := task.HeldBy(tx, a.caller.Self.ID)
		if !slices.ContainsFunc(held, func(t task.Task) bool { return t.State == task.Working }) {
			return task.Task{}, err
		}
		return task.ToSubmit(tx, a.caller.Self, "")
	})
	if err != nil || t.Key == 0 {
		return reportedTask{refusal: err}
	}
	a.countTokens(ctx, t.Holder)
	submission, err := a.submissionOf(ctx, t)
	return reportedTask{task: t, submission: submission, refusal: err}
}

// submit is called in the report's transaction. A refusal does not keep the report from being stored.
func (r *reportedTask) submit(tx *hub.Tx, report mail.Sent) error {
	isSubmittable := r.task.Key != 0 && r.refusal == nil
	if !isSubmittable || report.Repeated {
		return nil
	}
	r.submission.Summary = report.Body
	r.submission.Report = int64(report.ID)
	_, err := offer(tx, r.task, r.submission)
	if fault.Is(err, fault.Refused) || fault.Is(err, fault.Conflict) {
		r.refusal = err
		return nil
	}
	r.submittedID = r.task.ID
	return err
}

// warning is empty unless the report should have submitted a task, and has not.
func (r *reportedTask) warning() string {
	if r.refusal == nil {
		return ""
	}
	refusal := fault.From(r.refusal)
	return "the report is stored, but no task is submitted: " + refusal.Message + "; " + refusal.Hint
}
