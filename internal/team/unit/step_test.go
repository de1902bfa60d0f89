package unit

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/mux"
)

var (
	states   = []State{Starting, Idle, Busy, Paused, Blocked, Limited, Unknown, Exited}
	triggers = []Trigger{
		Registered, Launched, SessionOpened, RunBegan, Compacted, TurnBegan, DialogOpened, TurnEnded,
		SeenIdle, LimitHit, LimitRetried, WorkEnded, LostTrack, LaunchFailed, SessionEnded, ProcessEnded, Closed, Pruned,
	}
)

// worker is a child with hooks and a pane, that owes its parent a report.
func worker(state State) Unit {
	u := Unit{ID: 2, Kind: Session, Parent: 1, Hooked: true, OwesReport: true, Pane: mux.Pane{ID: "%1"}}
	u.life = life{state: state, since: 1, handle: held}
	if state == Exited {
		u.life.handle = released
		u.life.exit = Exit{Reason: ExitCrashed, Status: 1}
	}
	return u
}

// documentedTable reads the table of states from the architecture page, header first.
func documentedTable(t *testing.T) [][]string {
	page, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "\n| Trigger ")
	table, _, _ := strings.Cut("| Trigger "+rest, "\n\n")
	var rows [][]string
	for line := range strings.Lines(table) {
		if !strings.HasPrefix(line, "|-") {
			rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
		}
	}
	return rows
}

func TestStepFollowsTheDocumentedTable(t *testing.T) {
	table := documentedTable(t)
	header := table[0]
	if len(header) != 1+len(states) || len(table) != 1+len(triggers) {
		t.Fatalf("the table has %d columns and %d rows", len(header), len(table))
	}
	for i, row := range table[1:] {
		if Trigger(row[0]) != triggers[i] {
			t.Fatalf("row %d is for %q, and not %q", i+1, row[0], triggers[i])
		}
		for column := 1; column < len(header); column++ {
			from := State(header[column])
			cell := strings.ReplaceAll(row[column], "·", string(from))
			whenOwing, whenNot, differs := strings.Cut(cell, " or ")
			if !differs {
				whenNot = whenOwing
			}
			for owes, want := range map[bool]string{true: whenOwing, false: whenNot} {
				u := worker(from)
				u.OwesReport = owes
				if got, _ := Step(u, Input{Trigger: triggers[i], At: 2}); got.Recorded() != State(want) {
					t.Errorf("%s, owing a report: %v, at %q becomes %s, and not %s", from, owes, triggers[i], got.Recorded(), want)
				}
			}
		}
	}
}

func TestStepEffects(t *testing.T) {
	oneShot := func(u *Unit) { u.Kind = OneShot }
	awaitedOneShot := func(u *Unit) {
		u.Kind = OneShot
		u.OwesReport = false
	}
	with := func(u Unit, change func(*Unit)) Unit {
		change(&u)
		return u
	}
	quitting, _ := Step(worker(Busy), Input{Trigger: SessionEnded})
	job := Unit{Kind: Script, life: life{state: Busy, handle: held}}
	noticed := func(u *Unit) { u.Notice = 7 }
	for name, c := range map[string]struct {
		unit    Unit
		trigger Trigger
		want    []Effect
	}{
		"a dialog":                          {worker(Busy), DialogOpened, []Effect{LogAwaitingInput, NoticeBlocked}},
		"the same dialog again":             {with(worker(Blocked), noticed), DialogOpened, nil},
		"a dialog is answered":              {with(worker(Blocked), noticed), TurnBegan, []Effect{LogInputRescinded, WithdrawNotice}},
		"a turn ends":                       {worker(Busy), TurnEnded, nil},
		"the work ends":                     {worker(Paused), WorkEnded, []Effect{NoticeQuiet}},
		"the work ends, reported":           {with(worker(Paused), func(u *Unit) { u.OwesReport = false }), WorkEnded, nil},
		"a crash":                           {worker(Busy), ProcessEnded, []Effect{LogUnenrolled, NoticeExited}},
		"a crash, heard of twice":           {worker(Exited), ProcessEnded, nil},
		"a close":                           {worker(Busy), Closed, []Effect{LogUnenrolled}},
		"an exit during a close":            {with(worker(Busy), func(u *Unit) { u.Pending = Closing }), SessionEnded, []Effect{LogUnenrolled}},
		"a failed launch":                   {worker(Starting), LaunchFailed, []Effect{LogUnenrolled}},
		"a resume":                          {with(worker(Exited), noticed), Launched, []Effect{LogEnrolled, WithdrawNotice}},
		"a root session's crash":            {with(worker(Busy), func(u *Unit) { u.Parent = 0 }), ProcessEnded, []Effect{LogUnenrolled}},
		"a one-shot unit's crash":           {with(worker(Busy), awaitedOneShot), ProcessEnded, []Effect{LogUnenrolled}},
		"the same in the background":        {with(worker(Busy), oneShot), ProcessEnded, []Effect{LogUnenrolled, NoticeExited}},
		"a job fails":                       {job, ProcessEnded, []Effect{NoticeJobFailed}},
		"a job fails again":                 {with(job, noticed), ProcessEnded, nil},
		"a job that has failed is closed":   {with(job, noticed), Closed, []Effect{LogUnenrolled, WithdrawNotice}},
		"an owner is registered":            {Unit{Kind: Owner}, Registered, nil},
		"an announced end that was a crash": {with(quitting, noticed), ProcessEnded, []Effect{WithdrawNotice, NoticeExited}},
		"a crash at a dialog": {
			with(worker(Blocked), noticed), ProcessEnded,
			[]Effect{LogInputRescinded, LogUnenrolled, WithdrawNotice, NoticeExited},
		},
	} {
		if _, got := Step(c.unit, Input{Trigger: c.trigger, At: 2, ExitStatus: 1}); !slices.Equal(got, c.want) {
			t.Errorf("%s: the effects are %q, and not %q", name, got, c.want)
		}
	}
}

