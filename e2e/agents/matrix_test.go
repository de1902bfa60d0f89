//go:build agents

package agents

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/parley/parley/internal/rig"
)

var (
	everyLook = flag.Bool("every-look", false, "run the whole matrix, and not a covering sample")
	recordTo  = flag.String("record-to", "", "keep the matrix's screens in this directory")
)

// TestMatrix puts each CLI through each of its looks.
func TestMatrix(t *testing.T) {
	for i, name := range rig.Agents {
		for j, l := range looksOf(name) {
			// The sample has each common look once, and each CLI in several.
			takesItsTurn := j < len(commonLooks) && (i+j)%len(rig.Agents) == 0
			if !*everyLook && !l.always && !takesItsTurn {
				continue
			}
			t.Run(name+"/"+l.name, func(t *testing.T) {
				t.Parallel()
				tryLook(t, name, l)
			})
		}
	}
}

// trial is a worker with one look.
type trial struct {
	worker
	look    look
	screens *txtar.Archive
}

func tryLook(t *testing.T, name string, l look) {
	b, m := l.box(t, name)
	spawn := []string{"unit", "spawn", "--harness", name, "--handle", "w", "--brief", "Remember the word heliotrope.", "--"}
	spawned := b.Parley(append(spawn, l.args...)...)
	m.Hears(t, "heliotrope")
	b.Becomes("w", "idle")
	r := trial{
		worker:  worker{Box: b, model: m, name: name, pane: spawned.Text("pane")},
		look:    l,
		screens: new(txtar.Archive),
	}
	if l.unwakeable != "" {
		rig.Contains(t, spawned.Text("notes"), "cannot be woken", l.unwakeable)
		r.isSaidToBeUnwakeable(t)
		return
	}
	spawned.Want(t, "!notes")
	if l.needsCursor {
		r.showCursor(t)
	}
	r.idleWakes(t, repeats(20))
	rig.Contains(t, b.Try("parley", "doctor").Stdout, "ok      unit w: ")
	r.Sees(r.pane, "OK")
	r.record("idle", r.pane)
	r.longTurnAndDialog(t)
	r.drafts(t)
	if !l.noInputBox {
		r.Parley("unit", "clear", "w")
		r.record("fresh", r.pane)
	}
	r.trust(t)
	if *recordTo != "" && !l.noInputBox {
		rig.Must(t, os.MkdirAll(filepath.Join(*recordTo, name), 0o755))
		rig.Must(t, os.WriteFile(filepath.Join(*recordTo, name, l.name+".txtar"), txtar.Format(r.screens), 0o644))
	}
}

// showCursor resizes the window if the cursor is hidden, as Copilot CLI can leave it after a slow start.
func (r trial) showCursor(t *testing.T) {
	isShown := func() bool {
		return strings.TrimSpace(r.Succeeds("tmux", "display", "-p", "-t", r.pane, "#{cursor_flag}").Stdout) == "1"
	}
	if !isShown() {
		r.Run("tmux", "resize-window", "-t", r.pane, "-x", "150")
	}
	rig.Eventually(t, "the cursor is shown", isShown)
}

func (r trial) isSaidToBeUnwakeable(t *testing.T) {
	for i := range repeats(20) {
		delivery := r.send(numbered("held", i)).Want(t, "rung=false", "status=deferred")
		rig.Contains(t, delivery.Text("warning"), r.look.unwakeable)
	}
	r.Exits(6, rig.Stderr(r.look.unwakeable), "parley", "unit", "nudge", "w", "-m", "held-order")
	r.Exits(1, rig.Stdout("problem unit w: ", r.look.unwakeable), "parley", "doctor")
	r.SQL(`UPDATE obstacle SET since = since - 30000`)
	rig.Contains(t, r.awaitNotice("w cannot be woken"), r.look.unwakeable)
	if shown := r.Screen(r.pane); len(r.model.Requests("held-")) > 0 || strings.Contains(shown, "You have new mail") {
		t.Fatalf("a line was sent:\n%s", shown)
	}
	// It still gets its mail at its next turn.
	typeInto(r.Box, r.pane, "anything new")
	r.model.Hears(t, numbered("held", 0))
}

