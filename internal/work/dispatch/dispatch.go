// Package dispatch hands a brief to a worker and brings back a checked result, whichever
// harness runs it. It owns the table dispatch, and checks no permissions: package app does.
//
// Start with Dispatch, here. plan.go chooses a strategy, and pane.go, oneshot.go and
// instruction.go carry the strategies out. A headless dispatch that may outlast its command is
// handed to a runner: background.go is the command's side of that, and runner.go the other.
package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/text"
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
	// maxBriefName is how many characters of a brief name it in its result, and in a commit's subject.
	maxBriefName = 72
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
	// Wait is how long this call waits for the worker, if that is less than Timeout.
	Wait time.Duration
}

// Request is one or more briefs for one kind of worker.
type Request struct {
	// Choice is how the caller named the Worker.
	Choice Choice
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
	// name is that of the brief which is being run.
	name BriefName
	// isStored is set in a runner, whose results are collected later.
	isStored bool
	// isCutShort is set if Timeout is only the time that the caller's shell tool allows.
	isCutShort bool
}

// Dispatch runs the briefs and shows their results. It returns an error if any brief
// failed or is not finished.
func (d Dispatcher) Dispatch(ctx context.Context, request Request, show Show) error {
	r, err := d.plan(request)
	if err != nil {
		return err
	}
	if d.runsInBackground(r) {
		return d.runInBackground(ctx, r, show)
	}
	waitCtx, cancel := d.withWaitLimit(ctx, r.Wait)
	defer cancel()
	if r.isCutShort { // The briefs that wait their turn have no time of their own.
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, r.Timeout, errCutShort)
		defer stop()
	}

	results := make([]Result, len(r.Briefs))
	err = d.eachBrief(ctx, r, func(r Request, index int) (err error) {
		results[index], err = d.resultOf(ctx, waitCtx, r, index)
		if r.hasNothingToShow(results[index], err) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.deliver(ctx, results, show)
}

// eachBrief calls run for each brief, r.Parallel at a time.
func (d Dispatcher) eachBrief(ctx context.Context, r Request, run func(r Request, index int) error) (err error) {
	r.shared, err = d.sharedCopy(ctx, r)
	if err != nil {
		return err
	}
	if r.shared != nil {
		defer r.shared.Remove()
	}
	var workers errgroup.Group
	workers.SetLimit(r.Parallel)
	for i := range r.Briefs {
		workers.Go(func() error { return run(r, i) })
	}
	return workers.Wait()
}

// withWaitLimit gives a context that ends when this call is to stop waiting for its workers.
func (d Dispatcher) withWaitLimit(ctx context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d.Caller.LimitWait(cmp.Or(wait, math.MaxInt64)))
}

// resultOf is runBrief with a result that stands alone, even after an error.
func (d Dispatcher) resultOf(ctx, waitCtx context.Context, r Request, index int) (Result, error) {
	r.name = r.nameBrief(index)
	result, err := d.runBrief(ctx, waitCtx, r, index)
	if err != nil {
		result.fail(err.Error())
	}
	result.Strategy = r.Via
	result.BriefName = r.name
	return result, err
}

func (r Request) nameBrief(index int) BriefName {
	return BriefName{Number: index + 1, Brief: text.Headline(r.Briefs[index], maxBriefName)}
}

// hasNothingToShow reports whether an error is all that a request has come to.
func (r Request) hasNothingToShow(result Result, err error) bool {
	return err != nil && len(r.Briefs) == 1 && result.ID == ""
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
