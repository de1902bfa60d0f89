package e2e

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/parley/parley/internal/rig"
)

// An operation is on one thing: a message, known by its body; an event, by its task;
// or a decision, by its target. A thing is absent, then there, then used up.
type (
	operation struct{ thing, verb string }
	answer    string
	phase     int
)

const (
	absent phase = iota
	there
	usedUp
)

// The answers that are not a phase: the process was killed, and may or may not have acted.
const unknown, yes, no answer = "unknown", "yes", "no"

var things = porcupine.NondeterministicModel{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		by := map[string][]porcupine.Operation{}
		for _, op := range history {
			by[op.Input.(operation).thing] = append(by[op.Input.(operation).thing], op)
		}
		return slices.Collect(maps.Values(by))
	},
	Init: func() []any { return []any{absent} },
	Step: func(state, input, output any) []any {
		was, verb := state.(phase), input.(operation).verb
		now := map[string]map[phase]phase{"make": {absent: there, there: there, usedUp: usedUp}, "use": {there: usedUp, usedUp: usedUp}}[verb][was]
		switch {
		case output == unknown:
			return []any{was, now}
		case verb == "see" && output == was:
			return []any{was}
		case verb == "make", verb == "use" && (output == yes && was == there || output == no && was == usedUp):
			return []any{now}
		}
		return nil
	},
}

// stress is many processes at one hub, some of which are killed at random moments.
type stress struct {
	*rig.Box
	kills atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
	ids     map[string]string // of the things that are known to be there
}

