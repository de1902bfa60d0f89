package task

import (
	"cmp"
	"errors"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
	"github.com/parley/parley/internal/text"
)

// Limits on the text that a task keeps, in characters.
const (
	maxReason  = 500
	maxSummary = 1500
)

// ErrChanged means that someone else has dealt with a task since it was read.
var ErrChanged = errors.New("the task has changed meanwhile")

// ReloadUnchanged is Reload, but fails with ErrChanged unless the task has the same state, holder and commit.
func ReloadUnchanged(tx *hub.Tx, seen Task) (Task, error) {
	t, err := Reload(tx, seen)
	if err != nil {
		return Task{}, err
	}
	if !t.StandsAs(seen) {
		return Task{}, ErrChanged
	}
	return t, nil
}

// StandsAs reports whether both have the same state, holder and commit.
func (t Task) StandsAs(other Task) bool {
	return t.State == other.State && t.Holder.ID == other.Holder.ID && t.Commit == other.Commit
}

// enter changes the state, and records the step. Only a task that is being worked on uses time.
func (t *Task) enter(tx *hub.Tx, state State, step Step, detail string) error {
	if err := t.withdrawMail(tx); err != nil {
		return err
	}
	t.State = state
	t.Since = tx.Now
	if state == Working {
		t.Clock.Run(tx.Now)
	} else {
		t.Clock.Stop(tx.Now)
	}
	if err := t.chargeHolder(tx); err != nil {
		return err
	}
	if err := t.Save(tx); err != nil {
		return err
	}
	if err := t.Record(tx, Entry{Step: step, Detail: text.Line(detail, maxReason)}); err != nil {
		return err
	}
	if !t.HasStarted() {
		return nil
	}
	return event.LogTask(tx, t.Holder.Author(), event.PhaseChanged, t.ID, event.Data{"phase": state})
}

// withdrawMail takes back what the owner was asked or told about the state that is ending.
func (t *Task) withdrawMail(tx *hub.Tx) error {
	if t.Question != 0 {
		if err := mail.Withdraw(tx, mail.ID(t.Question)); err != nil {
			return err
		}
		t.Question = 0
	}
	return t.SetNotice(tx, 0)
}

// SetNotice withdraws the task's last notice, and records another, or none. The caller saves it.
func (t *Task) SetNotice(tx *hub.Tx, notice mail.ID) error {
	last := mail.ID(t.Notice)
	t.Notice = int64(notice)
	if last == 0 {
		return nil
	}
	return mail.Withdraw(tx, last)
}

// SetReason says what the task waits for. The caller saves it.
func (t *Task) SetReason(reason string) { t.Reason = text.Line(reason, maxReason) }

func (t *Task) beginAttempt() {
	if !t.InAttempt {
		t.Attempts++
		t.InAttempt = true
	}
}

// RefundAttempt makes the present attempt not count. The caller then returns the task.
func (t *Task) RefundAttempt() {
	t.FreeReturns++
	if t.InAttempt {
		t.Attempts--
		t.InAttempt = false
	}
}

// Claim is a unit's taking of a task.
type Claim struct {
	Holder unit.Unit
	// Conducted is set if the conductor is starting the holder.
	Conducted bool
	// Base is the commit that the holder's checkout is at, if it has one yet.
	Base string
}

// Claim gives a ready task to a unit. Any other is a conflict.
func (t *Task) Claim(tx *hub.Tx, c Claim) error {
	if t.IsAbandoned() {
		if err := t.Release(tx, t.HolderEnded()); err != nil {
			return err
		}
	}
	if t.State != Ready {
		return t.notReady()
	}
	totals, err := usage.Of(tx, c.Holder.ID)
	if err != nil {
		return err
	}
	t.Holder = c.Holder
	t.Meter.Reading = totals[c.Holder.ID]
	t.Conducted = c.Conducted
	t.Base = cmp.Or(c.Base, t.Base)
	t.Commit = ""
	t.Reason = ""
	if c.Conducted {
		t.LastHarness = c.Holder.Harness
	} else if t.Branch() == "" && !c.Holder.Worktree.IsZero() {
		t.MoveTo(c.Holder.Worktree.Branch)
	}
	t.beginAttempt()
	return t.enter(tx, Working, StepClaimed, c.Holder.Harness)
}

// HolderEnded is the reason for releasing a task that is abandoned.
func (t Task) HolderEnded() string {
	return "its worker " + t.Holder.Handle + " ended without submitting it"
}

func (t Task) notReady() error {
	refusal := fault.New(fault.Conflict, "%s is %s", t.ID, t.State)
	if t.State == Working || t.State == Submitted {
		refusal = fault.New(fault.Conflict, "%s has been claimed by %s", t.ID, t.Holder.Handle)
	}
	return refusal.WithHint("take the next one that is ready: parley task claim")
}

// NextToClaim gives the first task that is ready, or whose holder has ended.
func NextToClaim(tx *hub.Tx, repository git.Identity) (Task, error) {
	candidates, err := NextReady(tx, repository, 0, 1)
	if err != nil {
		return Task{}, err
	}
	abandoned, err := firstAbandoned(tx, repository)
	if err != nil {
		return Task{}, err
	}
	if abandoned.Key != 0 {
		candidates = inOrder(append(candidates, abandoned))
	}
	if len(candidates) == 0 {
		return Task{}, fault.New(fault.NotFound, "no task is ready in %s", repository.Path()).WithHint("see how they stand: parley task list")
	}
	return candidates[0], nil
}

