// Package task holds the tasks of a repository, with their dependencies and their history. It
// owns the tables plan, task, task_dependency and task_history, and checks no permissions.
//
// Start with Task, here. change.go has every change of state, and import.go makes tasks from a
// plan. Package conductor does the work: nothing here starts a worker or runs git.
package task

import (
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/plan"
)

// State is how far a task has got.
type State string

const (
	// Waiting means that a task which it depends on has not finished.
	Waiting State = "waiting"
	// Ready means that it can be claimed.
	Ready State = "ready"
	// Working means that a unit holds it.
	Working State = "working"
	// Submitted means that its holder has offered a branch for landing.
	Submitted State = "submitted"
	// Landed means that its work is on the target branch, and that the checks passed there.
	Landed State = "landed"
	// Stuck means that it needs a person. Its work is kept.
	Stuck State = "stuck"
	// Dropped means that it has been withdrawn.
	Dropped State = "dropped"
)

// States lists the states, in the order that a task goes through them.
var States = []State{Waiting, Ready, Working, Submitted, Stuck, Landed, Dropped}

// IsFinished reports whether nothing more is to be done about it.
func (s State) IsFinished() bool { return s == Landed || s == Dropped }

// IsHeld reports whether a unit has the task, and may yet hear of it.
func (s State) IsHeld() bool { return s == Working || s == Submitted }

// Key names a task among those of every repository.
type Key int64

// Task is one piece of work, about the size of an agent's session.
type Task struct {
	Key Key
	// ID is unique within the repository.
	ID         string
	Repository git.Identity
	State      State
	// Since is when the state began.
	Since hub.Time
	// Holder is the unit that claimed it last, or the zero Unit.
	Holder unit.Unit
	// NeedsCleanup is set from the end of its work until its worker has been closed.
	NeedsCleanup bool
	Spec
	Work

	plan int64
}

// Spec is what a task is to do.
type Spec struct {
	Title string `json:"title"`
	Brief string `json:"brief,omitempty"`
	// After are the ids of the tasks that it depends on.
	After []string `json:"after,omitempty"`
	// Checks may be run only if RequireTrusted says so.
	Checks  []string `json:"checks,omitempty"`
	Harness string   `json:"harness,omitempty"`
	Agent   string   `json:"agent,omitempty"`
}

// Work is what has been done about a task.
type Work struct {
	Attempts int `json:"attempts,omitempty"`
	// InAttempt is set from the start of an attempt until it fails. An interruption does not end one.
	InAttempt bool `json:"in_attempt,omitempty"`
	// FreeReturns counts the failures that cost no attempt, because the target failed in the same way.
	FreeReturns int `json:"free_returns,omitempty"`
	// Conducted is set if the conductor started the holder.
	Conducted bool `json:"conducted,omitempty"`
	// LastHarness is that of the last worker that the conductor started.
	LastHarness string `json:"last_harness,omitempty"`

	// Branches are those that the work has been on, oldest first.
	Branches []string `json:"branches,omitempty"`
	// Base is the commit at which the work began.
	Base string `json:"base,omitempty"`
	// AfterSetup is the tree that the setup command made of Base, if there was such a command.
	AfterSetup string `json:"after_setup,omitempty"`
	// Commit is what was submitted. For a conducted task it is empty until the worker's
	// uncommitted changes have been committed.
	Commit string `json:"commit,omitempty"`
	// Withheld are the secret-like files that were left out of that commit.
	Withheld []string `json:"withheld,omitempty"`
	// Known is a commit that was seen to hold work which the target did not have.
	Known string `json:"known,omitempty"`
	// FailedOnTarget is a commit that someone merged by hand, after which the checks failed.
	FailedOnTarget string `json:"failed_on_target,omitempty"`
	// Target and SHA say where it landed.
	Target string `json:"target,omitempty"`
	SHA    string `json:"sha,omitempty"`

	// Summary is the beginning of the worker's last report, and Report is that message's id.
	Summary string `json:"summary,omitempty"`
	Report  int64  `json:"report,omitempty"`
	// Feedback is what the next worker has to know of the last one.
	Feedback string `json:"feedback,omitempty"`
	// Reason says what the task waits for, or why it is stuck.
	Reason string `json:"reason,omitempty"`
	// Question is the id of a headless worker's question that has not been answered.
	Question int64 `json:"question,omitempty"`
	// Notice is the id of the message that told the owner of its present state, if any.
	Notice int64 `json:"notice,omitempty"`
	// LeftPlan is set if it was dropped because its file no longer had it open.
	LeftPlan bool `json:"left_plan,omitempty"`

	Clock Clock `json:"clock,omitzero"`
	Meter Meter `json:"meter,omitzero"`
}

