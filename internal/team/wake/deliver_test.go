package wake

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

func eachScene(t *testing.T, test func(*scene)) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) { test(newScene(t, h)) })
}

func TestHowAWakeUpGoes(t *testing.T) {
	draft := result{status: Deferred, reason: "a draft", fix: "send it, UNIT"}
	seesAnotherID := func(s *scene) { s.route.onLine = func(string) { s.promptHook(Prefix + " (id aaaaaaaaaa)") } }
	for name, c := range map[string]struct {
		arrange func(*scene)
		want    Status
		// lines is how many were sent, and staysDue whether it will be tried again.
		lines    int
		staysDue bool
		warning  string
	}{
		"confirmed":          {func(s *scene) { s.route.onLine = s.promptHook }, Taken, 1, true, ""},
		"not confirmed":      {func(*scene) {}, Failed, 1, false, "nothing confirmed"},
		"another id is seen": {seesAnotherID, Failed, 1, false, "nothing"},
		"a draft":            {func(s *scene) { s.route.stop = draft }, Deferred, 0, true, "a draft; send it, w"},
		"the route fails":    {func(s *scene) { s.route.err = errors.New("tmux broke") }, Deferred, 0, true, "tmux broke"},
		"busy":               {func(s *scene) { s.apply(unit.Input{Trigger: unit.TurnBegan}) }, Queued, 0, true, ""},
		"at a dialog":        {func(s *scene) { s.apply(unit.Input{Trigger: unit.DialogOpened}) }, Deferred, 0, true, "at a dialog"},
		"exited":             {func(s *scene) { s.apply(unit.Input{Trigger: unit.Closed}) }, Skipped, 0, false, "w has exited"},
	} {
		t.Run(name, func(t *testing.T) {
			eachScene(t, func(s *scene) {
				c.arrange(s)
				got := s.send()
				s.wantStatus(got, c.want)
				if len(s.route.lines) != c.lines || (s.reload().WakeAt != 0) != c.staysDue {
					s.Errorf("%d lines were sent, and it is due at %d", len(s.route.lines), s.reload().WakeAt)
				}
				if !strings.Contains(got.Warning, c.warning) || (got.Warning == "") != (c.warning == "") {
					s.Errorf("the warning is %q", got.Warning)
				}
				if strings.Contains(strings.Join(s.route.lines, ""), "the body") {
					s.Error("the line carried the message")
				}
			})
		})
	}
}

func TestALineThatVanishesIsTypedOnceMore(t *testing.T) {
	eachScene(t, func(s *scene) {
		s.route.stop = lineVanished
		s.wantStatus(s.send(), Failed)
		if s.reload().WakeAt == 0 || s.supervised == 0 {
			s.Fatal("there will be no second try")
		}
		s.wantStatus(s.service.WakeDue(s.Context(), s.reload()), Failed)
		if s.reload().WakeAt != 0 {
			s.Fatal("there will be a third try")
		}
	})
}

func TestALineLeftInTheInputBoxIsTheOneSubmitted(t *testing.T) {
	eachScene(t, func(s *scene) {
		s.wantStatus(s.send(), Failed)
		s.route.inInput = s.route.lines[0]
		s.route.onLine = s.promptHook
		s.wantStatus(s.send(), Taken)
		if s.route.lines[1] != s.route.lines[0] {
			s.Fatalf("the lines are %q", s.route.lines)
		}
	})
}

func TestAFirstPromptLeftInTheInputBoxIsSubmittedBeforeTheMail(t *testing.T) {
	eachScene(t, func(s *scene) {
		launch := attempt{unit: s.child.ID, kind: forLaunch, token: newToken(), words: "Carry out your brief."}
		s.write(func(tx *hub.Tx) error { return launch.insert(tx, tx.Now) })
		s.route.inInput = launch.line()
		s.route.onLine = s.promptHook
		s.wantStatus(s.send(), Deferred)
		if len(s.route.lines) != 1 || s.route.lines[0] != launch.line() {
			s.Fatalf("the lines are %q", s.route.lines)
		}
		s.route.inInput = ""
		s.wantStatus(s.send(), Taken)
	})
}

func TestOnlyOneProcessWritesToAUnit(t *testing.T) {
	eachScene(t, func(s *scene) {
		began := s.clock.now()
		var second Outcome
		s.route.onLine = func(string) {
			s.route.onLine = nil
			s.service.clock = hastyClock{s.clock}
			second = s.send()
		}
		s.send()
		s.wantStatus(second, Deferred)
		rig.Contains(s.T, second.Reason, "another process is writing to it")
		if waited := s.clock.now().Sub(began); waited < leaseWait || len(s.route.lines) != 1 {
			s.Fatalf("it waited %v, and %d lines were sent", waited, len(s.route.lines))
		}
	})
}

