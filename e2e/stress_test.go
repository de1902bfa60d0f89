package e2e

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/parley/parley/internal/rig"
)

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

// remember keeps the id of a thing that a command has confirmed.
func (s *stress) remember(thing, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ids[thing] = id
}

// anyKnown picks one of the confirmed things, or gives "" if there is none yet.
func (s *stress) anyKnown() (thing, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for thing, id := range s.ids {
		return thing, id
	}
	return "", ""
}

// run kills the command after a while, if it is still running then.
func (s *stress) run(b *rig.Box, after time.Duration, args ...string) (rig.JSON, answer) {
	ctx, cancel := context.WithTimeout(context.Background(), after)
	defer cancel()
	r := b.TryUntil(ctx, append([]string{"parley", "--format=json"}, args...)...)
	switch r.Code {
	case 0:
		return rig.ParseJSON(r.Stdout), yes
	case 4, 7: // a conflict, or a wait that timed out
		return rig.JSON{}, no
	case -1:
		if r.Stderr == "" { // It was killed, and did not merely fail to start in time.
			s.kills.Add(1)
		}
	default:
		s.T.Errorf("%v: %s", args, r)
	}
	return rig.JSON{}, unknown
}

// stressClient runs one command after another.
type stressClient struct {
	*stress
	random *rand.Rand
	usual  time.Duration // a moving average of how long a command takes
}

// attempt gives half of the commands time to finish, and the rest a random share of
// the usual time.
func (c *stressClient) attempt(b *rig.Box, args ...string) (rig.JSON, answer) {
	if c.random.IntN(2) == 0 {
		return c.run(b, time.Duration(c.random.Int64N(int64(c.usual))), args...)
	}
	start := time.Now()
	output, result := c.run(b, time.Minute, args...)
	c.usual = (3*c.usual + time.Since(start)) / 4
	return output, result
}

// work runs random commands until all the clients together have had this many killed.
func (c *stressClient) work(name string, kills int64) {
	for i := 0; c.kills.Load() < kills && !c.T.Failed(); i++ {
		thing := fmt.Sprintf("%s-%d", name, i)
		switch c.random.IntN(7) {
		case 0, 1:
			c.create(thing, c.sendMail)
		case 2:
			c.create(thing, c.appendEvent)
		case 3:
			c.create(thing, c.issueDecision)
		case 4:
			c.awaitAndAck()
		default:
			c.useAny()
		}
	}
}

func (c *stressClient) create(thing string, command func(thing string) (id string, result answer)) {
	call := time.Now()
	id, result := command(thing)
	c.record(operation{thing: thing, kind: opMake}, call, result)
	if id != "" {
		c.remember(thing, id)
	}
}

// sendMail repeats half of the sends that were killed, under the same key.
func (c *stressClient) sendMail(thing string) (id string, result answer) {
	send := []string{"mail", "send", "--to", "w", "--key", thing, "--body", thing}
	sent, result := c.attempt(c.As("sender"), send...)
	if result == unknown && c.random.IntN(2) == 0 {
		sent, result = c.attempt(c.As("sender"), send...)
	}
	return sent.Text("id"), result
}

// appendEvent gives no id, because an event cannot be used up.
func (c *stressClient) appendEvent(thing string) (id string, result answer) {
	_, result = c.attempt(c.As("w"), "event", "append", "--type", "heartbeat", "--task", thing)
	return "", result
}

func (c *stressClient) issueDecision(thing string) (id string, result answer) {
	issued, result := c.attempt(c.Person(), "decision", "issue", "--to", "w", "--action", "a", "--target", thing, "--words", "Go.")
	return issued.Text("id"), result
}

func (c *stressClient) awaitAndAck() {
	call := time.Now()
	message, result := c.attempt(c.As("w"), "mail", "await", "--timeout", "5ms", "--from", "sender")
	if result != yes {
		return
	}
	thing := message.Text("body")
	c.record(operation{thing: thing, kind: opSee}, call, there)
	c.use(thing, "mail", "ack", message.Text("id"))
}

func (c *stressClient) useAny() {
	thing, id := c.anyKnown()
	switch {
	case strings.HasPrefix(id, "d"):
		c.use(thing, "decision", "use", id, "--action", "a", "--target", thing)
	case strings.HasPrefix(id, "m"):
		c.use(thing, "mail", "ack", id)
	}
}

func (c *stressClient) use(thing string, args ...string) {
	call := time.Now()
	_, result := c.attempt(c.As("w"), args...)
	c.record(operation{thing: thing, kind: opUse}, call, result)
}

// stored reads every thing back.
func (s *stress) stored() map[string]phase {
	var events []rig.JSON
	for line := range strings.Lines(s.Run("parley", "event", "list", "--after", "0", "--type", "heartbeat", "--format=json")) {
		events = append(events, rig.ParseJSON(line))
	}
	messages := s.As("w").Parley("mail", "inbox", "--limit", "1000000").List("messages")
	decisions := s.Parley("decision", "list", "--limit", "1000000").List("decisions")

	phases := map[string]phase{}
	s.readPhases(phases, events, "task", func(rig.JSON) bool { return false })
	s.readPhases(phases, messages, "body", func(row rig.JSON) bool { return row.Text("unread") == "false" })
	s.readPhases(phases, decisions, "target", func(row rig.JSON) bool { return row.Text("state") == "spent" })
	return phases
}

// readPhases adds the things that a field of the rows names to phases. It checks that none
// is doubled, and that each client's confirmed things are in order.
func (s *stress) readPhases(phases map[string]phase, rows []rig.JSON, field string, isUsedUp func(rig.JSON) bool) {
	latest := map[string]int{}
	for _, row := range rows {
		thing := row.Text(field)
		client, number, _ := strings.Cut(thing, "-")
		serial, err := strconv.Atoi(number)
		isNotice := err != nil || row.Text("subject") != ""
		if isNotice {
			continue
		}
		if phases[thing] != absent {
			s.T.Errorf("%s is doubled", thing)
		}
		if s.ids[thing] != "" {
			if serial < latest[client] {
				s.T.Errorf("%s comes after %d", thing, latest[client])
			}
			latest[client] = serial
		}
		phases[thing] = there
		if isUsedUp(row) {
			phases[thing] = usedUp
		}
	}
}

func TestStress(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--handle", "w")
		b.Parley("unit", "register", "--handle", "sender")
		s := &stress{Box: b, ids: map[string]string{}}
		var clients sync.WaitGroup
		for i := range 6 {
			client := &stressClient{stress: s, random: rand.New(rand.NewPCG(seed(), uint64(i))), usual: 20 * time.Millisecond}
			clients.Go(func() { client.work(fmt.Sprint("p", i), int64(scale(200, 10000))) })
		}
		clients.Wait()

		call := time.Now()
		phases := s.stored()
		if len(phases) == 0 {
			t.Fatal("nothing was stored, so there is nothing to check")
		}
		done := len(s.history)
		for _, entry := range s.history[:done] {
			if op := entry.Input.(operation); op.kind == opMake {
				s.record(operation{thing: op.thing, kind: opSee}, call, phases[op.thing])
			}
		}
		if !porcupine.CheckOperations(things.ToModel(), s.history) {
			t.Errorf("the history is not linearizable (PARLEY_SEED=%d)", seed())
		}
		t.Logf("%d operations on %d things, with %d kills", done, len(phases), s.kills.Load())
		b.Parley("hub", "check")
	})
}
