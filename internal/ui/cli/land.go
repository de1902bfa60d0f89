package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/land"
)

func (a *program) landCommand() *cobra.Command {
	cmd := leaf("land UNIT|TASK|BRANCH...", `Merge work onto a branch, if the checks pass on the result

The checks are those under [land] in the target's .parley/config.toml, and then --check. Branches
are checked together, and a batch that fails is bisected. A conflict or a failure goes back to the
worker as mail. A unit whose work has landed is closed. Nothing is pushed, and no edit of yours is
touched. It is exit 0 if all have landed, 4 if any is blocked, and otherwise 5.`,
		`parley land fixer
parley land parser writer docs --check 'go test ./...'
parley land feature/csv --onto main --review codex --squash`,
		cobra.MinimumNArgs(1))
	var options land.Options
	landFlags(cmd, &options)
	return a.withHub(cmd, func(names []string) error { return a.runLand(names, options) })
}

// landFlags adds the flags of every command that lands work.
func landFlags(cmd *cobra.Command, options *land.Options) {
	ontoFlag(cmd, &options.Onto)
	cmd.Flags().StringArrayVar(&options.Checks, "check", nil, "one more `command` that has to pass")
	cmd.Flags().BoolVar(&options.NoCheck, "no-check", false, "land even if there is no check to run; checks that exist still run")
	cmd.Flags().StringVar(&options.Review, "review", "", "a `harness` that has to read each diff and not object")
	cmd.Flags().BoolVar(&options.Squash, "squash", false, "make one commit of each branch")
	durationFlag(cmd, &options.Timeout, "timeout", land.DefaultTimeout, "the time limit of each check")
}

func ontoFlag(cmd *cobra.Command, onto *string) {
	cmd.Flags().StringVar(onto, "onto", "", "the target `branch` (default: the current one)")
}

func (a *program) runLand(names []string, options land.Options) error {
	options.Notify = a.warnf
	a.catchSignals()
	results, err := a.app.Land(a.ctx, names, app.LandOptions{Options: options, Confirm: a.confirmLanding})
	if len(results) == 0 {
		return err
	}
	printErr := a.result(object{"results": results}, func() {
		for _, r := range results {
			a.printLanding(r)
		}
	})
	if err != nil || printErr != nil {
		return errors.Join(err, printErr)
	}
	return unlanded(results)
}

func (a *program) confirmLanding(approval land.Approval) (bool, error) {
	if approval.WasDenied {
		a.warnf("%s at %.12s has been denied before", approval.Branch, approval.Commit)
	}
	for _, path := range approval.Protected {
		a.warnf("%s changes the protected path %s", approval.Branch, text.Line(path, maxListWidth))
	}
	answer, err := a.ask(text.Clean(fmt.Sprintf("Approve %s at %.12s? [y/N] ", approval.Branch, approval.Commit)))
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)), err
}

func (a *program) printLanding(r app.LandResult) {
	for _, line := range r.Lines() {
		a.linef("%s", line)
	}
}

// unlanded is the error that gives the exit status, or nil if all have landed.
func unlanded(results []app.LandResult) error {
	counts := map[land.Status]int{}
	for _, r := range results {
		counts[r.Status]++
	}
	left := len(results) - counts[land.Landed]
	const format = "%d of %d did not land"
	switch {
	case left == 0:
		return nil
	case counts[land.Blocked] > 0:
		return fault.New(fault.Conflict, format, left, len(results)).
			WithHint("once whatever is in the way has been committed, moved or finished, run the same command again")
	case counts[land.NeedsApproval] == left:
		return fault.New(fault.Refused, format, left, len(results)).WithHint("once a person has approved, land them again")
	}
	return fault.New(fault.Refused, format, left, len(results)).WithHint("once they are put right, land them again")
}

func (a *program) diffCommand() *cobra.Command {
	cmd := leaf("diff UNIT|TASK|BRANCH...", `Show what would land, and what a unit has not committed

The diff is from where the branch parted from the target. Uncommitted work follows it, new files too.`,
		`parley diff fixer
parley diff fixer --stat --onto main`,
		cobra.MinimumNArgs(1))
	var onto string
	ontoFlag(cmd, &onto)
	stat := cmd.Flags().Bool("stat", false, "show only how much each file changes")
	return a.withHub(cmd, a.forEach(func(name string) error {
		form := git.Patch
		if *stat {
			form = git.Stat
		}
		diff, err := a.app.Diff(a.ctx, name, onto, form)
		if err != nil {
			return err
		}
		return a.result(diff, func() { a.printDiff(diff) })
	}))
}

func (a *program) printDiff(diff land.Diff) {
	if diff.Committed == "" {
		a.linef("%s has no committed changes that %s lacks", diff.Branch, diff.Onto)
	} else {
		a.linef("%s", diff.Committed)
	}
	if diff.Uncommitted != "" {
		a.linef("\nNot committed, so it would not land:\n%s", diff.Uncommitted)
	}
}
