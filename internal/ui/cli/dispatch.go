package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/dispatch"
	"github.com/parley/parley/internal/work/role"
)

func workspace() string { return config.Workspace(here().Dir) }

func (a *program) dispatchCommand() *cobra.Command {
	cmd := leaf("dispatch --agent ROLE|--harness NAME --brief TEXT", `Hand a brief to a worker, and bring back its checked result

A role that is warm and interactive runs in a pane, or inline where there is no multiplexer.
Any other runs as the caller's subagent on the caller's own harness, and else headless and
read-only. Several briefs fan out, and writers each get a worktree. The exit code is 1 for
failed, 7 for timed-out and waiting, and else 0.`,
		`parley dispatch --agent judge --brief-file brief.md --verdict-schema verdict.json
parley dispatch --harness codex --write --brief 'Fix the parser.' --brief 'Fix the printer.'
parley dispatch --resume m12`, onlyAfterDash)
	var r dispatch.Request
	readRole, readSchema := a.workerFlags(cmd, &r.Worker, &r.Spawn), a.schemaFlag(cmd)
	briefs := a.textFlag(cmd, "brief", "", "a `task`; may be repeated")
	cmd.Flags().StringVar((*string)(&r.Via), "via", "", "the `strategy`: channel, run-inline, subagent or headless")
	cmd.Flags().BoolVar(&r.Write, "write", false, "let a headless worker change files")
	durationFlag(cmd, &r.Timeout, "timeout", 0, "the worker's time (default 30m)")
	durationFlag(cmd, &r.Wait, "wait", 0, "how long this call waits for a worker in a pane (default 100s in an agent, else all its time)")
	countFlag(cmd, &r.Parallel, "parallel", 0, "how many work at once (default 4 headless, and all in panes)")
	thread := cmd.Flags().String("resume", "", "go on waiting for the worker on this `thread`")
	return a.connected(cmd, func(args []string) (err error) {
		r.Spawn.Args = args
		if r.Briefs, err = briefs.all(); err == nil {
			r.Schema, err = readSchema()
		}
		if err := cmp.Or(err, readRole()); err != nil {
			return err
		}
		if a.catchSignals(); *thread != "" {
			return a.dispatcher().Resume(a.ctx, *thread, r, a.printBatch)
		}
		return a.dispatcher().Dispatch(a.ctx, r, a.printBatch)
	})
}

func (a *program) printBatch(batch dispatch.Batch) error {
	var value any = batch
	if len(batch.Results) == 1 {
		value = batch.Results[0]
	}
	for _, r := range batch.Results {
		for _, note := range r.Notes {
			a.warnf("%s: %s", r.Handle, note)
		}
	}
	return a.result(value, func() {
		for _, r := range batch.Results {
			about := []string{string(r.Strategy)}
			for _, fact := range [][2]string{{"", r.Handle}, {"thread ", r.Thread}, {"subagent_type ", r.SubagentType}} {
				if fact[1] != "" {
					about = append(about, fact[0]+fact[1])
				}
			}
			if r.Usage.InputTokens > 0 {
				about = append(about, fmt.Sprintf("%d tokens in, %d out", r.Usage.InputTokens, r.Usage.OutputTokens))
			}
			a.linef("%s (%s)", r.Verdict, strings.Join(about, ", "))
			if r.Worktree != nil {
				a.linef("worktree: %s, on %s", r.Worktree.Path, r.Worktree)
			}
			if r.Instruction != "" {
				a.linef("%s", r.Instruction)
			} else if r.Result != nil && r.Result != "" {
				a.linef("%s", text.Quote(fmt.Sprintf("%s", r.Result)))
			}
		}
		if len(batch.NeedsInput) > 0 {
			a.linef("Questions:\n%s", text.Quote(strings.Join(batch.NeedsInput, "\n")))
		}
	})
}

func (a *program) warnUnreadable(files []role.Unreadable) {
	for _, file := range files {
		a.warnf("warning: %s", file)
	}
}

func (a *program) agentCommand() *cobra.Command {
	list := leaf("list", "List the roles", "parley agent list", cobra.NoArgs)
	resolve := leaf("resolve ROLE", "Print one role in full", "parley agent resolve judge --format json", cobra.ExactArgs(1))
	cmd := group("agent", `Read the roles that dispatch and spawn can take

They come from .agents/agents, then from the agents folders of Claude Code, Codex and Gemini
CLI, the project's before the user's.`, "parley agent list", list, resolve)
	dir := cmd.PersistentFlags().String("dir", "", "look in this `directory` only")
	local(list, func([]string) error {
		roles, unreadable, err := role.List(workspace(), *dir)
		if a.warnUnreadable(unreadable); err != nil {
			return err
		}
		return a.result(object{"agents": roles}, func() {
			var rows [][]string
			for _, r := range roles {
				rows = append(rows, []string{r.Name, r.Harness, r.Model, text.Line(r.Description, 70)})
			}
			a.tableOr("no roles; put one in .agents/agents/NAME.md", []string{"NAME", "HARNESS", "MODEL", "DESCRIPTION"}, rows)
		})
	})
	local(resolve, func(args []string) error {
		r, err := role.Resolve(workspace(), *dir, args[0])
		if err != nil {
			return err
		}
		return a.result(r, func() {
			for _, field := range [][2]any{
				{"name", r.Name},
				{"description", r.Description},
				{"harness", r.Harness},
				{"model", r.Model},
				{"effort", r.Effort},
				{"warm", r.Warm},
				{"interactive", r.Interactive},
				{"tools", strings.Join(r.Tools, ", ")},
				{"read-only", r.ReadOnly},
				{"path", r.Path},
			} {
				if field[1] != "" {
					a.linef("%s: %s", field[0], text.Line(fmt.Sprint(field[1]), 1000))
				}
			}
			a.linef("%s", text.Quote(r.Instructions))
		})
	})
	return cmd
}

func (a *program) modesCommand() *cobra.Command {
	cmd := leaf("modes", "List the skills, with their stages and execution modes", "parley modes --dir .claude/skills", cobra.NoArgs)
	dir := cmd.Flags().String("dir", "", "look in this `directory` only")
	return local(cmd, func([]string) error {
		skills, unreadable, err := role.Skills(workspace(), *dir)
		if a.warnUnreadable(unreadable); err != nil {
			return err
		}
		return a.result(object{"skills": skills}, func() {
			var rows [][]string
			for _, s := range skills {
				rows = append(rows, []string{s.Name, s.Stage, s.DefaultMode, strings.Join(s.Modes, ", ")})
			}
			a.tableOr("no skills", []string{"NAME", "STAGE", "DEFAULT", "MODES"}, rows)
		})
	})
}
