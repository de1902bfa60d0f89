package conductor

import (
	"slices"
	"sync"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/work/dispatch"
	"github.com/parley/parley/internal/work/role"
	"github.com/parley/parley/internal/work/task"
)

// A harness whose limit has no known end is left alone for a time that doubles between these.
const (
	minBackoff = 5 * time.Second
	maxBackoff = 15 * time.Minute
)

// rotation chooses each task's worker. The harnesses take turns, and one that is rate-limited is passed over.
type rotation struct {
	dispatcher dispatch.Dispatcher
	strategy   dispatch.Strategy
	findRole   func(name string) (role.Role, error)
	harnesses  []string
	next       int
	// checked has the workers that may take a task, by its harness and agent.
	checked map[[2]string][]dispatch.Worker

	limitsLock sync.Mutex
	limits     map[string]limit
}

// limit is a harness's rate limit.
type limit struct {
	until   time.Time
	backoff time.Duration
	// seenAt is when one of its workers was last seen to be limited.
	seenAt time.Time
}

func newRotation(d dispatch.Dispatcher, options Options) *rotation {
	r := &rotation{
		dispatcher: d,
		strategy:   dispatch.Channel,
		findRole:   options.FindRole,
		checked:    map[[2]string][]dispatch.Worker{},
		limits:     map[string]limit{},
	}
	if options.Headless {
		r.strategy = dispatch.Headless
	}
	for _, name := range options.Harnesses {
		r.harnesses = append(r.harnesses, harness.ShortName(name))
	}
	if len(r.harnesses) == 0 {
		r.harnesses = r.defaultHarness()
	}
	return r
}

// defaultHarness is the caller's own, or else the first that is installed. It is a list of one or none.
func (r *rotation) defaultHarness() []string {
	names := []string{r.dispatcher.Caller.Host.Name}
	for _, h := range harness.Builtin() {
		names = append(names, h.Name)
	}
	for _, name := range names {
		if _, err := r.dispatcher.CheckWriter(dispatch.Worker{Harness: name}, r.strategy); err == nil {
			return []string{name}
		}
	}
	return nil
}

// candidates gives the workers that may take a task: the one that it names, or one for each harness.
func (r *rotation) candidates(t task.Task) ([]dispatch.Worker, error) {
	choice := [2]string{t.Harness, t.Agent}
	if workers, isChecked := r.checked[choice]; isChecked {
		return workers, nil
	}
	named := dispatch.Worker{Harness: t.Harness}
	if t.Agent != "" {
		var err error
		named.Role, err = r.findRole(t.Agent)
		if err != nil {
			return nil, err
		}
	}
	harnesses := r.harnesses
	if named.Harness != "" || named.Role.Harness != "" {
		harnesses = []string{named.Harness}
	}
	if len(harnesses) == 0 {
		return nil, fault.New(fault.Unconfirmed, "no agent CLI is installed").WithHint("install one, or give --harness NAME")
	}
	var workers []dispatch.Worker
	for _, name := range harnesses {
		worker, err := r.dispatcher.CheckWriter(dispatch.Worker{Role: named.Role, Harness: name}, r.strategy)
		if err != nil {
			return nil, err
		}
		workers = append(workers, worker)
	}
	r.checked[choice] = workers
	return workers, nil
}

// choose gives a task's next worker. A task stays with its last harness while that is free. If
// all are limited, isFree is false.
func (r *rotation) choose(t task.Task) (worker dispatch.Worker, isFree bool, err error) {
	workers, err := r.candidates(t)
	if err != nil {
		return dispatch.Worker{}, false, err
	}
	first := slices.IndexFunc(workers, func(w dispatch.Worker) bool { return w.Harness == t.LastHarness })
	takesTurn := first < 0 && len(workers) > 1
	if first < 0 {
		first = r.next
	}
	for i := first; i < first+len(workers); i++ {
		worker := workers[i%len(workers)]
		if r.isLimited(worker.Harness) {
			continue
		}
		if takesTurn {
			r.next = i + 1
		}
		return worker, true, nil
	}
	return dispatch.Worker{}, false, nil
}

func (r *rotation) isLimited(name string) bool {
	r.limitsLock.Lock()
	defer r.limitsLock.Unlock()
	l := r.limits[name]
	return time.Now().Before(l.until) || time.Since(l.seenAt) < minBackoff
}

// keepLimited is for a harness that has a worker which is limited now.
func (r *rotation) keepLimited(name string) {
	r.limitsLock.Lock()
	defer r.limitsLock.Unlock()
	l := r.limits[name]
	l.seenAt = time.Now()
	r.limits[name] = l
}

// backOff leaves a harness alone until its limit resets, and gives that time. resetsAt may be zero.
func (r *rotation) backOff(name string, resetsAt time.Time) time.Time {
	r.limitsLock.Lock()
	defer r.limitsLock.Unlock()
	l := r.limits[name]
	if isNewLimit := time.Now().After(l.until); isNewLimit {
		l.backoff = min(max(2*l.backoff, minBackoff), maxBackoff)
		l.until = time.Now().Add(l.backoff)
	}
	if resetsAt.After(time.Now()) {
		l.until = resetsAt
	}
	r.limits[name] = l
	return l.until
}

// clearLimit is for a harness that has just finished some work.
func (r *rotation) clearLimit(name string) {
	r.limitsLock.Lock()
	defer r.limitsLock.Unlock()
	if time.Now().After(r.limits[name].until) {
		delete(r.limits, name)
	}
}
