package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/task"
)

func (a *program) taskCommand() *cobra.Command {
	return group("task", `Carry a plan to main: tasks, their dependencies, and the conductor that runs them

A task has landed only when its work is on the target branch and its checks passed there.
Tasks belong to the repository that the command is run in.`,
		"parley task import plan.md\nparley task run --harness claude --harness codex\nparley task list",
		a.taskAddCommand(), a.taskImportCommand(), a.taskListCommand(), a.taskShowCommand(), a.taskRunCommand(),
		a.taskClaimCommand(), a.taskSubmitCommand(), a.taskRetryCommand(), a.taskDropCommand())
}

func (a *program) taskAddCommand() *cobra.Command {
	cmd := leaf("add TITLE", "Add one task",
		"parley task add 'Write the rows' --id writer --after schema --check 'go test ./export/...'", cobra.ExactArgs(1))
	var spec task.Spec
	id := cmd.Flags().String("id", "", "its `id` (default: t and a number)")
	brief := a.textFlag(cmd, "brief", "", "the `text` that its worker is given")
	cmd.Flags().StringSliceVar(&spec.After, "after", nil, "the `id` of a task that has to land first; may be repeated")
	cmd.Flags().StringArrayVar(&spec.Checks, "check", nil, "a `command` that has to pass; may be repeated")
	cmd.Flags().StringVar(&spec.Harness, "harness", "", "the `name` of the agent CLI that has to do it")
	cmd.Flags().StringVar(&spec.Agent, "agent", "", "the `role` that its worker takes")
	return a.withHub(cmd, func(args []string) (err error) {
		spec.Title = args[0]
		spec.Brief, err = brief.one()
		if err != nil {
			return err
		}
		added, err := a.app.AddTask(a.ctx, *id, spec)
		if err != nil {
			return err
		}
		return a.say(added, "added %s, which is %s", added.ID, added.State)
	})
}

func (a *program) taskImportCommand() *cobra.Command {
	cmd := leaf("import FILE", `Add the tasks of a plan: all of them, or none

It reads parley's own Markdown, checklists such as spec-kit's and OpenSpec's, and the JSON of
Aperant and Task Master. Importing again updates the tasks that have not started.`,
		"parley task import plan.md --dry-run\nparley task import specs/001-export/tasks.md", cobra.ExactArgs(1))
	var options app.ImportOptions
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the tasks, and store nothing")
	cmd.Flags().StringVar(&options.Tag, "tag", "", "the Task Master `tag` to read (default master)")
	return a.withHub(cmd, func(args []string) error {
		imported, err := a.app.ImportPlan(a.ctx, args[0], options)
		if err != nil {
			return err
		}
		for _, note := range imported.Notes {
			a.warnf("%s", note)
		}
		rows := task.Rows(imported.Tasks)
		return a.result(object{"tasks": rows, "notes": orEmpty(imported.Notes)}, func() {
			a.printTasks(rows)
			a.printOwnChecks(rows)
			counts := text.Count(imported.Added, "task") + " and updated " + strconv.Itoa(imported.Updated)
			if options.DryRun {
				a.linef("nothing is stored; without --dry-run it would have added %s", counts)
				return
			}
			a.linef("added %s", counts)
			if slices.ContainsFunc(rows, func(row task.Row) bool { return !row.State.IsFinished() }) {
				a.linef("to run them: parley task run")
			}
		})
	})
}

func (a *program) printOwnChecks(rows []task.Row) {
	for _, row := range rows {
		for _, check := range row.Checks {
			a.linef("check of %s: %s", row.ID, text.Hang(check))
		}
	}
}

func (a *program) taskListCommand() *cobra.Command {
	cmd := leaf("list", "List the tasks of the plans that have not finished", "parley task list --ready", cobra.NoArgs)
	var filter task.Filter
	cmd.Flags().BoolVar(&filter.Ready, "ready", false, "only those that can be claimed")
	cmd.Flags().BoolVar(&filter.All, "all", false, "finished plans too")
	return a.withHub(cmd, func([]string) error {
		rows, err := a.app.Tasks(a.ctx, filter)
		if err != nil {
			return err
		}
		return a.result(object{"tasks": rows}, func() { a.printTasks(rows) })
	})
}

func (a *program) printTasks(tasks []task.Row) {
	var rows [][]string
	for _, t := range tasks {
		rows = append(rows, []string{
			t.ID, string(t.State), text.Line(t.Title, 60), text.Line(strings.Join(t.After, ","), 40), t.Unit,
			countOrNothing(int64(t.Attempts)), countOrNothing(t.Usage.Tokens()), t.SHA[:min(len(t.SHA), 12)], t.Reason,
		})
	}
	a.tableOr("no tasks", []string{"ID", "STATE", "TITLE", "AFTER", "UNIT", "ATTEMPTS", "TOKENS", "COMMIT", "REASON"}, rows)
}

func countOrNothing(count int64) string {
	if count == 0 {
		return ""
	}
	return strconv.FormatInt(count, 10)
}

func (a *program) taskShowCommand() *cobra.Command {
	cmd := leaf("show ID...", "Show a task, with its history and the result of each check", "parley task show writer", cobra.MinimumNArgs(1))
	return a.withHub(cmd, a.forEach(func(name string) error {
		t, err := a.app.Task(a.ctx, name)
		if err != nil {
			return err
		}
		return a.result(t, func() {
			a.printTask(t)
			for _, entry := range t.History {
				a.printHistoryEntry(entry)
			}
		})
	}))
}

