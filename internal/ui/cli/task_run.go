package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/work/conductor"
)

func (a *program) taskRunCommand() *cobra.Command {
	cmd := leaf("run", `Start a worker for each ready task, land what passes, and return what fails

Each worker gets a worktree of the target. A task that runs out of attempts, changes nothing or
exceeds a budget is stuck, and the others go on. After an interruption the same command carries on.
It is exit 0 once every task has landed or been dropped, and otherwise 1.`,
		`parley task run --harness claude --harness codex
parley task run --headless --parallel 6 --max-tokens 2000000 --review codex`, cobra.NoArgs)
	var options app.RunOptions
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Harnesses, "harness", nil,
		"an agent CLI's `name`; several take turns (default: your own, or one that is installed)")
	flags.BoolVar(&options.Headless, "headless", false, "run workers as one-shot calls, and not in panes")
	flags.StringVar(&options.Owner, "owner", "", "the `handle` of the owner who is asked and told, if there are several")
	countFlag(cmd, &options.Parallel, "parallel", conductor.DefaultParallel, "how many workers run at once")
	countFlag(cmd, &options.Attempts, "attempts", conductor.DefaultAttempts, "how many attempts each task has")
	durationFlag(cmd, &options.MaxTime, "max-time", conductor.DefaultMaxTime, "how long each task may be worked on; 0s is no limit")
	countFlag(cmd, &options.MaxTokens, "max-tokens", 0, "how many tokens each task may use, not counting cached ones")
	landFlags(cmd, &options.Land)
	return a.withHub(cmd, func([]string) error { return a.runTasks(options) })
}

func (a *program) runTasks(options app.RunOptions) error {
	out := os.Stdout
	if a.json {
		out = os.Stderr
	}
	display := newProgress(out)
	options.Display = display
	options.Land.Notify = display.linef
	a.catchSignals()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A reader that has gone does not stop the work.
	rows, runErr := a.app.RunTasks(a.ctx, options)
	if rows == nil {
		return runErr
	}
	if len(rows) == 0 && runErr == nil {
		return a.say(object{"tasks": rows}, "no tasks to run; add some with: parley task import FILE")
	}
	return errors.Join(runErr, a.result(object{"tasks": rows}, func() { a.printTasks(rows) }))
}