// firstAbandoned reads the holders first, as there are fewer of them than tasks.
func firstAbandoned(tx *hub.Tx, repository git.Identity) (Task, error) {
	var args hub.Args
	isHeldHere := `state = 'working' AND ` + inRepository(repository, &args)
	holderIDs, err := hub.All(tx, hub.Value[unit.ID], `SELECT DISTINCT unit FROM task WHERE `+isHeldHere, args...)
	if err != nil {
		return Task{}, err
	}
	holders, err := unit.ByID(tx, holderIDs)
	if err != nil {
		return Task{}, err
	}
	var ended []unit.ID
	for id, holder := range holders {
		if !holder.Live() {
			ended = append(ended, id)
		}
	}
	if len(ended) == 0 {
		return Task{}, nil
	}
	tasks, err := collect(tx, isHeldHere+` AND `+hub.In(`unit`, ended), args...)
	for _, t := range inOrder(tasks) {
		if t.IsAbandoned() {
			return t, nil
		}
	}
	return Task{}, err
}

// Submission is a branch that is offered for landing.
type Submission struct {
	Branch string
	// Commit is empty if the conductor has yet to commit what the worker left.
	Commit string
	// Summary is what the worker said of its work, and Report is the id of that message.
	Summary string
	Report  int64
	// Note is for the history.
	Note string
}

// Submit offers the task's work for landing.
func (t *Task) Submit(tx *hub.Tx, s Submission) error {
	t.MoveTo(s.Branch)
	t.Commit = s.Commit
	t.Summary = cmp.Or(text.Cut(text.Clean(s.Summary), maxSummary), t.Summary)
	t.Report = s.Report
	t.Feedback = ""
	t.Reason = ""
	t.NeedsCleanup = false
	return t.enter(tx, Submitted, StepSubmitted, cmp.Or(s.Note, s.Branch))
}

// Return ends an attempt that has failed. The holder begins another if it is still there, and
// otherwise the task is ready for the next. The caller tells the holder.
func (t *Task) Return(tx *hub.Tx, reason, feedback string) error {
	t.InAttempt = false
	t.Commit = ""
	t.Feedback = feedback
	t.SetReason(reason)
	if !t.CanReturnToHolder() {
		return t.enter(tx, Ready, StepReturned, reason)
	}
	t.beginAttempt()
	return t.enter(tx, Working, StepReturned, reason)
}

// CanReturnToHolder reports whether the holder is there to be mailed a failure.
func (t Task) CanReturnToHolder() bool {
	return t.Holder.Live() && t.Holder.Kind != unit.OneShot && t.Holder.Pending == unit.NoOperation
}

// Release ends a claim, through no fault of the work. The branch is kept for the next holder.
func (t *Task) Release(tx *hub.Tx, reason string) error {
	t.Commit = ""
	t.SetReason(reason)
	return t.enter(tx, Ready, StepReleased, reason)
}

// Ask records a headless worker's question. The task stays with that worker until Release.
func (t *Task) Ask(tx *hub.Tx, message int64, question string) error {
	t.Question = message
	t.SetReason(question)
	t.Clock.Stop(tx.Now)
	if err := t.Save(tx); err != nil {
		return err
	}
	return t.Record(tx, Entry{Step: StepAsked, Detail: t.Reason})
}

// GiveUp leaves the task for a person.
func (t *Task) GiveUp(tx *hub.Tx, reason, feedback string) error {
	t.InAttempt = false
	t.Commit = ""
	t.Feedback = cmp.Or(feedback, t.Feedback)
	t.SetReason(reason)
	t.NeedsCleanup = t.Conducted
	return t.enter(tx, Stuck, StepStuck, reason)
}

// Land records that the work is on a target, and that the checks passed at sha. It gives the
// ids of the tasks that are ready because of that.
func (t *Task) Land(tx *hub.Tx, target, sha string) ([]string, error) {
	t.Target = target
	t.SHA = sha
	t.Feedback = ""
	t.Reason = ""
	t.NeedsCleanup = t.Conducted
	if err := t.enter(tx, Landed, StepLanded, sha+" on "+target); err != nil {
		return nil, err
	}
	return unblock(tx, t.Key)
}

// Drop withdraws a task, and gives the ids of those that are ready because of that.
func (t *Task) Drop(tx *hub.Tx, reason string) ([]string, error) {
	if t.State.IsFinished() {
		return nil, fault.New(fault.Conflict, "%s is already %s", t.ID, t.State)
	}
	t.SetReason(reason)
	t.NeedsCleanup = t.Conducted
	if err := t.enter(tx, Dropped, StepDropped, reason); err != nil {
		return nil, err
	}
	return unblock(tx, t.Key)
}

// RetryOptions say what is to be different.
type RetryOptions struct {
	Harness string
	// Checks, if given, replace the task's own. The caller then calls TrustChecks.
	Checks []string
}

// Retry makes a stuck task ready, with new budgets.
func (t *Task) Retry(tx *hub.Tx, by string, options RetryOptions) error {
	if t.State != Stuck {
		return fault.New(fault.Conflict, "%s is %s, and only a stuck task is tried again", t.ID, t.Row().State)
	}
	if options.Harness != "" {
		t.Harness = options.Harness
	}
	if options.Checks != nil {
		t.Checks = options.Checks
		if err := t.Spec.Check(); err != nil {
			return err
		}
	}
	if err := t.saveSpec(tx); err != nil {
		return err
	}
	t.Attempts = 0
	t.FreeReturns = 0
	t.Clock = Clock{}
	t.Meter.BeforeRetry = t.Meter.Total.Tokens()
	t.Reason = ""
	t.NeedsCleanup = false
	return t.enter(tx, Ready, StepRetried, "by "+by)
}
