// Package dispatch hands a brief to a worker and brings back a checked result, whichever
// harness runs it. It owns the table dispatch, and checks no permissions: package app does.
//
// Start with Dispatch, here. plan.go chooses a strategy, and pane.go, oneshot.go and
// instruction.go carry the strategies out.
package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/work/masked"
)

// Strategy is how a worker is run.
type Strategy string

const (
	// Channel runs the worker in a pane, from which it reports by mail.
	Channel Strategy = "channel"
	// RunInline has the caller do the work itself.
	RunInline Strategy = "run-inline"
	// Subagent has the caller give the work to its own subagent tool.
	Subagent Strategy = "subagent"
	// Headless runs the worker as a one-shot unit.
	Headless Strategy = "headless"
)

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

// Limits are what a worker and its result are held to.
type Limits struct {
	Schema verdict.Schema
	// Timeout is the time that the worker has.
	Timeout time.Duration
	// Wait is how long this call waits for a worker in a pane, if that is less than Timeout.
	Wait time.Duration
}

// Request is one or more briefs for one kind of worker.
type Request struct {
	Worker Worker
	Briefs []string
	// Via is empty to have the strategy chosen.
	Via Strategy
	// Write lets a headless worker change files.
	Write bool
	// Parallel is how many workers run at once.
	Parallel int
	// Spawn has the worker's handle, site, place and arguments.
	Spawn spawn.Request
	Limits

	// shared is the copy that all the briefs read, if they read one.
	shared *masked.Copy
}

// Dispatch runs the briefs and shows their results. It returns an error if any brief
// failed or is not finished.
func (d Dispatcher) Dispatch(ctx context.Context, request Request, show Show) error {
	r, err := d.plan(request)
	if err != nil {
		return err
	}
	r.shared, err = d.sharedCopy(ctx, r)
	if err != nil {
		return err
	}
	if r.shared != nil {
		defer r.shared.Remove()
	}
	waitCtx, cancel := d.withWaitLimit(ctx, r.Wait)
	defer cancel()

	results := make([]Result, len(r.Briefs))
	var workers errgroup.Group
	workers.SetLimit(r.Parallel)
	for i := range r.Briefs {
		workers.Go(func() error {
			result, err := d.runBrief(ctx, waitCtx, r, i)
			nothingToShow := len(r.Briefs) == 1 && result.ID == ""
			if err != nil && nothingToShow {
				return err
			}
			if err != nil {
				result.fail(err.Error())
			}
			result.Strategy = r.Via
			results[i] = result
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return d.deliver(ctx, results, show)
}

// withWaitLimit gives a context that ends when this call is to stop waiting for workers in panes.
func (d Dispatcher) withWaitLimit(ctx context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	if wait > 0 {
		return context.WithTimeout(ctx, wait)
	}
	if d.Caller.InAgent() {
		return context.WithTimeout(ctx, agentWait)
	}
	return context.WithCancel(ctx)
}

// runBrief runs the brief at an index. The result has an ID if a worker was started.
func (d Dispatcher) runBrief(ctx, waitCtx context.Context, r Request, index int) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, fmt.Errorf("brief %d was not started: %w", index+1, context.Cause(ctx))
	}
	// A worker that is no longer waited for is still at work, so it still counts against Parallel.
	wasQueued := index >= r.Parallel
	if wasQueued && r.Via == Channel && waitCtx.Err() != nil {
		return Result{}, fmt.Errorf("brief %d was not started, as others were still at work when the wait ended", index+1)
	}

	if len(r.Briefs) > 1 && r.Spawn.Handle != "" {
		r.Spawn.Handle += fmt.Sprintf("-%d", index+1)
	}
	r.Spawn.Args = slices.Clone(r.Spawn.Args)
	brief := r.Briefs[index]
	if r.Schema.Source != "" {
		brief += "\n\nYour result must be one JSON value, with nothing around it, that meets this schema:\n" + r.Schema.Source
	}

	switch r.Via {
	case Channel:
		return d.runInPane(ctx, waitCtx, r, brief)
	case Headless:
		return d.runOneShot(ctx, r, brief)
	case Subagent:
		return subagentResult(r.Worker, brief), nil
	}
	return inlineResult(r.Worker, brief), nil
}