func TestHowAUnitEnded(t *testing.T) {
	quits := Input{Trigger: SessionEnded}
	endsItsWork := []Input{{Trigger: TurnEnded}, {Trigger: WorkEnded}}
	ended := func(status int) Input { return Input{Trigger: ProcessEnded, ExitStatus: status} }
	for name, c := range map[string]struct {
		inputs       []Input
		want         Exit
		needsClosing bool
	}{
		"with status 0":                   {[]Input{ended(0)}, Exit{ExitFinished, 0}, false},
		"killed":                          {[]Input{ended(137)}, Exit{ExitCrashed, 137}, true},
		"with no status":                  {[]Input{ended(NoStatus)}, Exit{ExitCrashed, NoStatus}, true},
		"announced, with its work undone": {[]Input{quits, ended(NoStatus)}, Exit{ExitCrashed, NoStatus}, true},
		"announced":                       {append(endsItsWork, quits, ended(NoStatus)), Exit{ExitFinished, NoStatus}, false},
		"announced, and then fails":       {[]Input{quits, ended(3)}, Exit{ExitCrashed, 3}, true},
		"closed":                          {[]Input{{Trigger: Closed}, ended(129)}, Exit{ExitClosed, NoStatus}, false},
		"closed after a crash":            {[]Input{ended(137), {Trigger: Closed}}, Exit{ExitClosed, 137}, false},
	} {
		u := worker(Busy)
		for _, in := range c.inputs {
			u, _ = Step(u, in)
		}
		if u.Exit() != c.want || u.NeedsClosing() != c.needsClosing || u.Pending != NoOperation {
			t.Errorf("%s: it ended as %v; needs closing: %v; pending: %q", name, u.Exit(), u.NeedsClosing(), u.Pending)
		}
		u.Worktree = git.Worktree{Path: "/work"}
		if want := c.want.Reason != ExitClosed; u.NeedsClosing() != want {
			t.Errorf("%s, with a worktree: needs closing: %v", name, u.NeedsClosing())
		}
	}
}

func TestNoOrderOfInputsBreaksAnInvariant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u := worker(Starting)
		exitNotices := 0
		for range rapid.IntRange(1, 30).Draw(t, "steps") {
			in := Input{Trigger: rapid.SampledFrom(triggers).Draw(t, "trigger"), Text: "text", BackgroundTasks: 1, ExitStatus: 1}
			wasFinished := u.Exit().Reason == ExitFinished
			var effects []Effect
			u, effects = Step(u, in)
			hasExited := u.Recorded() == Exited
			isCorrected := wasFinished && u.Exit().Reason == ExitCrashed
			if !hasExited || isCorrected {
				exitNotices = 0
			}
			if slices.Contains(effects, NoticeExited) {
				exitNotices++
			}
			switch {
			case hasExited == u.HoldsHandle():
				t.Fatalf("it is %s, and its handle is %s", u.Recorded(), u.life.handle)
			case hasExited == (u.Exit() == Exit{}):
				t.Fatalf("it is %s, and ended as %v", u.Recorded(), u.Exit())
			case exitNotices > 1:
				t.Fatal("its parent was told twice of one exit")
			case u.BackgroundTasks() > 0 && u.Recorded() != Paused:
				t.Fatalf("it is %s, and waits for a background task", u.Recorded())
			}
		}
	})
}
