// Package dispatch hands a brief to a worker and brings back a checked result,
// whichever harness runs it.
package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/work/role"
)

// Strategy is how a worker is run.
type Strategy string

// The strategies.
const (
	Channel   Strategy = "channel"    // in a pane, reporting by mail
	RunInline Strategy = "run-inline" // by the caller itself
	Subagent  Strategy = "subagent"   // by the caller's own subagent tool
	Headless  Strategy = "headless"   // as a cold unit
)

// Verdict is how a dispatch ended. Two strategies are their own verdicts.
type Verdict string

// The verdicts.
const (
	Done       Verdict = "done"
	NeedsInput Verdict = "needs-input"
	Waiting    Verdict = "waiting" // it is still at work, and within its time
	TimedOut   Verdict = "timed-out"
	Failed     Verdict = "failed"
)

// Defaults.
const (
	defaultTimeout  = 30 * time.Minute
	defaultParallel = 4
	// agentWait is less than the time after which an agent's shell tool gives up.
	agentWait = 100 * time.Second
)

// Dispatcher dispatches on a caller's behalf.
type Dispatcher struct {
	*spawn.Service
	Caller caller.Principal
}

// Request is one or more briefs for one kind of worker.
type Request struct {
	Worker Worker
	Briefs []string
	Via    Strategy
	Write  bool
	Schema verdict.Schema
	// Timeout is the worker's time. Wait, if less, is how much of it this call waits.
	Timeout, Wait time.Duration
	Parallel      int
	Spawn         spawn.Request // its handle, site, place and arguments
}

// Result is what came of one brief.
type Result struct {
	Strategy Strategy `json:"strategy"`
	ID       string   `json:"id"`
	Handle   string   `json:"handle,omitempty"`
	Thread   string   `json:"thread"`
	Verdict  Verdict  `json:"verdict"`
	// Result is text, or under a schema the JSON value itself.
	Result     any      `json:"result"`
	NeedsInput []string `json:"needs_input"`
	Reason     string   `json:"reason,omitempty"` // why it is not done

	SubagentType string        `json:"subagent_type,omitempty"`
	Instruction  string        `json:"instruction,omitempty"`
	Usage        harness.Usage `json:"usage,omitzero"`
	Worktree     *git.Standing `json:"worktree,omitempty"`
	Notes        []string      `json:"notes,omitempty"` // about how the worker was run

	settle func() error // acks the report, once the result has been shown
}

// Batch is what came of all the briefs, with their questions together.
type Batch struct {
	Verdict    Verdict  `json:"verdict"` // the worst
	Results    []Result `json:"results"`
	NeedsInput []string `json:"needs_input"`
}

// Dispatch runs the briefs and shows what came of them. It fails if any failed
// or is not finished.
func (d Dispatcher) Dispatch(ctx context.Context, r Request, show func(Batch) error) error {
	if err := d.plan(&r); err != nil {
		return err
	}
	results := make([]Result, len(r.Briefs))
	var workers sync.WaitGroup
	turns := make(chan struct{}, cmp.Or(r.Parallel, defaultParallel))
	waiting, stop := d.patience(ctx, r)
	defer stop()
	var refusal error
	for i, brief := range r.Briefs {
		// A worker that is no longer waited for is still at work.
		if turns <- struct{}{}; i >= cap(turns) && r.Via == Channel && waiting.Err() != nil {
			results[i] = Result{Strategy: r.Via, Verdict: Failed, Reason: fmt.Sprintf("brief %d was not started, as others were still at work when the wait ended", i+1)}
			<-turns
			continue
		}
		workers.Go(func() {
			var err error
			if results[i], err = d.one(ctx, waiting, r.nth(i), brief); err != nil {
				results[i].Verdict, results[i].Reason = Failed, err.Error()
				if len(r.Briefs) == 1 && results[i].ID == "" { // Nothing was started.
					refusal = err
				}
			}
			results[i].Strategy = r.Via
			<-turns
		})
	}
	workers.Wait()
	if refusal != nil {
		return refusal
	}
	return finish(results, show)
}