func (a *program) printTask(t task.Row) {
	a.linef("%s (%s): %s", t.ID, t.State, text.Line(t.Title, maxCellWidth))
	a.lineIfSet("reason:", t.Reason)
	a.lineIfSet("after:", text.Line(strings.Join(t.After, ", "), maxListWidth))
	for _, check := range t.Checks {
		a.linef("check: %s", text.Hang(check))
	}
	a.lineIfSet("harness:", text.Line(t.Harness, maxCellWidth))
	a.lineIfSet("agent:", text.Line(t.Agent, maxCellWidth))
	a.lineIfSet("unit:", t.Unit)
	a.lineIfSet("branch:", t.Branch)
	a.lineIfSet("commit:", t.SHA)
	a.lineIfSet("attempts:", countOrNothing(int64(t.Attempts)))
	a.lineIfSet("tokens:", countOrNothing(t.Usage.Tokens()))
	a.quoteIfSet("brief:", t.Brief)
}

// quoteIfSet prints a label and someone's text below it, unless the text is empty.
func (a *program) quoteIfSet(label, words string) {
	if words != "" {
		a.linef("%s\n%s", label, text.Quote(words))
	}
}

func (a *program) printHistoryEntry(entry task.Entry) {
	a.linef("%s", strings.Join(strings.Fields(entry.At+" "+string(entry.Step)+" "+bracketed(entry.Unit)+" "+entry.Detail), " "))
	for _, check := range entry.Checks {
		verdict := "failed"
		if check.Passed {
			verdict = "passed"
		}
		a.linef("  %s at %.12s: %s", verdict, check.Commit, text.Line(check.Command, maxListWidth))
		if check.Output != "" {
			a.linef("%s", text.Quote(check.Output))
		}
	}
}

func bracketed(s string) string {
	if s == "" {
		return ""
	}
	return "(" + s + ")"
}

func (a *program) taskClaimCommand() *cobra.Command {
	cmd := leaf("claim [ID]", `Take a task, or the next one that is ready

It is for an agent or a job that works through a plan by itself. If several claim one task at
once, one gets it and the others exit 4. With no task ready it is exit 3.
A claim ends when its unit exits.`, "parley task claim", cobra.MaximumNArgs(1))
	return a.withHub(cmd, func(args []string) error {
		claimed, err := a.app.ClaimTask(a.ctx, cmp.Or(args...))
		if err != nil {
			return err
		}
		return a.result(claimed, func() {
			a.printTask(claimed.Row)
			a.quoteIfSet("its plan:", claimed.Context)
			a.quoteIfSet("its last attempt:", claimed.Feedback)
			if claimed.EarlierBranch != "" {
				a.linef("an earlier holder's work is kept; to carry on from it: git merge %s", text.Shell(claimed.EarlierBranch))
			}
			a.linef("when the work is committed: parley task submit %s", claimed.ID)
		})
	})
}

func (a *program) taskSubmitCommand() *cobra.Command {
	cmd := leaf("submit [ID]", `Offer your branch for landing

A child's final report does the same. The task lands under parley task run or parley land, and a
conflict or a failed check comes back as mail.`, "parley task submit", cobra.MaximumNArgs(1))
	return a.withHub(cmd, func(args []string) error {
		t, err := a.app.SubmitTask(a.ctx, cmp.Or(args...))
		if err != nil {
			return err
		}
		if t.State != task.Submitted {
			return a.say(t, "%s is submitted when you give your final message", t.ID)
		}
		return a.say(t, "submitted %s, on %s; it has not landed yet, and any failure comes back as mail", t.ID, t.Branch)
	})
}

func (a *program) taskRetryCommand() *cobra.Command {
	cmd := leaf("retry ID...|--all", "Make stuck tasks ready again, from their branches and with new budgets",
		"parley task retry writer --harness claude", cobra.ArbitraryArgs)
	all := cmd.Flags().Bool("all", false, "every stuck task")
	var options task.RetryOptions
	cmd.Flags().StringVar(&options.Harness, "harness", "", "the `name` of the agent CLI that is to do it")
	cmd.Flags().StringArrayVar(&options.Checks, "check", nil, "a `command` in place of the task's own checks; may be repeated")
	return a.withHub(cmd, func(ids []string) error {
		if hasIDs := len(ids) > 0; *all == hasIDs {
			return fault.New(fault.Usage, "name the tasks to try again, or give --all")
		}
		rows, err := a.app.RetryTasks(a.ctx, ids, options)
		if err != nil {
			return err
		}
		return a.say(object{"tasks": orEmpty(rows)}, "%s ready again; if no conductor is running: parley task run", text.Count(len(rows), "task"))
	})
}

func (a *program) taskDropCommand() *cobra.Command {
	cmd := leaf("drop ID...", `Withdraw tasks

The tasks that depend on one may then begin without it. Its branch is kept.`, "parley task drop docs", cobra.MinimumNArgs(1))
	return a.withHub(cmd, func(ids []string) error {
		dropped, err := a.app.DropTasks(a.ctx, ids)
		if err != nil {
			return err
		}
		return a.result(dropped, func() {
			for _, t := range dropped.Tasks {
				a.linef("dropped %s", t.ID)
				a.lineIfSet("  any work is kept on", t.Branch)
			}
			a.lineIfSet("now ready:", strings.Join(dropped.Unblocked, ", "))
		})
	})
}
