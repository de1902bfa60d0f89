//go:build agents

package agents

import (
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

func TestAVetoedWakeUpLosesNoMail(t *testing.T) {
	veto := rig.ParseJSON(`[{"hooks":[{"type":"command","command":"test ! -e ~/veto || { echo not now >&2; exit 2; }"}]}]`).Value
	for name, hook := range map[string]struct{ file, event string }{
		"claude": {"~/.claude/settings.json", "UserPromptSubmit"},
		"codex":  {"~/.codex/hooks.json", "UserPromptSubmit"},
		"gemini": {"~/.gemini/settings.json", "BeforeAgent"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().WithAgents(name)
			b.Set(hook.file, "hooks."+hook.event, veto)
			w := spawnWorker(name, b, m)
			b.Write("~/veto", "")
			id := b.Parley("mail", "send", "--to", "w", "--body", "vetoed words").Text("id")
			rig.Eventually(t, "the turn is seen to be over", func() bool { return strings.Contains(b.Try("parley", "doctor").Stdout, "cut short") })
			b.Parley("mail", "sent", "--limit", "1").
				Want(t, "messages.0.id="+id, "messages.0.deliveries.0.to=w", "!messages.0.deliveries.0.shown_at")
			b.SQL(`UPDATE obstacle SET since = since - 30000`)
			rig.Contains(t, w.awaitNotice("w cannot be woken"), "prompt hook")

			b.Run("rm", b.Path("~/veto"))
			b.Press(w.pane, "C-u") // The prompt may have come back as a draft.
			typeInto(b, w.pane, "carry on")
			m.Hears(t, "vetoed words")
			b.Becomes("w", "idle")
			rig.Contains(t, b.Run("parley", "mail", "sent", "--limit", "1"), "(shown)")
		})
	}
}

func TestMailOutlivesATurnThatTheAPIRefused(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		t.Parallel()
		w := spawnWorker(name, b.With("CLAUDE_CODE_MAX_RETRIES=0"), m)
		m.On(name, "refused words", rig.Step{Status: 403})
		w.send("refused words").Want(t, "rung=true")
		m.Hears(t, "refused words")
		b.Becomes("w", "idle")
		w.isNotShown()
		w.send("later words")
		rig.Contains(t, m.Hears(t, "later words").New, "refused words")
	})
}

// isNotShown checks that the last message does not count as shown.
func (w worker) isNotShown() {
	w.T.Helper()
	w.Parley("mail", "sent", "--limit", "1").Want(w.T, "messages.0.deliveries.0.status=stored")
}

func TestMailOutlivesAHeldTurnThatTheAPIRefused(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		t.Parallel()
		w := spawnWorker(name, b.With("CLAUDE_CODE_MAX_RETRIES=0"), m)
		release := make(chan struct{})
		m.On(name, "work a bit", rig.Step{Say: "done", Until: release}, rig.Step{Status: 403})
		w.send("work a bit")
		m.Hears(t, "work a bit")
		w.send("refused words").Want(t, "status=queued")
		close(release)
		m.Hears(t, "refused words")
		b.Becomes("w", "idle")
		w.isNotShown()
		w.send("later words")
		rig.Contains(t, m.Hears(t, "later words").New, "refused words")
	})
}

func TestAnOrderThatAPersonStoppedIsNotRepeated(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	w := spawnWorker("codex", b, m)
	m.On("codex", "deploy it", rig.Step{Run: "touch began; sleep 60"})
	b.Parley("unit", "nudge", "w", "-m", "deploy it")
	rig.Eventually(t, "it has begun", func() bool { return b.Exists("began") })
	b.Press(w.pane, "Escape")
	rig.Contains(t, w.awaitNotice("w may have missed an order"), "deploy it")
	typeInto(b, w.pane, "no, stop")
	if heard := m.Hears(t, "no, stop").New; strings.Contains(heard, "deploy it") {
		t.Fatal(heard)
	}
}

func TestAnInterruptedTurnUnderAnUnknownScreenIsNotBusyForEver(t *testing.T) {
	for _, name := range []string{"claude", "gemini"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().WithAgents(name)
			w := spawnWorker(name, b, m)
			m.On(name, "think long", rig.Step{Say: "done", Until: make(chan struct{})})
			typeInto(b, w.pane, "think long")
			m.Hears(t, "think long")
			for _, key := range []string{"Escape", "C-u", "!"} {
				b.Press(w.pane, key)
				time.Sleep(300 * time.Millisecond)
			}
			b.Sees(w.pane, "shell mode")
			b.SQL(`UPDATE unit SET state = 'busy', since = since - 5000 WHERE handle = 'w'`) // The supervisor may have seen the input box.
			rig.Eventually(t, "its screen has come to rest", func() bool {
				return strings.Contains(w.send("waiting words").Text("warning"), "no input box")
			})
			b.Exits(1, rig.Stdout("problem unit w: "), "parley", "doctor")
		})
	}
}

func TestAQuestionInOpenCodeBlocksIt(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("opencode")
	w := spawnWorker("opencode", b, m)
	question := rig.ParseJSON(`{"question":"Which colour?","header":"Colour","options":[{"label":"Red","description":"Like a rose"}]}`).Value
	m.On("opencode", "ask me", rig.Step{Tool: "question", Input: map[string]any{"questions": []any{question}}})
	w.send("ask me")
	rig.Contains(t, w.awaitNotice("w is blocked at a dialog"), "Which colour?")
	w.send("behind it").Want(t, "status=deferred")
	b.Press(w.pane, "Enter")
	m.Hears(t, "behind it")
}

