package wake

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// fakeClock moves only when something sleeps on it.
type fakeClock struct{ time time.Time }

func (c *fakeClock) now() time.Time { return c.time }

func (c *fakeClock) sleep(ctx context.Context, d time.Duration) bool {
	c.time = c.time.Add(d)
	return ctx.Err() == nil
}

// fakeRoute records the lines that it is given.
type fakeRoute struct {
	// stop, if set, is why it takes none.
	stop result
	err  error
	// onLine is what the harness does with a line, such as run its prompt hook.
	onLine  func(line string)
	inInput string
	lines   []string
}

func (f *fakeRoute) probe(context.Context) (result, error) { return f.stop, f.err }

func (f *fakeRoute) staged() string { return f.inInput }

func (f *fakeRoute) send(_ context.Context, a attempt, isTaken func() bool) (result, error) {
	if f.stop.stops() || f.err != nil {
		return f.stop, f.err
	}
	f.lines = append(f.lines, a.line())
	if f.onLine != nil {
		f.onLine(a.line())
	}
	if isTaken() {
		return taken, nil
	}
	return noProof, nil
}

// scene is a real hub with a parent and its idle child, which is reached by a fakeRoute.
type scene struct {
	*testing.T
	service    *Service
	route      *fakeRoute
	clock      *fakeClock
	parent     unit.Unit
	child      unit.Unit
	supervised int
}

func newScene(t *testing.T, h *hub.Hub) *scene {
	s := &scene{T: t, route: &fakeRoute{}, clock: &fakeClock{time: time.Now()}}
	s.service = New(Options{Hub: h, Supervise: func() { s.supervised++ }})
	s.service.clock = s.clock
	s.service.chooseRoute = func(_ context.Context, t *target, _ attempt) (route, result) { return s.route, t.requireIdle(view{}) }
	s.write(func(tx *hub.Tx) error {
		s.parent = unit.Unit{Kind: unit.Script}
		if err := lifecycle.Enrol(tx, &s.parent, "lead", unit.Registered); err != nil {
			return err
		}
		s.child = unit.Unit{
			Kind: unit.Session, Parent: s.parent.ID, Harness: "gemini", Session: "s", Hooked: true, IntroSent: true,
			Process: proc.Of(os.Getpid()), Pane: mux.Pane{Mux: "none", ID: "%1"},
		}
		return lifecycle.Enrol(tx, &s.child, "w", unit.SessionOpened)
	})
	return s
}

func (s *scene) write(change func(*hub.Tx) error) {
	s.Helper()
	rig.Must(s.T, s.service.Hub.Write(s.Context(), change))
}

func (s *scene) reload() unit.Unit {
	u, err := s.service.load(s.Context(), s.child.ID)
	rig.Must(s.T, err)
	return u
}

func (s *scene) apply(in unit.Input) {
	s.write(func(tx *hub.Tx) error {
		_, err := lifecycle.ApplyTo(tx, s.child.ID, in)
		return err
	})
}

// promptHook confirms a line, as the child's own hook would.
func (s *scene) promptHook(line string) {
	s.write(func(tx *hub.Tx) error {
		_, err := Receive(tx, &unit.Unit{ID: s.child.ID}, line)
		return err
	})
}

func (s *scene) store() mail.Sent {
	var sent mail.Sent
	to := []unit.Unit{s.reload()}
	s.write(func(tx *hub.Tx) (err error) {
		sent, err = mail.Store(tx, mail.Sender{From: s.parent}, to, mail.Draft{Body: "the body"})
		return err
	})
	return sent
}

func (s *scene) send() Outcome { return s.service.Announce(s.Context(), s.store()).Deliveries[0] }

// notices are the parent's unread messages.
func (s *scene) notices() []mail.Message {
	var news mail.News
	s.write(func(tx *hub.Tx) (err error) {
		news, err = mail.NewsFor(tx, s.parent.ID, s.parent, 100)
		return err
	})
	return news.Messages
}

func (s *scene) wantStatus(got Outcome, want Status) {
	s.Helper()
	if got.Status != want || got.Woken != (want == Taken) {
		s.Fatalf("want %s, got %+v", want, got)
	}
}
