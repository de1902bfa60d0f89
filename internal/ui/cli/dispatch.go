package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/dispatch"
)

func (a *program) dispatchCommand() *cobra.Command {
	cmd := leaf("dispatch --agent ROLE|--harness NAME --brief TEXT", `Hand a brief to a worker, and bring back its checked result

With --harness the worker is headless: one call, which can only read unless you give --write.
A role runs in a pane, as the caller's subagent or headless, as its file says. Several briefs
run side by side, and each writer then gets a worktree and a branch of its own.

Inside an agent the command returns "waiting" before the shell tool's time limit. The work goes
on, and --resume collects it. The exit code is 1 for failed, 7 for timed-out and waiting, and
otherwise 0.`,
		`parley dispatch --harness codex --brief 'Review retry.go for races.'
parley dispatch --harness codex --write --brief 'Fix the parser.' --brief 'Fix the printer.'
parley dispatch --agent judge --brief-file brief.md --verdict-schema verdict.json
parley dispatch --resume m12`, nil)
	cmd.Args = onlyAfterDash
	var worker app.WorkerChoice
	var request dispatch.Request
	addWorkerFlags(cmd, &worker, &request.Spawn)
	readSchema := a.schemaFlag(cmd)
	briefs := a.textFlag(cmd, "brief", "", "a `task`; may be repeated")
	cmd.Flags().StringVar((*string)(&request.Via), "via", "", "the `strategy`: channel, run-inline, subagent or headless")
	cmd.Flags().BoolVar(&request.Write, "write", false, "let a headless worker change files")
	durationFlag(cmd, &request.Timeout, "timeout", 0, "the worker's time (default 30m)")
	durationFlag(cmd, &request.Wait, "wait", 0,
		"how long this call waits, while the work goes on (default all its time; in an agent at most its shell tool's)")
	countFlag(cmd, &request.Parallel, "parallel", 0, "how many work at once (default 4 headless, and all in panes)")
	resume := cmd.Flags().String("resume", "", "go on waiting for the worker on this `thread`, or with this handle or id")
	background := cmd.Flags().Bool("background", false, "run the order on stdin, for a dispatch that may outlast its command")
	cmd.Flags().Lookup("background").Hidden = true
	return withoutHub(cmd, func(args []string) (err error) {
		if *background {
			err := a.runDispatchOrder()
			if err != nil {
				dispatch.ReplyFailure(stdout{}, err)
			}
			return err
		}
		if err := a.connect(); err != nil {
			return err
		}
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

func (a *program) runDispatchOrder() error {
	var order dispatch.Order
	if err := json.NewDecoder(os.Stdin).Decode(&order); err != nil {
		return fault.New(fault.Usage, "--background is for parley's own use, and got no order: %w", err)
	}
	if err := a.connect(); err != nil {
		return err
	}
	a.catchSignals()
	return a.app.RunDispatchOrder(a.ctx, order, stdout{})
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
		for i, result := range batch.Results {
			if i > 0 {
				a.linef("")
			}
			sharesNext := func(later dispatch.Result) bool { return later.Next == result.Next }
			if slices.ContainsFunc(batch.Results[i+1:], sharesNext) { // It is printed once, after the last of them.
				result.Next = ""
			}
			a.printDispatchResult(result, len(batch.Results))
		}
	})
}

func (a *program) printDispatchResult(r dispatch.Result, briefs int) {
	a.linef("%s (%s)", r.Verdict, describeWorker(r))
	if briefs > 1 {
		a.linef("brief %d of %d: %s", r.Number, briefs, r.Brief)
	}
	if r.Instruction != "" {
		a.linef("%s", r.Instruction)
	} else if r.Result != nil && r.Result != "" {
		a.linef("%s", text.Quote(fmt.Sprintf("%s", r.Result)))
	}
	if len(r.NeedsInput) > 0 {
		a.linef("Questions:")
	}
	for _, question := range r.NeedsInput {
		a.linef("%s", text.Quote(r.Handle+": "+question))
	}
	if len(r.Denied) > 0 {
		a.linef("Nobody can approve a call for a headless worker. Do those steps yourself, or dispatch again with --via channel.")
	}
	if r.Changes != "" {
		a.linef("changes: %s", r.Changes)
	}
	if r.Worktree != nil {
		a.printWork(*r.Worktree)
	}
	if r.Next != "" {
		a.linef("next: %s", r.Next)
	}
}

func (a *program) printWork(work dispatch.Work) {
	a.linef("worktree: %s, on %s", work.Path, work.Summary)
	for _, commit := range work.Commits {
		a.linef("committed: %s", commit)
	}
	if work.Commits != nil && len(work.Commits) == 0 {
		a.linef("committed: nothing")
	}
	if work.Dirty {
		a.linef("uncommitted: it has changes that would not land until they are committed in that worktree")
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
