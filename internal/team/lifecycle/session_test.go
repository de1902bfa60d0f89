package lifecycle_test

import (
	"os"
	"testing"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// family is a transaction in which lead has launched w, whose first session is "first".
type family struct {
	t     *testing.T
	tx    *hub.Tx
	lead  unit.Unit
	child unit.Unit
}

func eachFamily(t *testing.T, test func(family)) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			f := family{t: t, tx: tx, lead: unit.Unit{Kind: unit.Script}}
			rig.Must(t, lifecycle.Enrol(tx, &f.lead, "lead", unit.Registered))
			f.child = unit.Unit{Kind: unit.Session, Parent: f.lead.ID, Harness: "claude", Incarnation: 1}
			rig.Must(t, lifecycle.Enrol(tx, &f.child, "w", unit.Launched))
			f.child = f.start("first", harness.Fresh, os.Getpid())
			test(f)
			return nil
		}))
	})
}

// start starts a session in a process that has inherited w's PARLEY_UNIT.
func (f family) start(session string, cause harness.Cause, pid int) unit.Unit {
	u, err := lifecycle.StartSession(f.tx, lifecycle.Session{
		Call: harness.Call{Session: session, Cause: cause, Dir: "/src/app"}, Harness: "claude", UnitName: "w", Process: proc.Of(pid),
	})
	rig.Must(f.t, err)
	return u
}

func (f family) apply(in unit.Input) unit.Unit {
	u, err := lifecycle.ApplyTo(f.tx, f.child.ID, in)
	rig.Must(f.t, err)
	return u
}

func (f family) unread() []mail.Message {
	news, err := mail.NewsFor(f.tx, f.lead.ID, f.lead, 10)
	rig.Must(f.t, err)
	return news.Messages
}

func TestANewSessionInTheSameProcessIsTheSameUnit(t *testing.T) {
	for name, c := range map[string]struct{ end, start harness.Cause }{
		"/clear":  {harness.Reset, harness.Reset},
		"/branch": {harness.Resume, harness.Reset},
		"/resume": {harness.Resume, harness.Resume},
	} {
		t.Run(name, func(t *testing.T) {
			eachFamily(t, func(f family) {
				rig.Must(f.t, lifecycle.Apply(f.tx, &f.child, lifecycle.EndSession(&f.child, harness.Call{Cause: c.end})))
				u := f.start("second", c.start, os.Getpid())
				if u.ID != f.child.ID || u.Handle != "w" || u.Recorded() != unit.Idle || u.Incarnation != 1 || len(f.unread()) > 0 {
					f.t.Fatalf("it is now %+v, and its parent has %+v", u, f.unread())
				}
			})
		})
	}
}

func TestASubagentsUnitDoesNotInheritItsSessionsNextContext(t *testing.T) {
	eachFamily(t, func(f family) {
		subagent := unit.Unit{Kind: unit.Session, Harness: "claude", Session: "subagent", Process: f.child.Process}
		rig.Must(f.t, lifecycle.Enrol(f.tx, &subagent, "helper", unit.Registered))
		if u := f.start("second", harness.Reset, os.Getpid()); u.ID != f.child.ID {
			f.t.Fatalf("the new session went to %s", u.Handle)
		}
	})
}

func TestCompactionDoesNotEndATurn(t *testing.T) {
	eachFamily(t, func(f family) {
		f.apply(unit.Input{Trigger: unit.TurnBegan})
		if u := f.start("first", harness.Compact, os.Getpid()); u.ID != f.child.ID || u.Recorded() != unit.Busy || u.IntroSent {
			f.t.Fatalf("it is now %+v", u)
		}
	})
}

func TestANestedCLIIsAUnitOfItsOwnInsideTheChild(t *testing.T) {
	eachFamily(t, func(f family) {
		nested := f.start("nested", harness.Fresh, os.Getppid())
		if nested.ID == f.child.ID || nested.Inside != f.child.ID || nested.IsRoot() || nested.Handle != "app-claude-1" {
			f.t.Fatalf("the nested CLI is %+v", nested)
		}
		if after, err := unit.Load(f.tx, f.child.ID); err != nil || after != f.child {
			f.t.Fatalf("the child became %+v, %v", after, err)
		}
	})
}

