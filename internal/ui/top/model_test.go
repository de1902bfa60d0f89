package top

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
)

var small = size{80, 24}

func needing(items ...attention.Item) app.Snapshot { return app.Snapshot{Owner: "me", Needs: items} }

func questions(count int) []attention.Item {
	var items []attention.Item
	for i := 1; i <= count; i++ {
		items = append(items, question(mail.ID(i), fmt.Sprintf("Question %d?", i)))
	}
	return items
}

func TestANewItemComesIntoViewAndTheCursorStays(t *testing.T) {
	d := openDesk(t, noColour, small, needing(questions(40)...))
	d.keys("G")
	d.load(needing(append(questions(40), approval(99, "deploy", "prod"))...))
	d.sees("deploy prod", "> question  lead   9m  Question 40?")
	d.lacks("new in Needs you")
	d.burst("a")
	d.wantJobs("ack m40")
}

func TestANewItemIsAnnouncedUntilItHasBeenShown(t *testing.T) {
	for _, elsewhere := range []string{"2", "?", "enter", "r"} {
		d := openDesk(t, noColour, small, needing(questions(1)...))
		d.keys(elsewhere)
		d.load(needing(append(questions(1), approval(99, "deploy", "prod"))...))
		d.sees("1 new in Needs you: approve? fixer deploy prod", "Needs you (2)")
		d.keys("esc", "1")
		d.lacks("new in Needs you")
	}
}

func TestAKeyDoesNotFallOnAnItemThatHasJustComeUnderIt(t *testing.T) {
	for name, c := range map[string]struct {
		before, after app.Snapshot
		key           string
	}{
		"the next item":  {needing(questions(2)...), needing(questions(2)[1]), "a"},
		"the first item": {needing(), needing(questions(1)...), "a"},
		"another dialog": {blockedAt("d1", "ls"), blockedAt("d2", "rm -r ~"), "y"},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t, noColour, small, c.before)
			d.load(c.after)
			d.burst(c.key)
			d.sees("The list changed just then")
			d.keys("esc")
			d.wantJobs()
		})
	}
}

func TestAConfirmationEndsWithItsDialog(t *testing.T) {
	for _, id := range []viewID{needsView, agentsView} {
		d := openDesk(t, noColour, small, blockedAt("d1", "ls"))
		d.visit(id)
		d.keys("y")
		d.sees("Allow this once?")
		d.pause()
		d.load(blockedAt("d2", "rm -r ~"))
		d.sees("Nothing was done")
		d.burst("enter")
		d.wantJobs()
	}
}

func TestADenialKeepsItsDialog(t *testing.T) {
	d := openDesk(t, noColour, small, blockedAt("d1", "ls"))
	d.keys("n", "no")
	d.load(blockedAt("d2", "pwd"))
	d.sees("│ ls")
	d.keys("enter")
	d.wantJobs("answer the dialog d1")
}

func longCommand() string {
	var lines []string
	for i := range 100 {
		lines = append(lines, fmt.Sprintf("step-%d;", i))
	}
	return strings.Join(lines, "\n")
}

func TestNothingIsAllowedUnseen(t *testing.T) {
	for name, try := range map[string]func(*desk){
		"at once":         func(d *desk) { d.keys("enter") },
		"from the end":    func(d *desk) { d.keys("G", "enter") },
		"paged too fast":  func(d *desk) { d.burst(slices.Repeat([]string{"pgdown"}, 20)...); d.keys("enter") },
		"after a resize":  func(d *desk) { d.keys("pgdown", "pgdown"); d.resize(size{60, 24}); d.keys("G", "enter") },
		"with no room":    func(d *desk) { d.resize(size{10, 3}); d.keys("G", "enter", "enter", "enter") },
		"with a key held": holdEnter,
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t, noColour, small, blockedAt("d1", longCommand()))
			d.keys("y")
			try(d)
			d.wantJobs()
		})
	}
	t.Run("typed ahead", func(t *testing.T) {
		d := openDesk(t, noColour, small, blockedAt("d1", "ls"))
		d.burst("y", "enter")
		d.wantJobs()
		d.keys("enter")
		d.wantJobs("answer the dialog d1")
	})
	t.Run("too long to lay out", func(t *testing.T) {
		d := openDesk(t, noColour, small, blockedAt("d1", strings.Repeat(" ", maxBlock)+"rm -r ~"))
		d.keys("y", "enter")
		d.sees("too long to show whole")
		d.wantJobs()
	})
}

