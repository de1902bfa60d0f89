package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/dispatch"
	"github.com/parley/parley/internal/work/role"
)

func (a *program) dispatcher() dispatch.Dispatcher {
	return dispatch.Dispatcher{Service: a.app.Spawner(), Caller: a.caller()}
}

// onlyAfterDash takes arguments for the harness, and no others.
func onlyAfterDash(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return errors.New("arguments for the harness go after --, and the task in --brief")
	}
	return nil
}

// workerFlags adds the flags that spawn and dispatch share, and returns what reads
// the role into w.
func (a *program) workerFlags(cmd *cobra.Command, w *dispatch.Worker, r *spawn.Request) func() error {
	f := cmd.Flags()
	f.StringVar(&w.Harness, "harness", "", "the agent CLI's `name`")
	name, dir := f.String("agent", "", "the `role` to take"), f.String("dir", "", "look for the role in this `directory` only")
	f.StringVar(&w.Model, "model", "", "the model's `name`")
	f.StringVar(&w.Effort, "effort", "", "the `level` of effort, where the harness has one")
	f.StringVar(&r.Handle, "handle", "", "the child's `name`")
	f.StringVar((*string)(&r.At), "at", string(mux.Tab), "the `place` of its pane: tab, right or down")
	f.StringVar(&r.Owner, "owner", "", "the `handle` of the owner that a person's child reports to, if there are several")
	f.StringVar(&r.Dir, "cwd", "", "the `directory` that it works in")
	f.BoolVar(&r.Worktree, "worktree", false, "give it a branch and a worktree of its own")
	f.StringVar(&r.Base, "base", "", "the `revision` that the worktree begins at")
	f.StringVar(&r.Setup, "setup", "", "a `command` to run in the worktree first")
	return func() (err error) {
		if *name != "" {
			w.Role, err = role.Resolve(workspace(), *dir, *name)
		}
		return err
	}
}

func (a *program) spawnCommand() *cobra.Command {
	cmd := leaf("spawn --harness NAME|--agent ROLE [-- HARNESS_ARGS...]", `Start an agent in a pane of its own

It returns once the agent has taken its first turn. A trust or login dialog is reported
as blocked, with exit 6, and is never answered.`,
		"parley unit spawn --harness codex --handle fixer --worktree --brief 'Fix the flaky test.'\nparley unit spawn --agent pair --at right", onlyAfterDash)
	var w dispatch.Worker
	var r spawn.Request
	readRole, brief := a.workerFlags(cmd, &w, &r), a.textFlag(cmd, "brief", "", "its `task`, which is stored as mail")
	return a.connected(cmd, func(args []string) (err error) {
		r.Args = args
		r.Brief, err = brief.one()
		if err := cmp.Or(err, readRole()); err != nil {
			return err
		}
		if r, err = a.dispatcher().Pane(w, r); err != nil {
			return err
		}
		a.catchSignals()
		spawned, err := a.app.Spawn(a.ctx, r)
		if spawned.ID == 0 {
			return err
		}
		a.noteSpawned(spawned)
		return cmp.Or(a.result(spawned, func() { a.printSpawned(spawned) }), err)
	})
}

func (a *program) noteSpawned(s spawn.Spawned) {
	for _, note := range s.Notes {
		a.warnf("%s: %s", s.Handle, note)
	}
}

func (a *program) printSpawned(s spawn.Spawned) {
	state := map[unit.State]string{unit.Blocked: "is blocked", unit.Starting: "is starting"}[s.State]
	a.linef("%s (%s) %s in pane %s", s.Handle, s.Harness, cmp.Or(state, "has begun"), s.Pane)
	if !s.Worktree.IsZero() {
		a.linef("worktree: %s, on %s", s.Worktree.Path, s.Worktree.Branch)
		if s.Dir != s.Worktree.Path {
			a.linef("it works in: %s", s.Dir)
		}
	}
	if s.Attach != "" {
		a.linef("to see it: %s", s.Attach)
	}
}

func (a *program) resumeCommand() *cobra.Command {
	cmd := leaf("resume UNIT...|--all", `Bring units back, with their handles, conversations, parents and mail

--all takes this machine's children that exited without being closed, and their roots.`, "parley unit resume --all", cobra.ArbitraryArgs)
	all := cmd.Flags().Bool("all", false, "every one that can be")
	return a.connected(cmd, func(names []string) (err error) {
		if *all == (len(names) > 0) {
			return fault.New(fault.Usage, "name the units to resume, or give --all")
		}
		a.catchSignals()
		var resumed []spawn.Spawned
		if *all {
			resumed, err = a.app.ResumeAll(a.ctx)
		} else {
			resumed, err = a.app.Resume(a.ctx, names)
		}
		for _, spawned := range resumed {
			a.noteSpawned(spawned)
		}
		resumed = orEmpty(resumed)
		return cmp.Or(a.result(object{"units": resumed}, func() {
			for _, spawned := range resumed {
				a.printSpawned(spawned)
			}
			if len(resumed) == 0 && err == nil {
				a.linef("there is nothing to resume")
			}
		}), err)
	})
}