// patience ends when this call is to stop waiting for workers in panes.
func (d Dispatcher) patience(ctx context.Context, r Request) (context.Context, context.CancelFunc) {
	if r.Wait == 0 && d.Caller.InAgent() {
		r.Wait = agentWait
	}
	if r.Wait == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, r.Wait)
}

// plan chooses the strategy, and refuses whatever can be refused before any
// worker starts.
func (d Dispatcher) plan(r *Request) error {
	w := r.Worker.settle(d.Caller.Host.Name)
	switch {
	case r.Worker.Harness == "" && w.Role.Name == "":
		return fault.New(fault.Usage, "no worker is named").WithHint("give --agent ROLE or --harness NAME")
	case len(r.Briefs) == 0:
		return fault.New(fault.Usage, "there is no brief").WithHint("give --brief 'TEXT' or --brief-file PATH")
	case w.Harness == "":
		return fault.New(fault.Usage, "the role %s names no harness", w.Role.Name).WithHint("give --harness NAME")
	case r.Parallel < 0 || r.Parallel > unit.MaxChildren:
		return fault.New(fault.Usage, "--parallel is from 1 to the limit of %d live children", unit.MaxChildren)
	}
	err := cmp.Or(d.Caller.MayStart(), w.Check())
	for _, brief := range r.Briefs {
		err = cmp.Or(err, spawn.CheckBrief(brief))
	}
	if err != nil {
		return err
	}
	r.Worker, r.Timeout = w, cmp.Or(r.Timeout, defaultTimeout)
	// The caller's own tools work where the caller does.
	elsewhere := r.Spawn.Site != spawn.Site{} || r.Write && len(r.Briefs) > 1
	r.Via = cmp.Or(r.Via, d.strategy(w, elsewhere))
	writers := r.Write || r.Via == Channel && !w.Role.ReadOnly
	severalWriters := writers && len(r.Briefs) > 1
	if severalWriters && r.Spawn.Dir != "" && !r.Spawn.Worktree {
		return fault.New(fault.Usage, "several writers cannot share the directory that --cwd names").
			WithHint("add --worktree, and each works in that directory of a worktree of its own")
	}
	r.Spawn.Worktree = r.Spawn.Worktree || severalWriters
	if err := r.Spawn.Check(); err != nil {
		return err
	}
	switch r.Via {
	case Channel:
		r.Parallel = cmp.Or(r.Parallel, unit.MaxChildren)
		_, err = d.Pane(w, r.Spawn)
	case Headless:
		err = d.mayRunHeadless(*r)
	case Subagent, RunInline:
		if elsewhere {
			return fault.New(fault.Usage, "a worker that is run by the caller cannot be given a directory or a worktree").WithHint("leave --via out")
		}
		// Only the harness that has the role's file can hold a subagent to it.
		if w.restricted() && (r.Via == RunInline || w.Role.Native != d.Caller.Host.Name) {
			err = w.widens("the caller's own tools")
		}
	default:
		err = fault.New(fault.Usage, "--via is channel, run-inline, subagent or headless, and not %q", r.Via)
	}
	return err
}

func (d Dispatcher) strategy(w Worker, elsewhere bool) Strategy {
	switch {
	case w.Role.Interactive && d.Caller.Pane.IsZero() && !elsewhere:
		return RunInline
	case w.Role.Interactive:
		return Channel
	case !elsewhere && w.Role.Name != "" && w.Harness == d.Caller.Host.Name && (!w.restricted() || w.Role.Native == w.Harness):
		return Subagent
	}
	return Headless
}