func holdEnter(d *desk) {
	for range 100 {
		d.clock = d.clock.Add(80 * time.Millisecond)
		d.burst("enter")
	}
}

func TestEveryCharacterIsShownBeforeACommandIsAllowed(t *testing.T) {
	var wide strings.Builder
	for r := '一'; r < '一'+500; r++ {
		wide.WriteRune(r)
	}
	for _, terminal := range []size{{24, 6}, {41, 13}, small, {160, 50}} {
		d := openDesk(t, darkPalette, terminal, blockedAt("d1", wide.String()+"\n"+longCommand()))
		d.keys("y")
		var shown strings.Builder
		for i := 0; len(d.jobs) == 0 && i < 1000; i++ {
			shown.WriteString(d.text())
			d.keys("enter")
		}
		d.wantJobs("answer the dialog d1")
		for _, part := range append(strings.Split(wide.String(), ""), strings.Fields(longCommand())...) {
			if !strings.Contains(shown.String(), part) {
				t.Fatalf("at %v, %s was never shown", terminal, part)
			}
		}
	}
}

func TestALateConfirmationIsDropped(t *testing.T) {
	d := openDesk(t, noColour, small, needing(approval(1, "deploy", "prod"), approval(2, "drop", "db")))
	d.keys("y")
	late := preparedMsg{press: d.presses, identity: d.list().selected().identity(), confirmation: &confirmation{verb: "approve"}}
	d.keys("j")
	d.Update(late)
	d.lacks("enter approve")
}

func TestPastedTextIsNeverKeys(t *testing.T) {
	d := openDesk(t, noColour, small, blockedAt("d1", "ls"))
	d.Update(tea.PasteMsg{Content: "y\r"})
	d.sees("pasted text was ignored")
	d.keys("y")
	d.pause()
	d.Update(tea.PasteMsg{Content: "\r"})
	d.keys("esc", "n")
	d.Update(tea.PasteMsg{Content: "one\rtwo\r\n\x1b[2Jthree\n"})
	d.sees("│ one ", "│ two ", `\x1b[2Jthree`)
	d.wantJobs()
}

func TestEditing(t *testing.T) {
	d := openDesk(t, noColour, small, needing(questions(1)...))
	d.keys("r", "ab", "ctrl+j", "cd wrong", "ctrl+w", "backspace", "left", "up", "é")
	if got := d.overlay.(*form).typed(); got != "aéb\ncd" {
		t.Fatalf("the text is %q", got)
	}
}

func TestTypedTextOutlastsAFailure(t *testing.T) {
	d := openDesk(t, noColour, small, needing(questions(1)...))
	d.keys("r", "Use the ", "esc", "r", "second one.", "enter")
	d.Update(finishedMsg{job: d.jobs[0], outcome: outcome{err: errors.New("the disk is full")}})
	d.sees("Could not reply to m1: the disk is full")
	d.keys("r")
	d.sees("Use the second one.")
	d.keys("esc")
	d.load(needing())
	d.keys("o")
	d.sees("Use the second one.")
}

func TestAFailureIsNotHiddenByALaterSuccess(t *testing.T) {
	d := openDesk(t, noColour, small, needing(questions(2)...))
	d.keys("a", "a")
	started := slices.Clone(d.jobs)
	d.Update(finishedMsg{job: started[0], outcome: outcome{err: errors.New("the disk is full")}})
	d.Update(finishedMsg{job: started[1], outcome: outcome{done: "acked m2"}})
	d.sees("acked m2", "1 earlier failure")
	d.clock = d.clock.Add(time.Hour)
	d.keys("k")
	d.sees("Could not ack m1")
}

