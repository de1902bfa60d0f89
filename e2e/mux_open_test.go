package e2e

import (
	"context"
	"errors"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/screen"
)

// startTmux starts a server with one pane, and returns that pane.
func startTmux(t *testing.T) (*rig.Box, mux.Pane) {
	b := rig.NewBox(t).Through(rig.Terminal{Detached: true})
	id := b.Pane("sh")
	return b, mux.Pane{Mux: "tmux", ID: id, Server: b.Run("tmux", "display", "-p", "#{socket_path}")}
}

func TestAPlannedPaneIsFoundByItsToken(t *testing.T) {
	for _, name := range []string{"tmux", "detached", "herdr"} {
		t.Run(name, func(t *testing.T) {
			b, beside := startTmux(t)
			switch name {
			case "detached":
				beside = mux.Pane{}
				t.Setenv("TMUX_TMPDIR", b.Path("~/../tmp"))
			case "herdr":
				beside = mux.Pane{Mux: "herdr", ID: "w1:p0", Server: serveHerdr(b)}
			}
			planned := mux.Planned(beside, mux.NewToken())
			if _, err := planned.Find(t.Context()); !errors.Is(err, mux.ErrGone) {
				t.Fatalf("before it is opened: %v", err)
			}

			launch := mux.Launch{Argv: []string{"sh", "-c", "echo started; read -r line"}, Dir: b.Dir, Env: b.Env, Token: planned.Token}
			opened, err := mux.Open(t.Context(), beside, launch)
			rig.Must(t, err)
			rig.Eventually(t, "the program starts", func() bool {
				view, _ := opened.Look(t.Context())
				return view.ExitStatus == -1 && screen.Has(view.Lines, "started")
			})
			if name != "herdr" { // A new pane has no option yet.
				b.Run("tmux", "set-option", "-p", "-u", "-t", opened.ID, "@parley")
			}
			if found, err := planned.Find(t.Context()); err != nil || found != opened {
				t.Fatalf("found %+v, %v; want %+v", found, err, opened)
			}
			if _, err := mux.Planned(beside, planned.Token[:8]).Find(t.Context()); !errors.Is(err, mux.ErrGone) {
				t.Errorf("with a part of the token: %v", err)
			}

			rig.Must(t, planned.Close(t.Context()))
			if _, err := opened.Look(t.Context()); !errors.Is(err, mux.ErrGone) {
				t.Errorf("after it is closed: %v", err)
			}
		})
	}
}

func TestAnInterruptedOpenClosesItsPane(t *testing.T) {
	b, beside := startTmux(t)
	panes := func() string { return b.Run("tmux", "list-panes", "-a", "-F", "#{pane_id}") }
	before := panes()
	// The hook holds back tmux's answer, after the pane has been made.
	b.Run("tmux", "set-hook", "-g", "after-new-window", "wait-for answer")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() {
		_, err := mux.Open(ctx, beside, mux.Launch{Argv: []string{"sleep", "600"}, Dir: b.Dir, Env: b.Env})
		result <- err
	}()
	rig.Eventually(t, "the pane is made", func() bool { return panes() != before })
	cancel()
	b.Run("tmux", "wait-for", "-S", "answer")
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("Open gave %v", err)
	}
	if after := panes(); after != before {
		t.Errorf("the panes are %q, want %q", after, before)
	}
}

func TestADeadPaneHasAnExitStatus(t *testing.T) {
	b, beside := startTmux(t)
	for script, want := range map[string]int{"exit 3": 3, "kill -9 $$": 137} {
		pane, err := mux.Open(t.Context(), beside, mux.Launch{Argv: []string{"sh", "-c", script}, Dir: b.Dir, Env: b.Env})
		rig.Must(t, err)
		rig.Eventually(t, "the status of "+script+" is known", func() bool {
			view, err := pane.Look(t.Context())
			return err == nil && view.Dead && view.ExitStatus == want
		})
	}
}