func (d Dispatcher) mayRunHeadless(r Request) error {
	h, err := harness.Find(d.Config, r.Worker.Harness)
	switch {
	case err != nil:
		return err
	case len(r.Spawn.Args) > 0:
		return fault.New(fault.Usage, "a headless worker takes no harness arguments").WithHint("they are for --via channel")
	// Its harness holds it to whole tools, but not to a pattern such as Bash(make:*).
	case r.Write && r.Worker.ownTools(h) && !strings.Contains(strings.Join(r.Worker.Role.Tools, ""), "("):
	// Nothing holds a harness of the user's own to reading.
	case r.Worker.restricted() && (r.Write || h.Program == ""):
		return r.Worker.widens("a headless " + h.Title + " that can write")
	// Read-only still grants the tools that look, and in a sandbox a shell.
	case r.Worker.Role.Guards != nil, slices.ContainsFunc(r.Worker.Role.Denied, func(tool string) bool { return h.TUI.Sandboxed || !role.MayWrite(tool) }):
		return r.Worker.widens("a headless " + h.Title)
	}
	return headless.Check(h)
}

// nth is the request for one of several briefs.
func (r Request) nth(i int) Request {
	if len(r.Briefs) > 1 && r.Spawn.Handle != "" {
		r.Spawn.Handle += fmt.Sprintf("-%d", i+1)
	}
	r.Spawn.Args = slices.Clone(r.Spawn.Args)
	return r
}

func (d Dispatcher) one(ctx, waiting context.Context, r Request, brief string) (Result, error) {
	if r.Schema.Source != "" {
		brief += "\n\nYour result must be one JSON value, with nothing around it, that meets this schema:\n" + r.Schema.Source
	}
	switch r.Via {
	case Channel:
		return d.inPane(ctx, waiting, r, brief)
	case Headless:
		return d.cold(ctx, r, brief)
	}
	result := Result{Verdict: Verdict(r.Via), Instruction: r.Worker.instruction(brief, r.Via)}
	if r.Via == Subagent {
		result.SubagentType = cmp.Or(map[string]string{"codex": "default", "gemini": "generalist", "opencode": "general"}[r.Worker.Harness], "general-purpose")
		if r.Worker.Role.Native == r.Worker.Harness {
			result.SubagentType = r.Worker.Role.Name
		}
	}
	return result, nil
}

// judge turns a worker's report into a verdict.
func (result *Result) judge(body string, asks mail.Request, schema verdict.Schema) {
	result.Result, result.NeedsInput, result.Verdict = body, slices.Clone(asks.Ask), NeedsInput
	if asks.Action != "" {
		result.NeedsInput = append(result.NeedsInput, "approval to "+asks.Action+" "+asks.Target)
	}
	if len(result.NeedsInput) > 0 {
		return
	}
	value, err := schema.Check(body)
	if result.Result, result.Verdict = value, Done; err != nil {
		result.Verdict, result.Reason = Failed, err.Error()
	}
}

// finish shows the results, and only then acks the reports that they came from.
func finish(results []Result, show func(Batch) error) error {
	batch := Batch{Verdict: results[0].Verdict, Results: results, NeedsInput: []string{}}
	order := []Verdict{Done, NeedsInput, Waiting, TimedOut, Failed}
	var reasons []string
	for i, r := range results {
		results[i].NeedsInput = append([]string{}, r.NeedsInput...)
		for _, question := range r.NeedsInput {
			batch.NeedsInput = append(batch.NeedsInput, r.Handle+": "+question)
		}
		if slices.Index(order, r.Verdict) > slices.Index(order, batch.Verdict) {
			batch.Verdict = r.Verdict
		}
		if r.Reason != "" {
			reasons = append(reasons, strings.TrimPrefix(r.Handle+": "+r.Reason, ": "))
		}
	}
	err := show(batch)
	for _, r := range results {
		if err == nil && r.settle != nil {
			err = r.settle()
		}
	}
	code := map[Verdict]fault.Code{Failed: fault.Failed, TimedOut: fault.TimedOut, Waiting: fault.TimedOut}[batch.Verdict]
	if err != nil || code == 0 {
		return err
	}
	return fault.New(code, "%s", strings.Join(reasons, "; "))
}