// hastyClock makes each sleep a thousand times as long, so that a long wait takes few tries.
type hastyClock struct{ *fakeClock }

func (c hastyClock) sleep(ctx context.Context, d time.Duration) bool {
	return c.fakeClock.sleep(ctx, 1000*d)
}

func TestTheBudgetEndsALoopAndTellsTheOwnerOnce(t *testing.T) {
	eachScene(t, func(s *scene) {
		var owner unit.Unit
		s.write(func(tx *hub.Tx) (err error) {
			owner, err = lifecycle.RegisterOwner(tx, "me")
			return err
		})
		s.route.onLine = s.promptHook
		for range maxWakeUps {
			s.wantStatus(s.send(), Taken)
		}
		s.wantStatus(s.send(), Deferred)
		s.wantStatus(s.send(), Deferred)
		s.parent = owner
		if told := s.notices(); len(told) != 1 || told[0].Notice != mail.Flooded {
			s.Fatalf("the owner has %+v", told)
		}
	})
}

func TestAnObstacleIsReportedOnceAndThenWithdrawn(t *testing.T) {
	eachScene(t, func(s *scene) {
		passTimeAndReport := func() int {
			s.write(func(tx *hub.Tx) error { return tx.Exec(`UPDATE obstacle SET since = since - 20000`) })
			s.write(ReportObstacles)
			return len(s.notices())
		}
		meet := func(draft string) {
			s.route.stop = result{status: Deferred, reason: "a draft", fix: "send it", blockingText: draft}
			s.wantStatus(s.send(), Deferred)
		}
		for _, step := range []struct {
			draft   string
			notices int
		}{{"h", 0}, {"he", 0}, {"he", 1}, {"he", 1}, {"hel", 1}} {
			meet(step.draft)
			if got := passTimeAndReport(); got != step.notices {
				s.Fatalf("with the draft %q, the parent has %d notices", step.draft, got)
			}
		}
		s.hook(harness.Call{Moment: harness.Prompt})
		s.hook(harness.Call{Moment: harness.Stop})
		if left := s.notices(); len(left) != 0 {
			s.Fatalf("the mail got through, and the parent still has %+v", left)
		}
	})
}

// hook resolves the last offer and makes the next, as a hook does. It gives the backlog.
func (s *scene) hook(call harness.Call) Backlog {
	var backlog Backlog
	s.write(func(tx *hub.Tx) error {
		u, err := unit.Load(tx, s.child.ID)
		if err != nil {
			return err
		}
		if err := ResolveOffer(tx, &u, call); err != nil {
			return err
		}
		backlog, err = LoadBacklog(tx, u, "")
		if err != nil {
			return err
		}
		if err := backlog.Offer(tx, &u, call, Received{}); err != nil {
			return err
		}
		return unit.Save(tx, &u)
	})
	return backlog
}

func TestMailIsShownAgainUnlessTheModelHadIt(t *testing.T) {
	prompt := harness.Call{Moment: harness.Prompt, Turn: "1"}
	for name, c := range map[string]struct {
		first, next harness.Call
		shownAgain  bool
	}{
		"the turn ends":          {prompt, harness.Call{Moment: harness.Stop, Turn: "1"}, false},
		"a tool runs":            {prompt, harness.Call{Moment: harness.Tool, Turn: "1"}, false},
		"the prompt is rejected": {prompt, harness.Call{Moment: harness.Prompt, Turn: "2"}, true},
		"the turn is cut short":  {prompt, harness.Call{Moment: harness.Idle}, true},
		"another turn ends":      {prompt, harness.Call{Moment: harness.Stop, Turn: "2"}, true},
		"a tool's result stays":  {harness.Call{Moment: harness.Tool}, harness.Call{Moment: harness.Prompt}, false},
	} {
		t.Run(name, func(t *testing.T) {
			eachScene(t, func(s *scene) {
				s.store()
				if first := s.hook(c.first); !first.isWorthATurn() {
					s.Fatal("the first hook showed nothing")
				}
				if got := s.hook(c.next).isWorthATurn(); got != c.shownAgain {
					s.Fatalf("shown again: %v", got)
				}
			})
		})
	}
}