func TestCtrlZSaysWhyItDoesNothing(t *testing.T) {
	d := openDesk(t, noColour, small, needing(questions(1)...))
	d.keys("r", "Wait.")
	d.Update(tea.KeyPressMsg{Code: 'z', Mod: tea.ModCtrl})
	d.sees("cannot be suspended", "Wait.")
}

func TestALostHubHidesWhatItShowed(t *testing.T) {
	d := openDesk(t, noColour, small, blockedAt("d1", "make deploy"))
	d.keys("y")
	d.Update(loadedMsg{serial: d.loader.serial, err: fault.New(fault.Unconfirmed, "no route")})
	d.sees("Cannot read the hub", "no route")
	d.lacks("make deploy")
	d.keys("enter", "y", "enter")
	d.wantJobs()
	d.load(d.hub)
	d.sees("make deploy")
}

func TestNoTextAndNoSizeDisturbsTheScreen(t *testing.T) {
	hostile := "\x1b[2J\x1b]0;x\a\x1b[8m\r\b\u009b\u202e\u200b\u2028\xff東京👨‍👩‍👧❤️\ta" +
		strings.Repeat("\u0301", 9) + "\n" + strings.Repeat("wide東", 60)
	s := blockedAt("d1", hostile)
	crowded := crowdedHub()
	s.Owner = hostile
	s.Needs = append(s.Needs, approval(2, hostile, hostile), question(3, hostile))
	s.Needs[0].Dialog.Tool = hostile
	s.Agents[0].Handle = hostile
	s.Agents[0].Branch = hostile
	s.Tasks = crowded.Tasks[:1]
	s.Tasks[0].Title = hostile
	s.Inbox = []mail.Message{{ID: 2, From: hostile, Subject: hostile, Body: hostile, Unread: true}}
	s.Events = crowded.Events[:1]
	s.Events[0].Agent = hostile
	for _, terminal := range []size{{0, 0}, {1, 1}, {23, 40}, {24, 6}, {25, 13}, small, {wideColumns, 7}, {161, 30}} {
		d := openDesk(t, darkPalette, small, s)
		for step := range strings.FieldsSeq("y esc n paste esc j v q j r paste enter fail o esc 2 3 4 5 ? esc s paste tab esc / paste enter") {
			d.resize(small)
			switch step {
			case "paste":
				d.Update(tea.PasteMsg{Content: hostile})
			case "fail":
				d.Update(finishedMsg{job: d.jobs[0], outcome: outcome{err: errors.New(hostile)}})
			default:
				d.keys(step)
			}
			d.load(s)
			d.resize(terminal)
			d.wantWholeScreen()
		}
	}
}

func TestEnterHeldFromTheFirstPageConfirmsNothing(t *testing.T) {
	d := openDesk(t, noColour, small, blockedAt("d1", strings.Repeat("step\n", 25)))
	d.keys("y", "enter")
	d.clock = d.clock.Add(580 * time.Millisecond) // A key's first repeat comes late.
	holdEnter(d)
	d.wantJobs()
}

func TestASentenceWithNoFormIsNotTakenForKeys(t *testing.T) {
	for name, c := range map[string]struct {
		before, after app.Snapshot
		typed         string
	}{
		"the question has gone":    {needing(questions(1)...), needing(), "rthis one"},
		"another is in its place":  {needing(questions(2)...), needing(questions(2)[1]), "rgo ahead"},
		"a dialog is in its place": {needing(questions(1)...), blockedAt("d1", "rm -r ~"), "rtry"},
		"yes is spelt out":         {blockedAt("d1", "ls"), blockedAt("d1", "ls"), "yes"},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t, noColour, small, c.before)
			d.load(c.after)
			for _, k := range append(strings.Split(c.typed, ""), "enter") {
				d.clock = d.clock.Add(200 * time.Millisecond)
				d.burst(k)
			}
			d.wantJobs()
			d.sees("Typing is ignored until you pause")
			d.keys("s")
			d.sees("Spawn an agent")
		})
	}
}

