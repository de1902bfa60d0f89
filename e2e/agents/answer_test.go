//go:build agents

package agents

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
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
			{"its own cases", 1, asker.ownCases},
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
	one := "one-" + trigger
	two := "two-" + trigger
	a.ask(trigger, rig.Step{Run: appending(one), Also: appending(two), Escalate: true})
	rig.Eventually(a.T, "status has the dialog that is on the screen", func() bool {
		dialog = a.dialogOtherThan("")
		front = one
		back = two
		if !strings.Contains(dialog.Text("detail"), one) {
			front = two
			back = one
		}
		shown := onScreenCommand.FindAllStringSubmatch(a.Screen(a.pane), -1)
		return len(shown) > 0 && shown[len(shown)-1][1] == front
	})
	return dialog, front, back
}

// onScreenCommand matches the command in each CLI's dialog, and not in its conversation.
var onScreenCommand = regexp.MustCompile(`(?m)^(?: | │ |  \$ |│ │ |  ┃  \$ )touch (\S+)`)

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
		step = rig.Step{Tool: "create", Input: map[string]any{"path": path, "file_text": strings.Repeat("taller than the pane\n", 80) + "ran\n"}}
	}
	dialog := a.ask("make an edit", step)
	rig.Contains(a.T, dialog.Text("detail"), path, "ran")
	a.answer(dialog, "allowed", "allow")
	a.wantRuns(path, 1)
}

func (a asker) ownCases(int) {
	switch a.name {
	case "claude":
		a.provesALongCommand()
		a.stopsWaitingAtTheTerminal()
		// Its hook expands the path, and its transcript does not.
		relative := rig.Step{Tool: "Write", Input: map[string]any{"file_path": "relative", "content": "ran"}}
		a.answer(a.ask("write nearby", relative), "denied", "deny")
		a.wantRuns("relative", 0)
		a.leavesAQuestionAlone()
		a.answersASubagent("Agent", map[string]any{"description": "help", "subagent_type": "general-purpose"})
		a.holdsUpNoHeadlessRun()
	case "opencode":
		a.stopsWaitingAtTheTerminal()
		a.answersASubagent("task", map[string]any{"description": "help", "subagent_type": "general"})
	case "codex":
		a.provesALongCommand()
	case "gemini":
		a.Write("below/file", "")
		input := map[string]any{"command": appending("moved"), "dir_path": "below"}
		dialog := a.ask("go below", rig.Step{Tool: "run_shell_command", Input: input})
		rig.Contains(a.T, dialog.Text("detail"), `dir_path: "below"`)
		a.answer(dialog, "allowed", "allow")
		a.wantRuns("below/moved", 1)
	case "copilot": // It asks about a path outside its workspace, and then about the command.
		path := a.Path("~/outside")
		dialog := a.ask("go outside", rig.Step{Run: appending(path)}).Want(a.T, "tool=path")
		a.answer(dialog, "allowed", "allow")
		a.answer(a.dialogOtherThan(dialog.Text("id")).Want(a.T, "tool=bash"), "allowed", "allow")
		a.wantRuns(path, 1)
	}
}

// untilExists is a command that needs permission, and runs until there is such a file.
func untilExists(file string) string {
	return "touch began; sh -c 'until test -e " + file + "; do sleep 0.1; done'"
}

func (a asker) provesALongCommand() {
	a.answer(a.ask("take long", rig.Step{Run: untilExists("proved"), Escalate: true}), "allowed", "allow")
	a.Unit("w").Want(a.T, "state=busy", "!dialog")
	a.Write("proved", "")
}

func (a asker) stopsWaitingAtTheTerminal() {
	hookWaits := func() bool {
		return slices.ContainsFunc(a.Processes(), func(p proc.Process) bool { return slices.Contains(p.Args(), "--wait") })
	}
	dialog := a.ask("be answered there", rig.Step{Run: untilExists("ended")})
	if !hookWaits() {
		a.T.Fatal("no hook waits")
	}
	rig.Eventually(a.T, "the hook has ended", func() bool {
		a.Press(a.pane, "Enter")
		time.Sleep(500 * time.Millisecond)
		return !hookWaits()
	})
	a.isTooLateFor(dialog)
	a.Write("ended", "")
}

func (a asker) leavesAQuestionAlone() {
	options := []map[string]any{{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}}
	question := map[string]any{"question": "Which colour?", "header": "Colour", "multiSelect": false, "options": options}
	a.Becomes("w", "idle")
	a.model.On(a.name, "ask me", rig.Step{Tool: "AskUserQuestion", Input: map[string]any{"questions": []any{question}}})
	a.send("ask me")
	a.Becomes("w", "blocked")
	a.Sees(a.pane, "Blue")
	dialog := a.Unit("w").At("dialog").Want(a.T, "tool=AskUserQuestion", "answerable=false")
	a.Person().Exits(5, rig.Stderr("it is a question"), answering(dialog, "allow")...)
	a.Press(a.pane, "Escape")
}

func (a asker) answersASubagent(tool string, input map[string]any) {
	file := numbered("delegated", len(a.model.Requests("")))
	input["prompt"] = "Help with " + file
	a.model.On(a.name, "Help with "+file, rig.Step{Run: appending(file) + "\ntrue"})
	dialog := a.ask("delegate "+file, rig.Step{Tool: tool, Input: input})
	rig.Contains(a.T, dialog.Text("detail"), file)
	rig.Eventually(a.T, "the dialog is drawn too", func() bool { return onScreenCommand.MatchString(a.Screen(a.pane)) })
	a.answer(a.dialogOtherThan(""), "allowed", "allow")
	rig.Eventually(a.T, "it has run", func() bool { return a.Read(file) != "" })
	a.wantRuns(file, 1)
}

func (a asker) holdsUpNoHeadlessRun() {
	a.model.On(a.name, "Run unattended.", rig.Step{Run: appending("unattended")}, rig.Step{Say: "I was refused."})
	rig.Contains(a.T, a.Run("claude", "-p", "Run unattended.", "--permission-mode", "manual"), "I was refused.")
	a.WantNoFile("unattended")
}