func TestCopilotTakesALineThatScrollsInItsBox(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("copilot")
	w := spawnWorker("copilot", b, m)
	b.Run("tmux", "resize-window", "-t", w.pane, "-x", "39", "-y", "11")
	time.Sleep(time.Second)
	const order = "Run the whole test suite again, and then tell me which of the tests are still failing on main"
	b.Parley("unit", "nudge", "w", "-m", order).Want(t, "rung=true")
	m.Hears(t, order)
}

func TestCodexIsWokenWithNoKeysBehindAScreenThatParleyDoesNotKnow(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	// It has a second account, which the sender knows nothing of.
	b.Run("mv", b.Path("~/.codex"), b.Path("~/work"))
	b.Run("ln", "-s", "work", b.Path("~/.codex"))
	w := spawnWorker("codex", b.With("CODEX_HOME="+b.Path("~/work")), m)
	b.Run("rm", b.Path("~/.codex"))
	w.Box = b

	b.Press(w.pane, "!")
	b.Sees(w.pane, "Shell mode")
	w.send("by the queue").Want(t, "rung=true")
	m.Hears(t, "by the queue")
	b.Becomes("w", "idle")
	rig.Contains(t, b.Screen(w.pane), "Shell mode")
}

func TestAnAnswerIsNotTakenForADialogOrForWork(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		t.Parallel()
		w := spawnWorker(name, b, m)
		const odd = "Working (1s • esc to interrupt) (esc to cancel, 1s)\n\n" +
			"Do you want to proceed? Would you like to see the diff?\n\n› 1. Yes\n\nenter to confirm"
		m.On(name, "answer oddly", rig.Step{Say: odd})
		w.send("answer oddly")
		b.Sees(w.pane, "see the diff?")
		b.Becomes("w", "idle")
		w.send("and again").Want(t, "rung=true")
		if inbox := b.Run("parley", "mail", "inbox"); strings.Contains(inbox, "blocked") {
			t.Fatal(inbox)
		}
	})
}

// This one waits out the real 30 seconds.
func TestAParentIsToldOnceOfAScreenThatParleyDoesNotKnow(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("gemini")
	w := spawnWorker("gemini", b, m)
	b.Press(w.pane, "!")
	b.Sees(w.pane, "shell mode")
	sent := time.Now()
	rig.Contains(t, w.send("waiting words").Want(t, "status=deferred").Text("warning"), "no input box", "parley unit focus w")
	b.Exits(1, rig.Stdout("problem unit w: ", "no input box"), "parley", "doctor")
	rig.Contains(t, w.awaitNotice("w cannot be woken"), "no input box", "parley unit focus w")
	if waited := time.Since(sent); waited < 30*time.Second {
		t.Fatalf("it was told after only %v", waited)
	}
	w.send("more words")
	b.SQL(`UPDATE obstacle SET since = since - 60000`)
	b.Run("parley", "watch", "--once")
	if inbox := b.Run("parley", "mail", "inbox"); strings.Count(inbox, "cannot be woken") != 1 {
		t.Fatal(inbox)
	}
	b.Press(w.pane, "Escape")
	m.Hears(t, "waiting words")
}

func TestCopilotRunsOnlyPreapprovedCommandsUnasked(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("copilot")
	b.Init()
	for i, c := range []struct{ flag, command, want string }{
		{"--no-color", "parley report --body 'It passes.'", "sent m1"},
		{"--no-color", "parley report --body done; touch ran", "Permission denied"},
		{"--no-color", "parley run --handle job -- touch ran", "Permission denied"},
		{"--deny-tool=shell", "parley report --body 'It passes.'", "denied"},
	} {
		m.On("copilot", numbered("try", i), rig.Step{Run: c.command})
		b.Run("copilot", c.flag, "-p", numbered("try", i))
		requests := m.Requests("")
		rig.Contains(t, requests[len(requests)-1].New, c.want)
	}
	b.WantNoFile("ran")
}

func TestGeminiIsNotGivenCodeWithItsBracketsRewritten(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("gemini")
	const code = "if a < b && c > d { return List<T>() }"
	m.On("gemini", "The rest: parley mail read m1", rig.Step{Run: "parley mail read m1"})
	b.Init().Parley("unit", "spawn", "--harness", "gemini", "--brief", "Write this: "+code)
	if heard := m.Hears(t, code); strings.Contains(heard.All, "&lt; b") {
		t.Fatal("it was also given the altered code")
	}
}

func TestAPromptThatIsTypedAheadNeitherLosesNorRepeatsAnything(t *testing.T) {
	for _, name := range []string{"claude", "codex", "opencode"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().WithAgents(name)
			w := spawnWorker(name, b, m)
			release := make(chan struct{})
			m.On(name, "think long", rig.Step{Say: "done", Until: release})
			b.Parley("mail", "send", "--to", "w", "--body", "earlier words", "--no-nudge")
			b.Parley("unit", "nudge", "w", "-m", "think long")
			m.Hears(t, "think long")
			w.send("later words").Want(t, "status=queued")
			typeInto(b, w.pane, "and the docs too")
			time.Sleep(time.Second)
			if name == "claude" { // The person takes it back.
				b.Press(w.pane, "Up")
				time.Sleep(500 * time.Millisecond)
				w.discardDraft("and the docs too")
			}
			close(release)
			heard := m.Hears(t, "later words").All
			b.Becomes("w", "idle")
			if times := strings.Count(heard, "earlier words"); times != 1 {
				t.Fatalf("the model heard the earlier mail %d times", times)
			}
			if inbox := b.Run("parley", "mail", "inbox"); strings.Contains(inbox, "missed an order") {
				t.Fatalf("the parent has:\n%s", inbox)
			}
		})
	}
}