func (s *stress) record(op operation, call time.Time, output any) {
	end := time.Now().UnixNano()
	if output == unknown {
		end = math.MaxInt64
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = append(s.history, porcupine.Operation{Input: op, Call: call.UnixNano(), Output: output, Return: end})
}

// run kills the command after a while, if it is still running then.
func (s *stress) run(b *rig.Box, after time.Duration, args ...string) (rig.JSON, answer) {
	ctx, cancel := context.WithTimeout(context.Background(), after)
	defer cancel()
	r := b.TryUntil(ctx, append([]string{"parley", "--format=json"}, args...)...)
	switch {
	case r.Code == -1 && r.Stderr == "":
		s.kills.Add(1)
	case r.Code == 0:
		return rig.ParseJSON(r.Stdout), yes
	case r.Code == 4 || r.Code == 7:
		return rig.JSON{}, no
	case r.Code != -1:
		s.T.Errorf("%v: %s", args, r)
	}
	return rig.JSON{}, unknown
}

func (s *stress) work(random *rand.Rand, name string, kills int64) {
	w, usual := s.As("w"), 20*time.Millisecond
	// Half are given time to finish, and the rest a random share of what that takes.
	attempt := func(b *rig.Box, args ...string) (rig.JSON, answer) {
		if random.IntN(2) == 0 {
			return s.run(b, time.Duration(random.Int64N(int64(usual))), args...)
		}
		defer func(start time.Time) { usual = (3*usual + time.Since(start)) / 4 }(time.Now())
		return s.run(b, time.Minute, args...)
	}
	for i := 0; s.kills.Load() < kills && !s.T.Failed(); i++ {
		thing, call := fmt.Sprintf("%s-%d", name, i), time.Now()
		var made rig.JSON
		var result answer
		switch random.IntN(7) {
		case 0, 1:
			send := []string{"mail", "send", "--to", "w", "--key", thing, "--body", thing}
			if made, result = attempt(s.As("sender"), send...); result == unknown && random.IntN(2) == 0 {
				made, result = attempt(s.As("sender"), send...)
			}
		case 2:
			_, result = attempt(w, "event", "append", "--type", "heartbeat", "--task", thing)
		case 3:
			made, result = attempt(s.Person(), "decision", "issue", "--to", "w", "--action", "a", "--target", thing, "--words", "Go.")
		case 4:
			if got, result := attempt(w, "mail", "await", "--timeout", "5ms", "--from", "sender"); result == yes {
				s.record(operation{got.Text("body"), "see"}, call, there)
				call = time.Now()
				_, result = attempt(w, "mail", "ack", got.Text("id"))
				s.record(operation{got.Text("body"), "use"}, call, result)
			}
			continue
		default:
			s.useAny(w, attempt)
			continue
		}
		if s.record(operation{thing, "make"}, call, result); made.Text("id") != "" {
			s.mu.Lock()
			s.ids[thing] = made.Text("id")
			s.mu.Unlock()
		}
	}
}

func (s *stress) useAny(w *rig.Box, attempt func(*rig.Box, ...string) (rig.JSON, answer)) {
	var thing, id string
	s.mu.Lock()
	for thing, id = range s.ids {
		break
	}
	s.mu.Unlock()
	if id == "" {
		return
	}
	args, call := []string{"mail", "ack", id}, time.Now()
	if id[0] == 'd' {
		args = []string{"decision", "use", id, "--action", "a", "--target", thing}
	}
	_, result := attempt(w, args...)
	s.record(operation{thing, "use"}, call, result)
}

// stored reads every thing back, and checks that none is doubled or out of order.
func (s *stress) stored() map[string]phase {
	phases := map[string]phase{}
	read := func(rows []rig.JSON, thingAt, used string) {
		last := map[string]int{}
		for _, row := range rows {
			thing := row.Text(thingAt)
			var worker string
			var i int
			if _, err := fmt.Sscanf(strings.Replace(thing, "-", " ", 1), "%s %d", &worker, &i); err != nil || row.Text("subject") != "" {
				continue
			}
			if phases[thing] != absent || s.ids[thing] != "" && i < last[worker] {
				s.T.Errorf("%s is doubled, or comes after %d", thing, last[worker])
			}
			if phases[thing] = there; s.ids[thing] != "" {
				last[worker] = i
			}
			if path, value, _ := strings.Cut(used, "="); value != "" && row.Text(path) == value {
				phases[thing] = usedUp
			}
		}
	}
	var events []rig.JSON
	for line := range strings.Lines(s.Run("parley", "event", "list", "--after", "0", "--type", "heartbeat", "--format=json")) {
		events = append(events, rig.ParseJSON(line))
	}
	read(events, "task", "")
	read(s.As("w").Parley("mail", "inbox", "--limit", "1000000").List("messages"), "body", "unread=false")
	read(s.Parley("decision", "list", "--limit", "1000000").List("decisions"), "target", "state=spent")
	return phases
}

func TestStress(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--handle", "w")
		b.Parley("unit", "register", "--handle", "sender")
		s := &stress{Box: b, ids: map[string]string{}}
		atOnce(6, func(i int) rig.Result {
			s.work(rand.New(rand.NewPCG(seed(), uint64(i))), fmt.Sprint("p", i), int64(scale(200, 10000)))
			return rig.Result{}
		})
		call, phases, done := time.Now(), s.stored(), len(s.history)
		for _, op := range s.history[:done] {
			if op := op.Input.(operation); op.verb == "make" {
				s.record(operation{op.thing, "see"}, call, phases[op.thing])
			}
		}
		if len(phases) == 0 {
			t.Fatal("nothing was stored, so there is nothing to check")
		}
		if !porcupine.CheckOperations(things.ToModel(), s.history) {
			t.Errorf("the history is not linearizable (PARLEY_SEED=%d)", seed())
		}
		t.Logf("%d operations on %d things, with %d kills", done, len(phases), s.kills.Load())
		b.Parley("hub", "check")
	})
}

func TestTheStressModelCatchesALossAndADoubleUse(t *testing.T) {
	step := func(at int64, verb string, output any) porcupine.Operation {
		return porcupine.Operation{Input: operation{"x", verb}, Call: 2 * at, Return: 2*at + 1, Output: output}
	}
	for _, history := range [][]porcupine.Operation{
		{step(0, "make", yes), step(1, "see", absent)},
		{step(0, "make", yes), step(1, "use", yes), step(2, "use", yes)},
		{step(0, "make", yes), step(1, "use", yes), step(2, "see", there)},
	} {
		if porcupine.CheckOperations(things.ToModel(), history) {
			t.Errorf("it allows %v", history)
		}
	}
}
