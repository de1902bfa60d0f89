//go:build agents

package agents

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// asker is a worker whose commands each need permission, and add a line to a file of their own.
type asker struct{ worker }

func TestAnsweringDialogs(t *testing.T) {
	t.Parallel()
	rounds := 1
	if isFullRun() {
		rounds = 20
	}
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		t.Parallel()
		w := spawnWorker(name, b, m)
		for _, step := range []struct {
			name   string
			rounds int
			run    func(asker, int)
		}{
			{"allow", rounds, asker.allows},
			{"deny", rounds, asker.denies},
			{"second dialog", rounds, asker.sparesTheSecondDialog},
			{"race", rounds, asker.racesAKey},
			{"edit", 1, asker.edits},
		} {
			passed := t.Run(step.name, func(t *testing.T) {
				for i := range step.rounds {
					step.run(asker{worker{Box: b.For(t), model: m, name: name, pane: w.pane}}, i)
				}
			})
			if !passed {
				return
			}
		}
	})
}

func appending(file string) string { return "touch " + file + " && echo ran >>" + file }

// ask has the model take some steps, and gives the first dialog.
func (a asker) ask(trigger string, steps ...rig.Step) rig.JSON {
	a.T.Helper()
	a.Becomes("w", "idle")
	a.model.On(a.name, trigger, steps...)
	a.send(trigger)
	return a.dialogOtherThan("")
}

func (a asker) dialogOtherThan(id string) (dialog rig.JSON) {
	a.T.Helper()
	rig.Eventually(a.T, "it is at a dialog that can be answered", func() bool {
		dialog = a.Unit("w").At("dialog")
		return dialog.Text("answerable") == "true" && dialog.Text("id") != id
	})
	return dialog
}

func answering(dialog rig.JSON, words ...string) []string {
	return append([]string{"parley", "unit", "answer", "w", "--dialog", dialog.Text("id")}, words...)
}

func (a asker) answer(dialog rig.JSON, status string, words ...string) {
	a.T.Helper()
	a.Person().Parley(answering(dialog, words...)[1:]...).Want(a.T, "status="+status, "!warning")
}

func (a asker) isTooLateFor(dialog rig.JSON) {
	a.T.Helper()
	a.Person().Exits(4, rig.Stderr("nothing was done"), answering(dialog, "allow")...)
}

func (a asker) wantRuns(file string, want int) {
	a.T.Helper()
	a.Becomes("w", "idle")
	if got := strings.Count(a.Read(file), "ran"); got != want || want == 0 && a.Exists(file) {
		a.T.Fatalf("the command for %s ran %d times, want %d", file, got, want)
	}
}

// allows has the same command asked about twice.
func (a asker) allows(i int) {
	file := numbered("allowed", i)
	step := rig.Step{Run: appending(file), Escalate: true}
	first := a.ask(file, step, step)
	rig.Contains(a.T, first.Text("detail"), "$ "+step.Run, a.Dir)
	rig.Contains(a.T, a.Unit("w").Text("waiting_for"), step.Run)
	if a.name == "codex" {
		rig.Contains(a.T, first.Text("detail"), "require_escalated")
	}
	a.answer(first, "allowed", "allow")

	again := a.dialogOtherThan(first.Text("id"))
	a.isTooLateFor(first)
	a.answer(again, "denied", "deny")
	a.wantRuns(file, 1)
}

func (a asker) denies(i int) {
	file := numbered("denied", i)
	dialog := a.ask(file, rig.Step{Run: appending(file), Escalate: true})
	a.answer(dialog, "denied", "deny", "--reason", numbered("because", i))
	a.model.Hears(a.T, numbered("because", i))
	a.isTooLateFor(dialog)
	a.wantRuns(file, 0)
}