func TestAKeyDoesNotFallOnAnItemThatWasHidden(t *testing.T) {
	d := openDesk(t, noColour, small, needing(questions(2)...))
	d.keys("enter", "a")
	d.burst("a")
	d.wantJobs("ack m1")

	d = openDesk(t, noColour, small, needing(questions(1)...))
	d.visit(agentsView)
	d.load(needing(questions(2)...))
	d.keys("1a")
	d.wantJobs()
}

func TestAKeyDoesNotFallOnATasksNextWorker(t *testing.T) {
	heldBy := func(worker unit.ID) app.Snapshot {
		s := crowdedHub()
		s.Tasks[0].Unit = "worker"
		s.Tasks[0].Holder = worker
		return s
	}
	d := openDesk(t, noColour, small, heldBy(2))
	d.visit(tasksView)
	d.pause()
	d.load(heldBy(3))
	d.burst("m")
	d.sees("The list changed just then")
}

func TestADialogIsDeniedUnderItsCommandAndNotUnderADiff(t *testing.T) {
	s := blockedAt("d1", "make deploy")
	s.Agents[0].Branch = "parley/docs"
	d := openDesk(t, noColour, small, s)
	d.keys("d", "n")
	d.sees("│ make deploy")
}

func TestTypedTextOutlastsItsItemAndTheDashboard(t *testing.T) {
	d := openDesk(t, noColour, small, needing(questions(2)...))
	d.keys("r", "The first.", "esc")
	d.load(needing(questions(2)[1]))
	d.keys("o")
	d.sees("The first.")
	d.keys("esc", "r", "The second.")
	var out strings.Builder
	d.leave(&out)
	const want = "not sent (Reply to m1 from lead):\nThe first.\nnot sent (Reply to m2 from lead):\nThe second.\n"
	if out.String() != want {
		t.Errorf("it wrote %q", out.String())
	}
}

func TestALiveScreenKeepsItsColoursAndNothingElse(t *testing.T) {
	d := openDesk(t, darkPalette, small, crowdedHub())
	d.visit(agentsView)
	d.keys("j")
	capture := "\x1b[31;5;8mred\nstill red" + strings.Repeat("!", 99) +
		"\n\x1b[0m\x1b[2J\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\\a\u202e\x1b[>4;2m\x1b["
	d.Update(detailMsg{serial: d.preview.serial, detail: detail{screen: capture}})
	d.wantWholeScreen()
	d.sees(`│ link\x07\u202e `)
	for _, styled := range []string{"\x1b[31mred\x1b[m", "\x1b[31mstill red", "!\x1b[m"} {
		if !strings.Contains(d.View().Content, styled) {
			t.Errorf("the screen lacks %q:\n%q", styled, d.View().Content)
		}
	}
}

func TestWithSeveralOwnersNoReplyIsBegunAndMailIsNotCalledEmpty(t *testing.T) {
	problem := fault.New(fault.Usage, "there are several owners")
	d := openDesk(t, noColour, small, app.Snapshot{Needs: questions(1), InboxProblem: problem})
	d.keys("r")
	d.sees("several owners")
	d.lacks("Reply to")
	d.visit(mailView)
	d.sees("several owners")
	d.lacks("No mail yet")
}

func TestIgnoredTypingOutlastsATypoAndEndsWithEsc(t *testing.T) {
	d := openDesk(t, noColour, small, needing(questions(2)...))
	d.keys("i")
	for _, k := range []string{"x", "backspace", "backspace", "backspace", "a", "up", "a"} {
		d.clock = d.clock.Add(400 * time.Millisecond)
		d.burst(k)
	}
	d.wantJobs()
	d.sees("Typing is ignored")
	d.burst("esc", "a")
	d.wantJobs("ack m1")
}

func TestADialogThatCannotBeAnsweredHereDoesNotAskToBeAllowed(t *testing.T) {
	item := blockedAt("d1", "Trust this folder?").Needs[0]
	item.Dialog.Answerable = false
	if label := kindLabel(item).text; label != "dialog" {
		t.Errorf("its label is %q", label)
	}
}
