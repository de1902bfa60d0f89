package supervisor

import (
	"maps"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// jobKey names a job. A unit has at most one job of each task running.
type jobKey struct {
	unit unit.ID
	task string
	// since tells one occasion for the task from the next. A rest is for one occasion only.
	since hub.Time
}

// slot is the key without its occasion.
func (k jobKey) slot() jobKey { return jobKey{unit: k.unit, task: k.task} }

// jobResult is what came of a job.
type jobResult struct {
	key     jobKey
	outcome wake.Outcome
	err     error
	// rest is how long to wait before doing the same job again.
	rest time.Duration
}

// jobs runs each job in a goroutine of its own, so that a unit which is slow to answer
// holds up no other. Its methods are for one goroutine.
type jobs struct {
	results      chan jobResult
	running      map[jobKey]bool
	restingUntil map[jobKey]time.Time
}

func newJobs() *jobs {
	return &jobs{results: make(chan jobResult), running: map[jobKey]bool{}, restingUntil: map[jobKey]time.Time{}}
}

func (j *jobs) canStart(key jobKey) bool {
	return !j.running[key.slot()] && !time.Now().Before(j.restingUntil[key])
}

// start runs a job, unless it is running or resting.
func (j *jobs) start(key jobKey, job func() jobResult) {
	if !j.canStart(key) {
		return
	}
	j.running[key.slot()] = true
	go func() {
		result := job()
		result.key = key
		j.results <- result
	}()
}

// finish is for each result that is taken from the channel.
func (j *jobs) finish(result jobResult) {
	now := time.Now()
	delete(j.running, result.key.slot())
	maps.DeleteFunc(j.restingUntil, func(_ jobKey, until time.Time) bool { return until.Before(now) })
	j.restingUntil[result.key] = now.Add(result.rest)
}

// wait returns the results of the jobs that are running, once all have ended.
func (j *jobs) wait() []jobResult {
	var results []jobResult
	for !j.isIdle() {
		result := <-j.results
		j.finish(result)
		results = append(results, result)
	}
	return results
}

func (j *jobs) isIdle() bool { return len(j.running) == 0 }