// Branch is the one that holds the work, if any.
func (w Work) Branch() string {
	if len(w.Branches) == 0 {
		return ""
	}
	return w.Branches[len(w.Branches)-1]
}

// MoveTo records that the work is now on a branch.
func (w *Work) MoveTo(branch string) {
	w.Branches = slices.DeleteFunc(slices.Clone(w.Branches), func(name string) bool { return name == branch })
	w.Branches = append(w.Branches, branch)
}

// HasStarted reports whether anyone has ever claimed the task.
func (t Task) HasStarted() bool { return t.Holder.ID != 0 }

// IsAbandoned reports whether the task is claimed by a unit that has ended.
func (t Task) IsAbandoned() bool { return t.State == Working && t.Question == 0 && !t.Holder.Live() }

// Check refuses a task that cannot be stored.
func (s Spec) Check() error {
	if strings.TrimSpace(s.Title) == "" {
		return fault.New(fault.Usage, "the task has no title")
	}
	if err := text.Check("the title", s.Title, plan.MaxTitle); err != nil {
		return err
	}
	if len(s.Brief) > plan.MaxBrief {
		return fault.New(fault.Usage, "the brief is over the limit of %s", text.Bytes(plan.MaxBrief)).
			WithHint("commit the text as a file, and name that in the brief")
	}
	if err := text.Valid("the brief", s.Brief); err != nil {
		return err
	}
	if s.Harness != "" && !harness.IsName(s.Harness) {
		return fault.New(fault.Usage, "%q is not the name of a harness", text.Cut(s.Harness, 40))
	}
	return checkCommands(s.Checks)
}

func checkCommands(checks []string) error {
	for _, check := range checks {
		if strings.TrimSpace(check) == "" { // It would always pass.
			return fault.New(fault.Usage, "a check is empty")
		}
		if err := text.Valid("a check", check); err != nil {
			return err
		}
	}
	return nil
}

// Equal reports whether both describe the same work.
func (s Spec) Equal(other Spec) bool { return compactJSON(s) == compactJSON(other) }

// maxUnseen is the most time that a running clock gains between two calls of Run. Anything
// longer was a suspended machine, or time with no conductor.
const maxUnseen = 2 * time.Minute

// Clock measures the time that a task's workers have worked.
type Clock struct {
	Spent time.Duration `json:"spent,omitempty"`
	// Started is in Unix milliseconds, and is zero while the clock is stopped.
	Started int64 `json:"started,omitempty"`
}

// IsRunning reports whether the time now counts.
func (c Clock) IsRunning() bool { return c.Started != 0 }

// Elapsed is all the time that has counted.
func (c Clock) Elapsed(now hub.Time) time.Duration {
	if !c.IsRunning() {
		return c.Spent
	}
	return c.Spent + min(max(now.Sub(hub.Time(c.Started)), 0), maxUnseen)
}

// NeedsRun reports whether Run has to be called for the time to go on counting.
func (c Clock) NeedsRun(now hub.Time) bool { return now.Sub(hub.Time(c.Started)) > maxUnseen/2 }

// Run starts the clock, or keeps it running.
func (c *Clock) Run(now hub.Time) { *c = Clock{Spent: c.Elapsed(now), Started: int64(now)} }

// Stop stops the clock.
func (c *Clock) Stop(now hub.Time) { *c = Clock{Spent: c.Elapsed(now)} }

// Meter adds up the tokens of a task's holders. A holder may have used tokens before it claimed the task.
type Meter struct {
	Total harness.Usage `json:"total,omitzero"`
	// Reading is the holder's own total when Total was last brought up to date.
	Reading harness.Usage `json:"reading,omitzero"`
	// IsPaused is set while what the holder uses is for another task, or for none.
	IsPaused bool `json:"paused,omitempty"`
	// BeforeRetry is how many of the tokens no longer count against the budget.
	BeforeRetry int64 `json:"before_retry,omitempty"`
}

// Tokens is what counts against the budget.
func (m Meter) Tokens() int64 { return m.Total.Tokens() - m.BeforeRetry }

func (m *Meter) read(holderTotal harness.Usage) {
	m.Total = m.Total.Plus(holderTotal.Growth(m.Reading))
	m.Reading = holderTotal
}
