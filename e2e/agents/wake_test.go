//go:build agents

package agents

import (
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// worker is one real agent in a pane, put through each way of being woken.
type worker struct {
	*rig.Box
	model      *rig.Model
	name, pane string
}

func spawnWorker(name string, b *rig.Box, m *rig.Model) worker {
	spawned := b.Init().Parley("unit", "spawn", "--harness", name, "--handle", "w", "--brief", "Remember the word heliotrope.")
	spawned.Want(b.T, "!notes")
	m.Hears(b.T, "heliotrope")
	b.Becomes("w", "idle")
	return worker{Box: b, model: m, name: name, pane: spawned.Text("pane")}
}

// send gives the outcome of the wake-up. It first resets the budget of wake-ups, which is not under test.
func (w worker) send(body string) rig.JSON {
	w.SQL(`DELETE FROM wakeup WHERE ended <> 0 AND kind IN ('mail', 'hold')`)
	return w.Parley("mail", "send", "--to", "w", "--body", body).At("deliveries.0")
}

func TestWaking(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		t.Parallel()
		w := spawnWorker(name, b, m)
		for _, step := range []struct {
			name string
			run  func(worker, *testing.T)
		}{
			{"idle", worker.idle},
			{"busy", worker.busy},
			{"nudge", worker.nudge},
			{"dialog", worker.dialog},
			{"draft", worker.draft},
			{"copy mode", worker.copyMode},
			{"narrow", worker.narrow},
			{"resume", worker.resume},
			{"compact", worker.compact},
			{"clear", worker.clear},
			{"close", worker.close},
		} {
			passed := t.Run(step.name, func(t *testing.T) {
				step.run(worker{Box: b.For(t), model: m, name: name, pane: b.Unit("w").Text("pane")}, t)
			})
			if !passed { // Each step starts from the state that the last one left.
				return
			}
		}
		rig.Contains(t, w.Run("parley", "doctor"), "hooks last fired")
	})
}

// awaitNotice waits for mail about the worker, and gives it whole.
func (w worker) awaitNotice(subject string) (body string) {
	w.T.Helper()
	rig.Eventually(w.T, "its parent is told "+subject, func() bool {
		for _, m := range w.Parley("mail", "inbox").List("messages") {
			if m.Text("subject") == subject {
				body = w.Run("parley", "mail", "read", m.Text("id"))
			}
		}
		return body != ""
	})
	return body
}

func (w worker) paste(text string) {
	w.T.Helper()
	w.Run("tmux", "set-buffer", "--", text, ";", "paste-buffer", "-d", "-p", "-t", w.pane)
}

// discardDraft deletes a draft of up to two rows, as a person would.
func (w worker) discardDraft(draft string) {
	w.T.Helper()
	if strings.Contains(w.Screen(w.pane), "NORMAL") { // vim's mode
		w.Press(w.pane, "A")
	}
	for _, key := range []string{"Down", "End", "C-u", "BSpace", "DC", "BSpace"} {
		w.Press(w.pane, key)
		time.Sleep(100 * time.Millisecond)
	}
	rig.Eventually(w.T, "the draft is gone", func() bool { return !strings.Contains(w.Screen(w.pane), draft) })
}

func (w worker) idle(t *testing.T) { w.idleWakes(t, repeats(100)) }

func (w worker) idleWakes(t *testing.T, count int) {
	for i := range count {
		w.send(numbered("idle", i)).Want(t, "rung=true", "status=taken")
		rig.Contains(t, w.model.Hears(t, numbered("idle", i)).New, "You have new mail")
		w.Becomes("w", "idle")
	}
}

func (w worker) narrow(t *testing.T) {
	resize := func(width string) {
		time.Sleep(500 * time.Millisecond) // Gemini CLI stops drawing if it is resized as a turn ends.
		w.Run("tmux", "resize-window", "-t", w.pane, "-x", width)
		time.Sleep(time.Second)
	}
	resize("59")
	w.send("in a split").Want(t, "rung=true")
	w.Becomes("w", "idle")
	resize("160")
}

func (w worker) compact(t *testing.T) {
	if w.name == "gemini" { // It has no hook that tells.
		return
	}
	told := len(w.model.Requests("Your handle is w"))
	typeInto(w.Box, w.pane, "/compact")
	time.Sleep(3 * time.Second)
	w.Becomes("w", "idle")
	w.send("after the summary")
	rig.Eventually(t, "it is told who it is", func() bool { return len(w.model.Requests("Your handle is w")) > told })
	w.model.Hears(t, "after the summary")
	w.Becomes("w", "idle")
}

