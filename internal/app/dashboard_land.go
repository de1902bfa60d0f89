package app

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// LandingPlan is what a landing would do, for a person to confirm.
type LandingPlan struct {
	Work Work
	// Checkout is the root of the one that it is done from.
	Checkout string
	Branch   string
	Commit   string
	Onto     string
	// Commands are the setup command and the checks, in the order that they run.
	Commands []string
	// Stat is how much each file changes.
	Stat string
	// HasUncommitted is set if the worktree holds more than would land.
	HasUncommitted bool
	// Protected are the protected paths that it changes, which confirming approves.
	Protected []string
	// WasDenied is set if a person has refused this commit before.
	WasDenied bool
}

// PlanLanding says what Land would do. It changes nothing.
func (d Dashboard) PlanLanding(ctx context.Context, w Work) (LandingPlan, error) {
	at, err := d.siteOf(ctx, w)
	if err != nil {
		return LandingPlan{}, err
	}
	target, err := at.app.openTarget(ctx, land.Options{Onto: at.onto})
	if err != nil {
		return LandingPlan{}, err
	}
	c, err := at.app.plannedCandidate(ctx, target, w.name())
	if err != nil {
		return LandingPlan{}, err
	}
	settings, err := target.Settings(ctx)
	if err != nil {
		return LandingPlan{}, err
	}
	if err := target.RequireCheck(settings, c.Checks); err != nil {
		return LandingPlan{}, fault.From(err).WithHint("in %s, run: parley land %s --check 'COMMAND'", target.Repo.Root, c.Branch)
	}
	diff, err := target.Diff(ctx, c, git.DiffOptions{Form: git.Stat})
	if err != nil {
		return LandingPlan{}, err
	}
	commands := slices.Concat([]string{settings.Setup}, settings.Checks, c.Checks)
	commands = slices.DeleteFunc(commands, func(command string) bool { return strings.TrimSpace(command) == "" })
	plan := LandingPlan{
		Work:           w,
		Checkout:       target.Repo.Root,
		Branch:         c.Branch,
		Commit:         c.Commit,
		Onto:           target.Branch,
		Commands:       distinctBy(commands, func(command string) string { return command }),
		Stat:           diff.Committed,
		HasUncommitted: diff.Uncommitted != "",
	}
	lacking, err := target.Unapproved(ctx, []land.Candidate{c})
	for _, approval := range lacking {
		plan.Protected = approval.Protected
		plan.WasDenied = approval.WasDenied
	}
	return plan, err
}

// plannedCandidate is the work with a name, and the checks of each task that it would land.
func (a *App) plannedCandidate(ctx context.Context, target *land.Target, name string) (land.Candidate, error) {
	workers, err := a.workersOf(ctx, target)
	if err != nil {
		return land.Candidate{}, err
	}
	c, err := a.workNamed(ctx, target, workers, name)
	if err != nil {
		return land.Candidate{}, err
	}
	landings, err := a.landingsNamed(ctx, target, workers, name)
	for _, l := range landings {
		c.Checks = append(c.Checks, l.task.Checks...)
		c.Task = l.task.ID
		if l.task.State == task.Submitted { // Its branch may have moved on since.
			c.Commit = cmp.Or(l.task.Commit, c.Commit)
		}
	}
	return c, err
}

// Land carries out a plan that a person has read. It refuses if anything in it has changed since.
func (d Dashboard) Land(ctx context.Context, plan LandingPlan, notify func(format string, args ...any)) ([]LandResult, error) {
	changed := fault.New(fault.Conflict, "%s or its checks have changed since they were shown", plan.Branch).
		WithHint("land it again, to see how it stands now")
	current, err := d.PlanLanding(ctx, plan.Work)
	if err != nil {
		return nil, err
	}
	current.HasUncommitted = plan.HasUncommitted // That does not land either way.
	if !reflect.DeepEqual(current, plan) {
		return nil, changed
	}
	return d.app.in(plan.Checkout).Land(ctx, []string{plan.Work.name()}, LandOptions{
		Options: land.Options{Onto: plan.Onto, Notify: notify},
		Confirm: func(approval land.Approval) (bool, error) {
			return slices.Equal(approval.Protected, plan.Protected) && approval.WasDenied == plan.WasDenied, nil
		},
		Expect: func(candidates []land.Candidate) error {
			if slices.ContainsFunc(candidates, func(c land.Candidate) bool { return c.Commit == plan.Commit }) {
				return nil
			}
			return changed
		},
	})
}