// askTwice has the model make two calls at once. It gives the dialog on the screen, its file, and the other's.
func (a asker) askTwice(trigger string) (dialog rig.JSON, front, back string) {
	a.T.Helper()
	front = "one-" + trigger
	back = "two-" + trigger
	a.ask(trigger, rig.Step{Run: appending(front), Also: appending(back), Escalate: true})
	rig.Eventually(a.T, "status has the dialog that is on the screen", func() bool {
		dialog = a.dialogOtherThan("")
		if !strings.Contains(dialog.Text("detail"), front) {
			front, back = back, front
		}
		shown := onScreenCommand.FindAllStringSubmatch(a.Screen(a.pane), -1)
		return len(shown) > 0 && shown[len(shown)-1][1] == front
	})
	return dialog, front, back
}

// onScreenCommand matches the command in each CLI's dialog, and not in its conversation.
var onScreenCommand = regexp.MustCompile(`(?m)^(?: |  \$ |│ │ |  ┃  \$ )touch (\S+)`)

func (a asker) sparesTheSecondDialog(i int) {
	first, front, back := a.askTwice(numbered("pair", i))
	a.answer(first, "allowed", "allow")
	second := a.dialogOtherThan(first.Text("id"))
	rig.Contains(a.T, second.Text("detail"), back)
	a.isTooLateFor(first)
	if a.name != "gemini" { // It runs neither until both are answered.
		rig.Eventually(a.T, "the first has run", func() bool { return a.Read(front) != "" })
	}
	a.answer(second, "denied", "deny")
	a.wantRuns(front, 1)
	a.wantRuns(back, 0)
}

// racesAKey denies a dialog just as the person allows it, with another waiting behind. Either may
// win. If the person does, the second dialog must still be open.
func (a asker) racesAKey(i int) {
	first, front, back := a.askTwice(numbered("race", i))
	time.Sleep(time.Second) // Some ignore a key in a dialog's first moments.
	lead := rand.N(300*time.Millisecond) - 100*time.Millisecond
	pressed := make(chan struct{})
	go func() {
		defer close(pressed)
		time.Sleep(lead)
		a.Try("tmux", "send-keys", "-t", a.pane, "Enter")
	}()
	time.Sleep(-lead)
	result := a.Person().Try(answering(first, "deny")...)
	<-pressed
	a.T.Logf("round %d: exit %d", i, result.Code)

	switch result.Code {
	case 0:
		a.dismissDialogs()
		a.wantRuns(front, 0)
	case 4:
		rig.Contains(a.T, result.Stderr, "nothing was done")
		second := a.dialogOtherThan(first.Text("id"))
		rig.Contains(a.T, second.Text("detail"), back)
		a.answer(second, "allowed", "allow")
		a.wantRuns(front, 1)
		a.wantRuns(back, 1)
	default:
		a.T.Fatalf("exit %d: %s", result.Code, result.Stderr)
	}
}

// dismissDialogs is for after a denial, with which some CLIs drop the calls that were waiting.
func (a asker) dismissDialogs() {
	rig.Eventually(a.T, "its turn has ended", func() bool {
		row := a.Unit("w")
		if row.Text("dialog.answerable") == "true" {
			a.Person().Try(answering(row.At("dialog"), "deny")...)
		}
		return row.Text("state") == "idle"
	})
}

func (a asker) edits(int) {
	path := a.Path("edited")
	var step rig.Step
	switch a.name {
	case "claude":
		step = rig.Step{Tool: "Write", Input: map[string]any{"file_path": path, "content": "ran\n"}}
	case "codex": // It asks only about a file outside its workspace.
		path = a.Path("~/edited")
		step.Run = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: " + path + "\n+ran\n*** End Patch\nEND"
	case "gemini":
		step = rig.Step{Tool: "write_file", Input: map[string]any{"file_path": path, "content": "ran\n"}}
	case "opencode":
		path = a.Path("~/edited")
		step = rig.Step{Tool: "write", Input: map[string]any{"filePath": path, "content": "ran\n"}}
	case "copilot":
		step = rig.Step{Tool: "create", Input: map[string]any{"path": path, "file_text": "ran\n"}}
	}
	dialog := a.ask("make an edit", step)
	rig.Contains(a.T, dialog.Text("detail"), path, "ran")
	a.answer(dialog, "allowed", "allow")
	a.wantRuns(path, 1)
}
