package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
)

// onlyAfterDash takes arguments for the harness, and no others.
func onlyAfterDash(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return errors.New("arguments for the harness go after --, and the task in --brief")
	}
	return nil
}

// addWorkerFlags adds the flags that spawn and dispatch share.
func addWorkerFlags(cmd *cobra.Command, worker *app.WorkerChoice, r *spawn.Request) {
	flags := cmd.Flags()
	flags.StringVar(&worker.Harness, "harness", "", "the agent CLI's `name`")
	flags.StringVar(&worker.Role, "agent", "", "the `role` to give it, from parley agent list")
	flags.StringVar(&worker.RoleDir, "dir", "", "look for the role in this `directory` only")
	flags.StringVar(&worker.Model, "model", "", "the model's `name`")
	flags.StringVar(&worker.Effort, "effort", "", "the `level` of reasoning effort, if the agent CLI has that setting")
	flags.StringVar(&r.Handle, "handle", "", "the child's `name`")
	flags.StringVar((*string)(&r.At), "at", string(mux.Tab), "the `place` of its pane: tab, right or down")
	flags.StringVar(&r.Owner, "owner", "", "the `handle` of the mailbox that gets its reports, if you are a person and there are several")
	flags.StringVar(&r.Dir, "cwd", "", "the `directory` that it works in")
	flags.BoolVar(&r.Worktree, "worktree", false, "give it a branch and a worktree of its own")
	flags.StringVar(&r.Base, "base", "", "the `revision` that the worktree begins at")
	flags.StringVar(&r.Setup, "setup", "", "a `command` to run in the worktree first")
}

func (a *program) spawnCommand() *cobra.Command {
	cmd := leaf("spawn --harness NAME|--agent ROLE [-- HARNESS_ARGS...]", `Start an agent in a terminal pane of its own

The agent becomes your child: it gets its task from --brief, and reports to you by mail. The
command returns once the agent has begun its first turn. If the agent stops at a trust or login
dialog, parley leaves that for a person to answer, and the exit code is 6.`,
		`parley unit spawn --harness codex --handle fixer --worktree --brief 'Fix the flaky test.'
parley unit spawn --agent pair --at right`, nil)
	cmd.Args = onlyAfterDash
	var worker app.WorkerChoice
	var request spawn.Request
	addWorkerFlags(cmd, &worker, &request)
	brief := a.textFlag(cmd, "brief", "", "its `task`, which is stored as mail")
	return a.withHub(cmd, func(args []string) (err error) {
		request.Args = args
		request.Brief, err = brief.one()
		if err != nil {
			return err
		}
		a.catchSignals()
		spawned, spawnErr := a.app.SpawnWorker(a.ctx, worker, request)
		if !spawned.IsRunning() {
			return spawnErr
		}
		a.warnNotes(spawned.Handle, spawned.Notes)
		if err := a.result(spawned, func() { a.printSpawned(spawned) }); err != nil {
			return err
		}
		return spawnErr
	})
}

func (a *program) warnNotes(handle string, notes []string) {
	for _, note := range notes {
		a.warnf("%s: %s", handle, note)
	}
}

func (a *program) printSpawned(s spawn.Spawned) {
	progress := "has begun"
	if s.State == unit.Blocked || s.State == unit.Starting {
		progress = "is " + string(s.State)
	}
	a.linef("%s (%s) %s in pane %s", s.Handle, s.Harness, progress, s.Pane)
	if !s.Worktree.IsZero() {
		a.linef("worktree: %s, on %s", s.Worktree.Path, s.Worktree.Branch)
		if s.Dir != s.Worktree.Path {
			a.linef("it works in: %s", s.Dir)
		}
	}
	a.lineIfSet("to see it:", s.Attach)
}

func (a *program) resumeCommand() *cobra.Command {
	cmd := leaf("resume UNIT...|--all", `Start agents again after they have exited, as after a crash or a reboot

Each keeps its handle, its conversation, its parent and its mail. --all resumes every spawned agent
on this machine that exited without being closed, and also its parent if that has exited.`,
		"parley unit resume fixer\nparley unit resume --all", cobra.ArbitraryArgs)
	all := cmd.Flags().Bool("all", false, "resume every agent that exited without being closed")
	return a.withHub(cmd, func(names []string) error {
		hasNames := len(names) > 0
		if *all == hasNames {
			return fault.New(fault.Usage, "name the units to resume, or give --all")
		}
		a.catchSignals()
		if *all {
			return a.printResumed(a.app.ResumeAll(a.ctx))
		}
		return a.printResumed(a.app.Resume(a.ctx, names))
	})
}

// printResumed prints the units that are running again, and then returns the failures of the others.
func (a *program) printResumed(resumed []spawn.Spawned, resumeErr error) error {
	for _, spawned := range resumed {
		a.warnNotes(spawned.Handle, spawned.Notes)
	}
	err := a.result(object{"units": orEmpty(resumed)}, func() {
		for _, spawned := range resumed {
			a.printSpawned(spawned)
		}
		if len(resumed) == 0 && resumeErr == nil {
			a.linef("there is nothing to resume")
		}
	})
	if err != nil {
		return err
	}
	return resumeErr
}

func (a *program) closeCommand() *cobra.Command {
	cmd := leaf("close UNIT...", `End a unit, and remove its pane and its worktree

If the worktree has uncommitted work, nothing is done and the exit code is 5. A branch that is not
merged is kept. Any other file that exists only in the worktree, such as an ignored one, is moved to
a trash directory, whose path is printed. A person may also close an owner (a person's mailbox)
that has no unread mail and no open children.`, "parley unit close fixer", cobra.MinimumNArgs(1))
	var options spawn.CloseOptions
	cmd.Flags().BoolVar(&options.Force, "force", false,
		"save uncommitted work to a git ref or the trash, and go on; also close a unit whose process cannot be ended from here")
	cmd.Flags().BoolVar(&options.KeepWorktree, "keep-worktree", false, "leave the worktree as it is")
	closeEach := a.forEach(func(name string) error {
		closed, err := a.app.Close(a.ctx, name, options)
		if err != nil {
			return err
		}
		a.warnNotes(closed.Handle, closed.Notes)
		return a.result(closed, func() { a.printClosed(closed) })
	})
	return a.withHub(cmd, func(names []string) error {
		a.catchSignals()
		return closeEach(names)
	})
}

func (a *program) printClosed(closed spawn.Closed) {
	for _, line := range closed.Lines() {
		a.linef("%s", line)
	}
}
