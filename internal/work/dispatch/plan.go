package dispatch

import (
	"cmp"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
)

var errCutShort = fault.New(fault.TimedOut,
	"was stopped before the shell tool's time limit, as in a sandbox it cannot outlast the command; "+
		"ask to run the dispatch outside the sandbox, or give --timeout and as long a limit for the shell tool")

// plan fills in a request's defaults and chooses its strategy. It refuses whatever can be
// refused before any worker starts.
func (d Dispatcher) plan(r Request) (Request, error) {
	if r.Worker.Harness == "" && r.Worker.Role.Name == "" {
		return Request{}, fault.New(fault.Usage, "no worker is named").WithHint("give --harness NAME, such as codex or claude, or --agent ROLE")
	}
	r.Worker = r.Worker.withDefaults(d.Caller.Host.Name)
	if err := r.check(); err != nil {
		return Request{}, err
	}
	if r.Via == "" {
		r.Via = chooseStrategy(r, surroundings{harness: d.Caller.Host.Name, hasMultiplexer: !d.Caller.Pane.IsZero()})
	}
	endsWithShellTool := r.Via == Headless && d.Caller.Sandboxed() && d.Caller.Host.EndsSlowCommands()
	if endsWithShellTool && r.Timeout == 0 {
		r.Timeout = d.Caller.LimitWait(defaultTimeout)
		r.isCutShort = true
	}
	r.Timeout = cmp.Or(r.Timeout, defaultTimeout)
	if r.Via == Channel {
		r.Parallel = cmp.Or(r.Parallel, unit.MaxChildren)
	} else {
		r.Parallel = cmp.Or(r.Parallel, defaultParallel)
	}

	if r.hasSeveralWriters() {
		if r.Spawn.Dir != "" && !r.Spawn.Worktree {
			return Request{}, fault.New(fault.Usage, "several writers cannot share the directory that --cwd names").
				WithHint("add --worktree, and each works in that directory of a worktree of its own")
		}
		r.Spawn.Worktree = true
	}
	if err := r.Spawn.Site.Check(); err != nil {
		return Request{}, err
	}
	return r, d.checkStrategy(r)
}

func (r Request) check() error {
	switch {
	case len(r.Briefs) == 0:
		return fault.New(fault.Usage, "there is no brief").WithHint("give --brief 'TEXT' or --brief-file PATH")
	case r.Worker.Harness == "":
		return fault.New(fault.Usage, "the role %s names no harness", r.Worker.Role.Name).WithHint("give --harness NAME")
	case r.Parallel < 0 || r.Parallel > unit.MaxChildren:
		return fault.New(fault.Usage, "--parallel is from 1 to the limit of %d live children", unit.MaxChildren)
	}
	if err := r.Worker.Tuning.Check(); err != nil {
		return err
	}
	for _, brief := range r.Briefs {
		if err := spawn.CheckBrief(brief); err != nil {
			return err
		}
	}
	return nil
}

func (r Request) hasSeveralWriters() bool {
	writesInPane := r.Via == Channel && !r.Worker.Role.ReadOnly
	return len(r.Briefs) > 1 && (r.Write || writesInPane)
}

// needsOwnDirectory reports whether the work is done apart from the caller's directory,
// which is where the caller's own tools work.
func (r Request) needsOwnDirectory() bool {
	return r.Spawn.Site != spawn.Site{} || r.hasSeveralWriters()
}

// surroundings are the facts about a caller that the choice of strategy depends on.
type surroundings struct {
	// harness is the agent CLI that the caller runs in, if any.
	harness        string
	hasMultiplexer bool
}

func chooseStrategy(r Request, around surroundings) Strategy {
	w := r.Worker
	if w.Role.Interactive && !w.Role.ReadOnly {
		if around.hasMultiplexer || r.needsOwnDirectory() {
			return Channel
		}
		return RunInline
	}
	isRoleOnCallersHarness := w.Role.Name != "" && w.Harness == around.harness
	if isRoleOnCallersHarness && w.fitsSubagentOf(around.harness) && !r.needsOwnDirectory() {
		return Subagent
	}
	return Headless
}

// checkStrategy refuses a request that its strategy cannot carry out.
func (d Dispatcher) checkStrategy(r Request) error {
	switch r.Via {
	case Channel:
		_, err := d.SpawnRequest(r.Worker, r.Spawn)
		return err
	case Headless:
		return d.checkHeadless(r)
	case Subagent, RunInline:
		return checkRunByCaller(r, d.Caller.Host.Name)
	}
	return fault.New(fault.Usage, "--via is channel, run-inline, subagent or headless, and not %q", r.Via)
}

func (d Dispatcher) checkHeadless(r Request) error {
	h, err := harness.Find(d.Config, r.Worker.Harness)
	if err != nil {
		return err
	}
	if len(r.Spawn.Args) > 0 {
		return fault.New(fault.Usage, "a headless worker takes no harness arguments").WithHint("they are for --via channel")
	}
	if !r.Write {
		if err := r.Worker.checkHeadlessReader(h); err != nil {
			return err
		}
		return headless.CheckReader(h)
	}
	if err := r.Worker.checkHeadlessWriter(h); err != nil {
		return err
	}
	return headless.Check(h)
}

func checkRunByCaller(r Request, callersHarness string) error {
	if r.needsOwnDirectory() {
		return fault.New(fault.Usage, "a worker that is run by the caller cannot be given a directory or a worktree").WithHint("leave --via out")
	}
	keepsRestrictions := r.Via == Subagent && r.Worker.fitsSubagentOf(callersHarness)
	if r.Worker.isRestricted() && !keepsRestrictions {
		return r.Worker.restrictionError("the caller's own tools")
	}
	return nil
}
