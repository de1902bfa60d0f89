package conductor

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/work/task"
)

// jobKind says what a job does.
type jobKind int

const (
	// starting starts a task's worker. For a headless one it lasts until the call has ended.
	starting jobKind = iota
	// landing checks and lands a batch. There is one at a time.
	landing
	// tending is any other step for one task, such as closing its worker.
	tending
)

// job is a step that takes too long for the loop. It records its own outcome in the hub.
type job struct {
	kind  jobKind
	tasks []task.Key
	run   func(ctx context.Context) error
	// then, if set, is called in the loop once the job has ended.
	then func()

	cancel context.CancelFunc
	err    error
}

// jobs are those that are running. A job is forgotten only between rounds, so a round never acts
// on what it read before a job's outcome was stored.
type jobs struct {
	running []*job
	ended   chan *job
}

func newJobs() *jobs { return &jobs{ended: make(chan *job)} }

func (js *jobs) start(ctx context.Context, j *job) {
	ctx, j.cancel = context.WithCancel(ctx)
	js.running = append(js.running, j)
	go func() {
		err := j.run(ctx)
		if ctx.Err() == nil { // Whoever cancelled it knows why.
			j.err = err
		}
		j.cancel()
		js.ended <- j
	}()
}

// forget takes a job from ended, and gives its error.
func (js *jobs) forget(ended *job) error {
	js.running = slices.DeleteFunc(js.running, func(j *job) bool { return j == ended })
	if ended.then != nil {
		ended.then()
	}
	return ended.err
}

// stop cancels every job, and waits for them all.
func (js *jobs) stop() {
	for _, j := range js.running {
		j.cancel()
	}
	for range js.running {
		<-js.ended
	}
	js.running = nil
}

// find gives the running job of a kind that has a task, or nil.
func (js *jobs) find(kind jobKind, key task.Key) *job {
	for _, j := range js.running {
		if j.kind == kind && slices.Contains(j.tasks, key) {
			return j
		}
	}
	return nil
}

func (js *jobs) tasks() []task.Key {
	var keys []task.Key
	for _, j := range js.running {
		keys = append(keys, j.tasks...)
	}
	return keys
}

// isBusy reports whether a task has a job of its own.
func (js *jobs) isBusy(key task.Key) bool {
	return js.find(starting, key) != nil || js.find(tending, key) != nil
}

func (js *jobs) isLanding(key task.Key) bool { return js.find(landing, key) != nil }

func (js *jobs) count(kind jobKind) int {
	count := 0
	for _, j := range js.running {
		if j.kind == kind {
			count++
		}
	}
	return count
}
