// Package land puts branches on a target branch, and only once their checks have passed on the
// very commit that the target is moved to.
//
// Each branch is first examined (examine.go), to see whether the target has its work already
// (merged.go), has undone it (undone.go), or has lost commits that it is built on (rewritten.go).
// Those that may land are merged one after another, in no checkout (commit.go), and checked together
// (check.go). A batch that fails is bisected (batch.go). Nothing that the user sees changes until the
// target moves (move.go), and no state is kept: after a kill, the next run finds out from git what has landed.
package land

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
)

// DefaultTimeout is how long one check may run, unless told otherwise.
const DefaultTimeout = 30 * time.Minute

const branchPrefix = "refs/heads/"

// Options say where work lands, and what it has to pass.
type Options struct {
	// Onto is the target. If it is empty, that is the caller's current branch.
	Onto string
	// Checks run after the repository's.
	Checks []string
	// NoCheck lets work land that has no check from any source. It skips none.
	NoCheck bool
	// Review is a harness that has to read each branch's diff and not object.
	Review string
	// Squash makes one commit of each branch.
	Squash bool
	// Inert is for a target that is only read. git then runs no program that the repository's config names.
	Inert bool
	// Timeout is the limit on each command. Zero is DefaultTimeout.
	Timeout time.Duration
	// Notify, if set, is told of each wait, and of all the commands before any runs.
	Notify func(format string, args ...any)
}

func (o Options) validate() error {
	if o.Timeout < 0 {
		return fault.New(fault.Usage, "the time limit of a check must be more than zero")
	}
	if slices.ContainsFunc(o.Checks, func(check string) bool { return strings.TrimSpace(check) == "" }) {
		return fault.New(fault.Usage, "--check has no command")
	}
	if o.NoCheck && len(o.Checks) > 0 {
		return fault.New(fault.Usage, "--check and --no-check cannot be given together")
	}
	return nil
}

// Service lands work for one caller. It checks no permissions: package app does that.
type Service struct {
	*spawn.Service
	Caller caller.Principal
}

// Target is a branch that work lands on. Its methods are safe to call concurrently.
type Target struct {
	Repo git.Repo
	// Branch is the short name.
	Branch string

	service   Service
	options   Options
	announced announcements
}

// Candidate is work that is offered for landing.
type Candidate struct {
	Branch string
	// Commit is what is landed. The branch may since have moved on.
	Commit string
	// Base is where its work began, if that is known.
	Base string
	// BeganOnTarget is set if Base is known to have been the target's tip.
	BeganOnTarget bool
	// Known, if set, is a commit of this work that was once seen to have changes and not to be on the target.
	Known string
	// Worker is zero for a bare branch.
	Worker unit.Unit
	// Task and Title, if set, are for the merge's message and the reviewer.
	Task, Title string
	// Checks are its own, which run after the repository's.
	Checks []string
}

// Status is what became of a candidate.
type Status string

const (
	// Landed means that its work is on the target, where the checks have passed.
	Landed Status = "landed"
	// Conflict means that it does not merge with the target.
	Conflict Status = "conflict"
	// Failed means that a check, a reviewer, a person or a rule has refused it.
	Failed Status = "failed"
	// Empty means that it changes nothing.
	Empty Status = "empty"
	// Blocked means that the target cannot be moved now, through no fault of the candidate's.
	Blocked Status = "blocked"
	// NeedsApproval means that a person has been asked, and has not answered.
	NeedsApproval Status = "needs-approval"
)

// Result is the verdict on a candidate.
type Result struct {
	Branch string `json:"branch"`
	Status Status `json:"status"`
	// SHA is the target's tip on which the checks passed, if the work has landed. Otherwise it is the candidate's commit.
	SHA string `json:"sha"`
	// Files are those that conflict, are in the way or are protected, or else those that the work changes.
	Files  []string `json:"files"`
	Reason string   `json:"reason"`
	// WasMerged is set if its work was already on the target, where the checks have now run.
	WasMerged bool `json:"was_merged,omitempty"`
	// Request is the one that waits, with NeedsApproval.
	Request mail.ID `json:"request,omitzero"`
	// Denied is set, with Failed, if a person has refused it.
	Denied bool `json:"denied,omitempty"`
	// Reverted is set, with Failed, if its work has been on the target, and all or some of it was taken off again.
	Reverted bool `json:"reverted,omitempty"`
	// RemovedCommit is set, with Failed, if its work is built on this commit, which the target no longer has.
	RemovedCommit string `json:"removed_commit,omitempty"`
	// Checks are those of the run that decided it.
	Checks []Check `json:"checks,omitempty"`
}

// Check is one command's verdict on a commit.
type Check struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Commit  string `json:"commit"`
	// Output is the end of what it printed, if it failed.
	Output string `json:"output,omitempty"`
}

// Open resolves the target. It takes no lock.
func (s Service) Open(ctx context.Context, options Options) (*Target, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	if options.Timeout == 0 {
		options.Timeout = DefaultTimeout
	}
	if options.Notify == nil {
		options.Notify = func(string, ...any) {}
	}
	if options.Review != "" {
		options.Review = harness.ShortName(options.Review)
		if _, err := harness.Find(s.Config, options.Review); err != nil {
			return nil, err
		}
	}
	repo, err := git.Open(ctx, s.Caller.Dir)
	if err != nil {
		return nil, err
	}
	if options.Inert {
		repo = repo.Inert()
	}
	t := &Target{Repo: repo, service: s, options: options}
	t.Branch, err = t.findBranch(ctx)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// findBranch follows a branch that is only another's alias, since checkouts name the real one.
func (t *Target) findBranch(ctx context.Context) (string, error) {
	name := "HEAD"
	if t.options.Onto != "" {
		name = branchPrefix + strings.TrimPrefix(t.options.Onto, branchPrefix)
	}
	ref, err := t.Repo.Run(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", name)
	branch, isBranch := strings.CutPrefix(ref, branchPrefix)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err == nil && isBranch:
		return branch, nil
	case t.options.Onto != "":
		return "", fault.New(fault.NotFound, "%s has no branch %q", t.Repo.Root, t.options.Onto)
	}
	return "", fault.New(fault.Usage, "%s is not on a branch that has a commit", t.Repo.Root).WithHint("name the target with --onto BRANCH")
}

// Tip gives the commit that the target is at now.
func (t *Target) Tip(ctx context.Context) (string, error) {
	return t.Repo.Resolve(ctx, branchPrefix+t.Branch)
}