func (a *program) closeCommand() *cobra.Command {
	cmd := leaf("close UNIT", `End a unit, and remove its pane and its worktree

It refuses, with exit 5, to drop work that exists nowhere else. A branch that is not merged is kept.
A person may also close an owner that has no unread mail.`, "parley unit close fixer", cobra.ExactArgs(1))
	var how spawn.CloseOptions
	cmd.Flags().BoolVar(&how.Force, "force", false, "save unsaved work to a ref, then remove the worktree")
	cmd.Flags().BoolVar(&how.KeepWorktree, "keep-worktree", false, "leave the worktree as it is")
	return a.connected(cmd, func(args []string) error {
		a.catchSignals()
		closed, err := a.app.Close(a.ctx, args[0], how)
		if err != nil {
			return err
		}
		for _, note := range closed.Notes {
			a.warnf("%s: %s", closed.Handle, note)
		}
		return a.result(closed, func() {
			a.linef("closed %s", closed.Handle)
			for _, left := range [][2]string{
				{"kept the worktree", closed.Worktree},
				{"kept the unmerged branch", closed.Branch},
				{"saved its work as", closed.Saved},
				{"ended the processes that it left running:", text.Line(strings.Join(closed.Ended, ", "), 400)},
				{"deleted what git ignores:", text.Line(strings.Join(closed.Ignored, ", "), 400)},
			} {
				if left[1] != "" {
					a.linef("%s %s", left[0], left[1])
				}
			}
		})
	})
}

func (a *program) screenCommand() *cobra.Command {
	return a.connected(leaf("read UNIT", "Print what a unit's pane shows", "parley unit read fixer", cobra.ExactArgs(1)), func(args []string) error {
		shown, err := a.app.Screen(a.ctx, args[0])
		if err != nil {
			return err
		}
		return a.say(object{"screen": shown}, "%s", text.Quote(shown))
	})
}

func (a *program) waitCommand() *cobra.Command {
	cmd := leaf("wait UNIT...|@children", "Wait until each unit is idle, blocked or gone", "parley unit wait @children --timeout 30m", cobra.MinimumNArgs(1))
	var timeout time.Duration
	durationFlag(cmd, &timeout, "timeout", 10*time.Minute, "how long to wait")
	return a.connected(cmd, func(names []string) error {
		ctx, cancel := context.WithTimeout(a.ctx, timeout)
		defer cancel()
		units, err := a.app.AwaitRest(ctx, names)
		rows, unread := status.Of(a.ctx, a.app.Hub(), units...)
		if len(units) == 0 || unread != nil {
			return cmp.Or(err, unread)
		}
		return cmp.Or(a.printRows(rows, true), err)
	})
}

func (a *program) nudgeCommand() *cobra.Command {
	cmd := leaf("nudge UNIT --message TEXT", `Give a unit an order, as its parent or from a shell

It exits 0 when the unit's hook has seen the order, or the unit is busy and its next hook will
deliver it. Nothing is typed into a dialog, a draft or a screen that parley does not know.`,
		"parley unit nudge fixer --message 'Stop and run the tests.'", cobra.ExactArgs(1))
	message := a.textFlag(cmd, "message", "m", "the `order`")
	return a.connected(cmd, func(args []string) error {
		words, err := message.one()
		if err != nil {
			return err
		}
		o, err := a.app.Nudge(a.ctx, args[0], words)
		if o.To == "" || err != nil && !a.json {
			return err
		}
		return cmp.Or(a.say(o, "%s: %s", o.To, o.Status), err)
	})
}

func (a *program) clearCommand() *cobra.Command {
	return a.connected(leaf("clear UNIT", "Give an idle unit a new context, under the same handle", "parley unit clear fixer", cobra.ExactArgs(1)), func(args []string) error {
		u, err := a.app.Clear(a.ctx, args[0])
		if err != nil {
			return err
		}
		return a.say(object{"handle": u.Handle, "cleared": true}, "cleared %s", u.Handle)
	})
}

func (a *program) focusCommand() *cobra.Command {
	return a.connected(leaf("focus UNIT", "Bring a unit's pane into view", "parley unit focus fixer", cobra.ExactArgs(1)), func(args []string) error {
		focused, err := a.app.Focus(a.ctx, args[0])
		if err != nil {
			return err
		}
		if !focused.Shown {
			return a.say(focused, "no-op: no client is attached; to see it: %s", focused.Attach)
		}
		return a.say(focused, "showing %s", focused.Handle)
	})
}