func TestOrdersWaitForABusyUnitInTurn(t *testing.T) {
	eachScene(t, func(s *scene) {
		s.apply(unit.Input{Trigger: unit.TurnBegan})
		for _, words := range []string{"first", "second", strings.Repeat("x", MaxNudge)} {
			got, err := s.service.Nudge(s.Context(), s.reload(), s.parent.Author(), words)
			rig.Must(s.T, err)
			s.wantStatus(got, Queued)
		}
		if _, err := s.service.Nudge(s.Context(), s.reload(), s.parent.Author(), strings.Repeat("y", 200)); !fault.Is(err, fault.Unconfirmed) {
			s.Fatalf("one order too many gave %v", err)
		}
		orders := s.hook(harness.Call{Moment: harness.Tool}).Orders
		if len(orders) != 3 || orders[0] != (Order{From: "lead", Words: "first"}) || orders[1].Words != "second" {
			s.Fatalf("the orders are %.200v", orders)
		}
		if again := s.hook(harness.Call{Moment: harness.Idle}).Orders; len(again) != 0 || len(s.notices()) != 3 {
			s.Fatalf("after a turn that was cut short, %d orders are repeated, and %d are reported", len(again), len(s.notices()))
		}
	})
}

func TestOnlyAnOrderThatArrivesMakesAChildOweAReport(t *testing.T) {
	eachScene(t, func(s *scene) {
		s.write(func(tx *hub.Tx) error {
			_, err := unit.Update(tx, s.child.ID, func(u *unit.Unit) { u.Thread = "m1" })
			return err
		})
		s.apply(unit.Input{Trigger: unit.DialogOpened})
		refused, _ := s.service.Nudge(s.Context(), s.reload(), s.parent.Author(), "go on")
		s.wantStatus(refused, Deferred)
		s.apply(unit.Input{Trigger: unit.TurnBegan})
		queued, _ := s.service.Nudge(s.Context(), s.reload(), s.parent.Author(), "go on")
		s.wantStatus(queued, Queued)
		owedBefore := s.reload().OwesReport
		s.hook(harness.Call{Moment: harness.Tool})
		if owedBefore || !s.reload().OwesReport {
			s.Fatalf("it owed a report before the order arrived: %v; and after: %v", owedBefore, s.reload().OwesReport)
		}
	})
}

func TestMailThatComesDuringTheCheckOfAPauseProlongsIt(t *testing.T) {
	eachScene(t, func(s *scene) {
		s.write(func(tx *hub.Tx) error { return unit.OweReport(tx, s.child.ID) })
		s.apply(unit.Input{Trigger: unit.TurnBegan})
		s.apply(unit.Input{Trigger: unit.TurnEnded})
		stale := s.reload()
		s.store()
		s.service.Observe(s.Context(), []unit.Unit{stale})
		if u := s.reload(); u.Recorded() != unit.Paused || !u.OwesReport || len(s.notices()) > 0 {
			s.Fatalf("it is %s, and its parent has %+v", u.Recorded(), s.notices())
		}
	})
}

func TestAPauseEndsOnlyWhenNothingIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		backgroundTasks int
		arrange         func(*scene)
		want            unit.State
	}{
		"nothing":           {0, func(*scene) {}, unit.Idle},
		"a background task": {1, func(*scene) {}, unit.Paused},
		"its own mail":      {0, func(s *scene) { s.store() }, unit.Paused},
		"a child at work":   {0, func(s *scene) { s.addGrandchild(unit.RunBegan) }, unit.Paused},
		"an idle child":     {0, func(s *scene) { s.addGrandchild(unit.SessionOpened) }, unit.Idle},
	} {
		t.Run(name, func(t *testing.T) {
			eachScene(t, func(s *scene) {
				s.write(func(tx *hub.Tx) error { return unit.OweReport(tx, s.child.ID) })
				s.apply(unit.Input{Trigger: unit.TurnBegan})
				s.apply(unit.Input{Trigger: unit.TurnEnded, Text: "last words", BackgroundTasks: c.backgroundTasks})
				c.arrange(s)
				s.service.Observe(s.Context(), []unit.Unit{s.reload()})
				told := s.notices()
				if got := s.reload().Recorded(); got != c.want || (len(told) == 1) != (c.want == unit.Idle) {
					s.Fatalf("it is %s, and its parent has %+v", got, told)
				}
				if c.want == unit.Idle {
					rig.Contains(s.T, told[0].Body, "last words")
				}
			})
		})
	}
}

func (s *scene) addGrandchild(trigger unit.Trigger) {
	s.write(func(tx *hub.Tx) error {
		return lifecycle.Enrol(tx, &unit.Unit{Kind: unit.Session, Parent: s.child.ID, OwesReport: true}, "helper", trigger)
	})
}