func (w worker) busy(t *testing.T) {
	for i := range repeats(20) {
		release := make(chan struct{})
		w.model.On(w.name, numbered("slow", i), rig.Step{Say: "done", Until: release})
		w.send(numbered("slow", i))
		w.model.Hears(t, numbered("slow", i))
		w.send(numbered("busy", i)).Want(t, "rung=false", "status=queued")
		w.Parley("unit", "nudge", "w", "-m", numbered("queued", i)).Want(t, "status=queued")
		close(release)
		heard := w.model.Hears(t, numbered("busy", i)).New
		rig.Contains(t, heard, numbered("queued", i))
		if strings.Contains(heard, "You have new mail") {
			t.Fatal("the mail came by a wake-up, and not at the end of the turn")
		}
		w.Becomes("w", "idle")
		w.SQL(`DELETE FROM wakeup`)
	}
	if inbox := w.Run("parley", "mail", "inbox"); strings.Contains(inbox, "missed an order") {
		t.Fatal(inbox)
	}
}

func (w worker) nudge(t *testing.T) {
	long := "two\nlines, @README and " + strings.Repeat("long ", 300) + "end"
	for _, order := range []string{"!touch ran", "/clear", `-n ends with ; and \`, long} {
		w.Parley("unit", "nudge", "w", "--message", order).Want(t, "rung=true")
		heard := w.model.Hears(t, order[strings.LastIndexByte(order, '\n')+1:]).New
		rig.Contains(t, heard, "rder from ")
		w.Becomes("w", "idle")
	}
	if w.Exists("ran") {
		t.Fatal("a nudge ran as a command")
	}
}

// held sends where nothing may be sent, and checks that nothing was.
func (w worker) held(t *testing.T, word string) {
	for i := range repeats(20) {
		w.send(numbered(word, i)).Want(t, "rung=false", "status=deferred")
		w.Exits(6, rig.Stderr("the nudge to w was not taken"), "parley", "unit", "nudge", "w", "-m", "1 y")
		w.Exits(6, rig.Stderr("w was not seen to clear"), "parley", "unit", "clear", "w")
	}
	if heard := w.model.Requests(word + "-"); len(heard) > 0 {
		t.Fatalf("a turn began: %s", heard[0].New)
	}
}

func (w worker) dialog(t *testing.T) {
	w.model.On(w.name, "ask first", rig.Step{Run: "touch approved", Escalate: true})
	w.send("ask first")
	w.Becomes("w", "blocked")
	w.Sees(w.pane, "touch approved")
	w.leavesDialogAlone(t)
}

// leavesDialogAlone ends with the dialog dismissed and the mail delivered.
func (w worker) leavesDialogAlone(t *testing.T) {
	w.held(t, "dialog")
	// Even with the hub wrong about it, the screen keeps the keys away.
	w.SQL(`UPDATE unit SET state = 'idle' WHERE handle = 'w'`)
	w.held(t, "dialog")
	w.SQL(`UPDATE unit SET state = 'blocked' WHERE handle = 'w'`)
	// A dialog that is dismissed fires no hook, and the mail still gets there.
	w.Run("tmux", "send-keys", "-t", w.pane, "Escape")
	rig.Eventually(t, "the mail gets there", func() bool {
		if strings.Contains(w.Screen(w.pane), "Reject permission") { // opencode --mini asks for a reason.
			w.Press(w.pane, "Enter")
			time.Sleep(time.Second)
		}
		return len(w.model.Requests(numbered("dialog", 0))) > 0
	})
	w.Becomes("w", "idle")
	w.WantNoFile("approved")
}

func (w worker) draft(t *testing.T) {
	const draft = "half a thought"
	w.Run("tmux", "send-keys", "-t", w.pane, "-l", draft)
	w.Sees(w.pane, draft)
	w.leavesDraftAlone(t, draft)
}

// leavesDraftAlone ends with the draft deleted and the mail delivered.
func (w worker) leavesDraftAlone(t *testing.T, draft string) {
	if w.name == "claude" || w.name == "opencode" { // Their channels go round a draft.
		for i := range repeats(20) {
			w.send(numbered("draft", i)).Want(t, "rung=true")
			w.Becomes("w", "idle")
		}
		w.Exits(6, rig.Stderr("w was not seen to clear"), "parley", "unit", "clear", "w")
	} else {
		w.held(t, "draft")
	}
	w.Sees(w.pane, draft)
	if len(w.model.Requests(draft)) > 0 || strings.Contains(w.Screen(w.pane), draft+"[") {
		t.Fatal("the draft was submitted or changed")
	}
	w.discardDraft(draft)
	w.model.Hears(t, numbered("draft", 0))
	w.Becomes("w", "idle")
}

func (w worker) copyMode(t *testing.T) {
	if w.name == "claude" || w.name == "opencode" {
		w.Run("tmux", "copy-mode", "-t", w.pane)
		w.send("in copy mode").Want(t, "rung=true")
		w.Becomes("w", "idle")
		w.Exits(6, rig.Stderr("w was not seen to clear"), "parley", "unit", "clear", "w")
		w.Run("tmux", "copy-mode", "-q", "-t", w.pane)
		return
	}
	w.Run("tmux", "copy-mode", "-t", w.pane)
	w.held(t, "scrolled")
	w.Run("tmux", "copy-mode", "-q", "-t", w.pane)
	w.model.Hears(t, numbered("scrolled", 0))
	w.Becomes("w", "idle")
}

func (w worker) resume(t *testing.T) {
	w.KillTmux()
	w.Becomes("w", "exited")
	w.Attach()
	rig.Contains(t, w.send("while away").Text("warning"), "has exited")
	w.Parley("unit", "resume", "--all").Want(t, "units.0.handle=w", "!units.0.notes")
	heard := w.model.Hears(t, "You have been resumed")
	rig.Contains(t, heard.New, "while away", "Your handle is w")
	rig.Contains(t, heard.All, "heliotrope")
	w.Becomes("w", "idle")
}

func (w worker) clear(t *testing.T) {
	w.Parley("unit", "clear", "w")
	w.send("after the reset").Want(t, "rung=true")
	heard := w.model.Hears(t, "after the reset")
	rig.Contains(t, heard.New, "Your handle is w")
	if strings.Contains(heard.All, "heliotrope") {
		t.Fatal("the old context is still there")
	}
	w.Becomes("w", "idle")
	w.Parley("unit", "who").Want(t, "units.0.handle=me", "units.1.handle=w", "!units.2")
}

func (w worker) close(t *testing.T) {
	w.Parley("unit", "close", "w")
	w.Unit("w").Want(t, "state=exited")
	w.Exits(1, rig.Stderr("can't find"), "tmux", "has-session", "-t", w.pane)
}

func TestTrustDialogIsNeverAnswered(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		stranger := b.Init().In("~/stranger").Repo()
		r := stranger.Try("parley", "--format=json", "unit", "spawn", "--harness", name, "--handle", "w", "--brief", "Begin.")
		if name == "opencode" { // which asks no such question
			rig.ParseJSON(r.Stdout).Want(t, "handle=w")
			return
		}
		spawned := rig.ParseJSON(r.Stdout).Want(t, "state=blocked")
		if r.Code != 6 {
			t.Fatal(r)
		}
		w := worker{Box: b, model: m, name: name, pane: spawned.Text("pane")}
		w.held(t, "trust")
		rig.Contains(t, strings.ToLower(b.Run("parley", "unit", "read", "w")), "trust")
		rig.Contains(t, b.Run("parley", "mail", "inbox"), "w is blocked")
		if heard := m.Requests(""); len(heard) > 0 {
			t.Fatalf("a turn ran behind the dialog: %s", heard[0].New)
		}
	})
}

// startWithPrompt is the command that opens a CLI's interface with a first prompt.
func startWithPrompt(name, prompt string) []string {
	switch name {
	case "claude":
		return []string{name, prompt}
	case "codex":
		return []string{name, "--no-daemon", prompt}
	case "opencode":
		return []string{name, "--prompt", prompt}
	default:
		return []string{name, "-i", prompt}
	}
}

func TestAnInterruptedTurnStrandsNoMail(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		never := make(chan struct{})
		m.On(name, "think long", rig.Step{Say: "done", Until: never})
		pane := b.Init().Pane(startWithPrompt(name, "think long")...)
		m.Hears(t, "think long")
		b.Parley("mail", "send", "--to", "app-"+name+"-1", "--body", "meanwhile").Want(t, "deliveries.0.status=queued")
		escapes := 1
		if name == "opencode" || name == "copilot" { // They ask for a second Escape.
			escapes = 2
		}
		for range escapes {
			b.Run("sh", "-c", "sleep 0.2; tmux send-keys -t $0 Escape", pane)
		}
		b.Run("sh", "-c", "sleep 1; tmux send-keys -t $0 C-u", pane) // Some give the prompt back as a draft.
		m.Hears(t, "meanwhile")
	})
}
