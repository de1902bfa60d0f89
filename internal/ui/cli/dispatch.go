package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/dispatch"
)

func (a *program) dispatchCommand() *cobra.Command {
	cmd := leaf("dispatch --agent ROLE|--harness NAME --brief TEXT", `Hand a brief to a worker, and bring back its checked result

A role that is warm and interactive runs in a pane, or inline where there is no multiplexer.
Any other runs as the caller's subagent on the caller's own harness, and else headless and
read-only. Several briefs fan out, and writers each get a worktree. The exit code is 1 for
failed, 7 for timed-out and waiting, and else 0.`,
		`parley dispatch --agent judge --brief-file brief.md --verdict-schema verdict.json
parley dispatch --harness codex --write --brief 'Fix the parser.' --brief 'Fix the printer.'
parley dispatch --resume m12`, onlyAfterDash)
	var worker app.WorkerChoice
	var request dispatch.Request
	addWorkerFlags(cmd, &worker, &request.Spawn)
	readSchema := a.schemaFlag(cmd)
	briefs := a.textFlag(cmd, "brief", "", "a `task`; may be repeated")
	cmd.Flags().StringVar((*string)(&request.Via), "via", "", "the `strategy`: channel, run-inline, subagent or headless")
	cmd.Flags().BoolVar(&request.Write, "write", false, "let a headless worker change files")
	durationFlag(cmd, &request.Timeout, "timeout", 0, "the worker's time (default 30m)")
	durationFlag(cmd, &request.Wait, "wait", 0,
		"how long this call waits for a worker in a pane (default 100s in an agent, else all its time)")
	countFlag(cmd, &request.Parallel, "parallel", 0, "how many work at once (default 4 headless, and all in panes)")
	resume := cmd.Flags().String("resume", "", "go on waiting for the worker on this `thread`, or with this handle")
	return a.withHub(cmd, func(args []string) (err error) {
		request.Spawn.Args = args
		request.Briefs, err = briefs.all()
		if err != nil {
			return err
		}
		request.Schema, err = readSchema()
		if err != nil {
			return err
		}
		a.catchSignals()
		if *resume != "" {
			return a.app.ResumeDispatch(a.ctx, *resume, request.Limits, a.printBatch)
		}
		return a.app.Dispatch(a.ctx, worker, request, a.printBatch)
	})
}

func (a *program) printBatch(batch dispatch.Batch) error {
	for _, result := range batch.Results {
		a.warnNotes(result.Handle, result.Notes)
	}
	var asJSON any = batch
	if len(batch.Results) == 1 {
		asJSON = batch.Results[0]
	}
	return a.result(asJSON, func() {
		for _, result := range batch.Results {
			a.printDispatchResult(result)
		}
		if len(batch.NeedsInput) > 0 {
			a.linef("Questions:\n%s", text.Quote(strings.Join(batch.NeedsInput, "\n")))
		}
	})
}

func (a *program) printDispatchResult(r dispatch.Result) {
	a.linef("%s (%s)", r.Verdict, describeWorker(r))
	if r.Worktree != nil {
		a.linef("worktree: %s, on %s", r.Worktree.Path, r.Worktree)
	}
	if r.Instruction != "" {
		a.linef("%s", r.Instruction)
	} else if r.Result != nil && r.Result != "" {
		a.linef("%s", text.Quote(fmt.Sprintf("%s", r.Result)))
	}
}

// describeWorker says who did the work, and how.
func describeWorker(r dispatch.Result) string {
	facts := []string{string(r.Strategy)}
	if r.Handle != "" {
		facts = append(facts, r.Handle)
	}
	if r.Thread != "" {
		facts = append(facts, "thread "+r.Thread)
	}
	if r.SubagentType != "" {
		facts = append(facts, "subagent_type "+r.SubagentType)
	}
	if r.Usage.InputTokens > 0 {
		facts = append(facts, fmt.Sprintf("%d tokens in, %d out", r.Usage.InputTokens, r.Usage.OutputTokens))
	}
	if r.Usage.CachedTokens > 0 {
		facts = append(facts, fmt.Sprintf("%d cached", r.Usage.CachedTokens))
	}
	return strings.Join(facts, ", ")
}
