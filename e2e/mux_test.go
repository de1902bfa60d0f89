package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/mux"
)

// serveHerdr stands in for herdr, which has no package to install. It answers the
// requests that herdr's API documents, and keeps the terminals in a tmux server.
func serveHerdr(b *rig.Box) (socket string) {
	socket = b.Path("~/herdr.sock")
	listener, err := net.Listen("unix", socket)
	rig.Must(b.T, err)
	b.T.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil { // The test has ended.
				return
			}
			// After an error in either direction, parley's own failure shows.
			var request rig.JSON
			_ = json.NewDecoder(conn).Decode(&request.Value)
			_ = json.NewEncoder(conn).Encode(answerHerdr(b, request.Text("method"), request.At("params")))
			conn.Close()
		}
	}()
	return socket
}

func answerHerdr(b *rig.Box, method string, params rig.JSON) object {
	id := "%" + strings.TrimPrefix(params.Text("pane_id")+params.Text("target_pane_id"), "w1:p")
	if method != "tab.create" && method != "pane.list" && b.Try("tmux", "has-session", "-t", id).Code != 0 {
		return object{"error": object{"code": "pane_not_found", "message": "pane not found"}}
	}
	tmux := func(args ...string) string {
		return strings.TrimSuffix(b.Try(append([]string{"tmux", "-u"}, args...)...).Stdout, "\n")
	}
	describe := func(id string) rig.JSON {
		const format = `{"pane_id":"w1:p#{pane_id}","terminal_id":"term_#{pane_pid}","workspace_id":"w1","shell_pid":#{pane_pid},` +
			`"focused":#{?window_active,true,false},"scroll":{"offset_from_bottom":#{pane_in_mode}}}`
		described := tmux("display", "-p", "-t", id, format)
		return rig.ParseJSON(strings.Replace(described, "%", "", 1)) // tmux's %3 is herdr's w1:p3.
	}
	result := object{}
	switch method {
	case "pane.get":
		result["pane"] = describe(id).Value
	case "pane.list":
		var panes []any
		for id := range strings.FieldsSeq(tmux("list-panes", "-a", "-F", "#{pane_id}")) {
			panes = append(panes, describe(id).Value)
		}
		result["panes"] = panes
	case "pane.process_info":
		result["process_info"] = describe(id).Value
	case "pane.split":
		result["pane"] = describe(tmux("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", id, "exec sh")).Value
	case "tab.create":
		result["root_pane"] = describe(tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "exec sh")).Value
	case "pane.read":
		result["read"] = object{"text": tmux("capture-pane", "-p", "-e", "-t", id)}
	case "pane.send_input":
		if text := params.Text("text"); text != "" {
			b.Given(text).Try("tmux", "load-buffer", "-", ";", "paste-buffer", "-p", "-t", id)
		}
		if params.Text("keys") == "[enter]" {
			tmux("send-keys", "-t", id, "Enter")
		}
	case "pane.focus":
		tmux("select-window", "-t", id)
	case "pane.close":
		tmux("kill-pane", "-t", id)
	default:
		return object{"error": object{"code": "invalid_request", "message": "unknown method"}}
	}
	return object{"id": "parley", "result": result}
}

// TestMultiplexers is the conformance suite.
func TestMultiplexers(t *testing.T) {
	for _, name := range []string{"tmux", "herdr"} {
		t.Run(name, func(t *testing.T) {
			b := rig.NewBox(t).Through(rig.Terminal{Detached: true})
			first := b.Pane("sh")
			beside := mux.Pane{Mux: "tmux", ID: first, Server: b.Run("tmux", "display", "-p", "#{socket_path}")}
			if name == "herdr" {
				beside = mux.Pane{Mux: "herdr", ID: "w1:p0", Server: serveHerdr(b)}
			}
			for range 10 { // Some of tmux's commands would read an id of two digits as a time.
				b.Run("tmux", "new-window", "true")
			}
			for _, place := range []mux.Place{mux.Right, mux.Down, mux.Tab} {
				t.Run(string(place), func(t *testing.T) { conform(t.Context(), t, b.For(t), beside, place) })
			}
			b.Run("tmux", "has-session", "-t", first)
		})
	}
}

func conform(ctx context.Context, t *testing.T, b *rig.Box, beside mux.Pane, place mux.Place) {
	const odd = `-a;#{pane_id} %d $(x) 'é";`
	pane, err := mux.Open(ctx, beside, mux.Launch{
		Argv:  []string{"sh", "-c", `echo "$$ $OWN $0"; while read -r line; do echo "got $line."; done`, odd},
		Dir:   b.Dir,
		Title: odd,
		At:    place,
		Env:   b.Env,
		Own:   []string{"OWN=mine"},
	})
	rig.Must(t, err)
	var view mux.View
	sees := func(text string) {
		t.Helper()
		rig.Eventually(t, "the pane shows "+text, func() bool {
			view, err = pane.Look(ctx)
			return strings.Contains(view.String(), text)
		})
	}
	sees("mine " + odd)
	rig.Contains(t, view.String(), fmt.Sprint(view.PID, " mine")) // It is the pane's own process.
	rig.Must(t, pane.Paste(ctx, odd))
	rig.Must(t, pane.Enter(ctx))
	sees("got " + odd + ".")

	inTmux := "%" + strings.TrimLeft(strings.TrimPrefix(pane.ID, "w1:p"), "%")
	b.Run("tmux", "copy-mode", "-t", inTmux)
	if err := pane.Enter(ctx); !errors.Is(err, mux.ErrNoInput) {
		t.Errorf("in copy mode: %v", err)
	}
	b.Run("tmux", "copy-mode", "-q", "-t", inTmux)

	stale := pane
	stale.Token = "another"
	_, lookErr := stale.Look(ctx)
	for _, err := range []error{lookErr, stale.Paste(ctx, "x"), stale.Enter(ctx), stale.Focus(ctx)} {
		if !errors.Is(err, mux.ErrGone) {
			t.Errorf("with another token: %v", err)
		}
	}
	rig.Must(t, stale.Close(ctx))
	sees("got")
	if strings.Count(view.String(), "got") != 1 {
		t.Errorf("a key got through:\n%s", view)
	}

	if err := pane.Focus(ctx); pane.Mux == "tmux" && !errors.Is(err, mux.ErrNoClient) {
		t.Errorf("with no client: %v", err)
	}
	viewer := rig.NewBox(t)
	viewer.Sees(viewer.Pane("env", "-u", "TMUX", "tmux", "-S", b.Run("tmux", "display", "-p", "#{socket_path}"), "attach"), "[parley]")
	rig.Must(t, pane.Focus(ctx))
	rig.Must(t, pane.Close(ctx))
	if _, err := pane.Look(ctx); !errors.Is(err, mux.ErrGone) {
		t.Errorf("after closing: %v", err)
	}
}

func TestSpawningInHerdr(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("~/.config/parley/config.toml", standIns)
	b.Pane("sh")
	b = b.With("HERDR_PANE_ID=w1:p0", "HERDR_SOCKET_PATH="+serveHerdr(b))
	b.Parley("unit", "spawn", "--harness", "bot", "--handle", "w").Want(t, "pane=w1:p2", "!attach")
	b.Parley("mail", "send", "--to", "w", "--body", "b").Want(t, "deliveries.0.rung=true")
	b.Parley("unit", "close", "w")
}