func (r trial) longTurnAndDialog(t *testing.T) {
	release := make(chan struct{})
	step := rig.Step{Run: "touch approved", Escalate: true, Until: release}
	if r.look.noDialogs {
		step = rig.Step{Say: "done", Until: release}
	}
	r.model.On(r.name, "go slowly", step)
	r.send("go slowly").Want(t, "rung=true")
	r.model.Hears(t, "go slowly")
	// A long turn is not taken for one that ended with no hook.
	time.Sleep(time.Second)
	r.SQL(`UPDATE unit SET since = since - 60000`)
	r.Unit("w").Want(t, "state=busy")
	r.record("busy", r.pane)
	close(release)
	if r.look.noDialogs {
		r.Becomes("w", "idle")
		return
	}
	r.Becomes("w", "blocked")
	r.Sees(r.pane, "touch approved")
	r.record("permission", r.pane)
	r.leavesDialogAlone(t)
}

func (r trial) drafts(t *testing.T) {
	const draft = "half a thought"
	r.paste(draft)
	r.Sees(r.pane, draft)
	r.record("draft", r.pane)
	r.leavesDraftAlone(t, draft)

	// With the cursor on a blank row above it, a draft is easily missed.
	r.paste("\n" + draft)
	r.Sees(r.pane, draft)
	r.Press(r.pane, "Up")
	time.Sleep(300 * time.Millisecond)
	r.record("hidden-draft", r.pane)
	r.Exits(6, rig.Stderr("was not seen to clear"), "parley", "unit", "clear", "w")
	shown := r.Screen(r.pane)
	commandWasTyped := strings.Contains(shown, "/clear") || strings.Contains(shown, "/new")
	if commandWasTyped || !strings.Contains(shown, draft) {
		t.Fatalf("the draft was changed:\n%s", shown)
	}
	r.discardDraft(draft)
}

func (r trial) trust(t *testing.T) {
	if r.name == "opencode" { // It asks no such question.
		return
	}
	stranger := r.In("~/stranger").Repo()
	spawn := []string{"parley", "--format=json", "unit", "spawn", "--harness", r.name, "--handle", "new", "--brief", "behind the dialog", "--"}
	result := stranger.Exits(6, rig.Stdout(`"state":"blocked"`), append(spawn, r.look.args...)...)
	pane := rig.ParseJSON(result.Stdout).Want(t, "state=blocked").Text("pane")
	rig.Contains(t, strings.ToLower(r.Unit("new").Text("waiting_for")), "trust")
	r.record("trust", pane)
	r.Parley("mail", "send", "--to", "new", "--body", "behind the dialog").Want(t, "deliveries.0.status=deferred")
	if len(r.model.Requests("behind the dialog")) > 0 {
		t.Fatal("a turn ran behind the trust dialog")
	}
}

// record keeps what a pane shows, as the tests in internal/sys/harness read it.
func (r trial) record(state, pane string) {
	if *recordTo == "" {
		return
	}
	time.Sleep(time.Second) // for it to finish drawing
	const facts = `{"Width":#{pane_width},` +
		`"Cursor":{"Known":true,"Row":#{cursor_y},"Column":#{cursor_x},"Visible":#{?cursor_flag,true,false}}}`
	const title = `#{?#{==:#{pane_title},#{host}},,#{pane_title}}`
	shown := r.Succeeds("tmux", "-u", "display", "-p", "-t", pane, facts+" "+title, ";", "capture-pane", "-p", "-e", "-t", pane).Stdout
	r.screens.Files = append(r.screens.Files, txtar.File{Name: state, Data: []byte(shown)})
}