func TestARootSessionThatIsResumedInsideAChildIsNested(t *testing.T) {
	eachFamily(t, func(f family) {
		root := unit.Unit{Kind: unit.Session, Harness: "claude", Session: "old", Hooked: true}
		rig.Must(f.t, lifecycle.Enrol(f.tx, &root, "root", unit.SessionOpened))
		rig.Must(f.t, lifecycle.Apply(f.tx, &root, unit.Input{Trigger: unit.SessionEnded}))
		if resumed := f.start("old", harness.Resume, os.Getppid()); resumed.ID != root.ID || resumed.IsRoot() {
			f.t.Fatalf("it is resumed as %+v", resumed)
		}
	})
}

func TestANoticeLastsAsLongAsItsCondition(t *testing.T) {
	eachFamily(t, func(f family) {
		for _, step := range []struct {
			input unit.Input
			want  string // in the one unread notice, if there is to be one
		}{
			{unit.Input{Trigger: unit.DialogOpened, Text: "permission to use Bash"}, "permission to use Bash"},
			{unit.Input{Trigger: unit.TurnBegan}, ""},
			{unit.Input{Trigger: unit.DialogOpened, Text: "permission to use Edit"}, "permission to use Edit"},
			{unit.Input{Trigger: unit.ProcessEnded, ExitStatus: 137}, "exit status 137"},
			{unit.Input{Trigger: unit.Launched}, ""},
		} {
			f.apply(step.input)
			unread := f.unread()
			if step.want == "" && len(unread) == 0 {
				continue
			}
			if step.want == "" || len(unread) != 1 {
				f.t.Fatalf("after %q the parent has %+v", step.input.Trigger, unread)
			}
			rig.Contains(f.t, unread[0].Body, step.want)
		}
	})
}

func TestAnExitNoticeKeepsTheLastMessageOfAPause(t *testing.T) {
	eachFamily(t, func(f family) {
		rig.Must(f.t, unit.OweReport(f.tx, f.child.ID))
		f.apply(unit.Input{Trigger: unit.TurnBegan})
		f.apply(unit.Input{Trigger: unit.TurnEnded, Text: "I think I am done."})
		f.apply(unit.Input{Trigger: unit.SessionEnded})
		rig.Contains(f.t, f.unread()[0].Body, "has ended its session", "It had not reported", "I think I am done.")
	})
}

func TestAHandleIsTakenOnlyFromAUnitThatIsProvedGone(t *testing.T) {
	eachFamily(t, func(f family) {
		take := func(process proc.ID) error {
			_, err := unit.Update(f.tx, f.child.ID, func(u *unit.Unit) { u.Process = process })
			rig.Must(f.t, err)
			return lifecycle.Enrol(f.tx, &unit.Unit{Kind: unit.Script}, "W", unit.Registered)
		}
		err := take("12 34 another-boot pid:[1] another-machine")
		if !fault.Is(err, fault.Conflict) {
			f.t.Fatalf("the handle of a unit on another machine gave %v", err)
		}
		rig.Contains(f.t, fault.From(err).Hint, "close --force w")

		rig.Must(f.t, take(proc.ID("12 34 an-earlier-boot pid:[1] "+proc.Hostname())))
		rig.Contains(f.t, f.unread()[0].Subject, "w has exited: it crashed")
	})
}

func TestPruneKeepsUnreadMailOnlyForAUnitThatMayComeBack(t *testing.T) {
	eachFamily(t, func(f family) {
		_, err := mail.Store(f.tx, mail.Sender{From: f.lead}, []unit.Unit{f.child}, mail.Draft{Body: "unread"})
		rig.Must(f.t, err)
		for i, trigger := range []unit.Trigger{unit.ProcessEnded, unit.Closed} {
			f.apply(unit.Input{Trigger: trigger, ExitStatus: 0})
			if pruned, err := lifecycle.Prune(f.tx); err != nil || len(pruned) != i {
				f.t.Fatalf("after %q, %d units are pruned: %v", trigger, len(pruned), err)
			}
		}
	})
}

func TestAMissingUnitIsNeverMadeByAnUpdate(t *testing.T) {
	eachFamily(t, func(f family) {
		_, err := unit.Update(f.tx, 99, func(u *unit.Unit) { u.Dir = "/" })
		if err == nil {
			f.t.Fatal("it succeeded")
		}
		rig.Contains(f.t, err.Error(), "no unit u:99")
	})
}
