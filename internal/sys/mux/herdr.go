package mux

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

// herdr is driven over its socket, one line of JSON each way. A pane's token is
// the id of its terminal, which herdr never gives to another.
type herdr struct{}

type params = map[string]any

type herdrPane struct {
	ID        string `json:"pane_id"`
	Terminal  string `json:"terminal_id"`
	Workspace string `json:"workspace_id"`
	Title     string `json:"terminal_title"`
	Focused   bool
	Scroll    struct {
		Offset int `json:"offset_from_bottom"`
	}
}

// herdrResult has the members of every answer that parley reads.
type herdrResult struct {
	Pane     herdrPane
	RootPane herdrPane `json:"root_pane"`
	Read     struct{ Text string }
	Process  struct {
		PID int `json:"shell_pid"`
	} `json:"process_info"`
}

func (herdr) here() Pane {
	if os.Getenv("HERDR_PANE_ID") == "" {
		return Pane{}
	}
	socket := os.Getenv("HERDR_SOCKET_PATH")
	if socket == "" {
		socket = filepath.Join(config.XDGConfigHome(), "herdr", "herdr.sock")
	}
	return Pane{Mux: "herdr", ID: os.Getenv("HERDR_PANE_ID"), Server: socket}
}

func (herdr) call(ctx context.Context, server, method string, p params) (herdrResult, error) {
	var answer struct {
		Result herdrResult
		Error  struct{ Code, Message string }
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", server)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return answer.Result, fmt.Errorf("%w (herdr is not running)", ErrGone)
	} else if err != nil {
		return answer.Result, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err = json.NewEncoder(conn).Encode(params{"id": "parley", "method": method, "params": p}); err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("herdr: %w", err)
	case strings.HasSuffix(answer.Error.Code, "not_found"):
		err = ErrGone
	case answer.Error.Code != "":
		err = fmt.Errorf("herdr: %s", answer.Error.Message)
	}
	return answer.Result, err
}

// get describes a pane, if it is still the one that was bound.
func (h herdr) get(ctx context.Context, p Pane) (herdrPane, error) {
	got, err := h.call(ctx, p.Server, "pane.get", params{"pane_id": p.ID})
	if err == nil && got.Pane.Terminal != p.Token {
		err = ErrGone
	}
	return got.Pane, err
}

func (h herdr) open(ctx context.Context, beside Pane, script string, l Launch) (Pane, error) {
	got, err := h.call(ctx, beside.Server, "pane.get", params{"pane_id": beside.ID})
	if err != nil {
		return Pane{}, err
	}
	if l.At == Right || l.At == Down {
		got, err = h.call(ctx, beside.Server, "pane.split", params{"target_pane_id": beside.ID, "direction": l.At, "cwd": l.Dir, "focus": false})
	} else {
		got, err = h.call(ctx, beside.Server, "tab.create", params{"workspace_id": got.Pane.Workspace, "label": l.Title, "cwd": l.Dir, "focus": false})
		got.Pane = got.RootPane
	}
	if err != nil {
		return Pane{}, err
	}
	pane := Pane{Mux: "herdr", ID: got.Pane.ID, Token: got.Pane.Terminal, Server: beside.Server}
	// herdr offers only a shell, and one that is still starting may drop its input.
	for err == nil {
		var view View
		if view, err = h.look(ctx, pane); view.String() != "" {
			break
		}
		err = errors.Join(err, Pause(ctx))
	}
	if err == nil {
		_, err = h.call(ctx, pane.Server, "pane.send_input",
			params{"pane_id": pane.ID, "text": " exec /bin/sh " + text.Shell(script), "keys": []string{"enter"}})
	}
	if err != nil {
		_ = pane.Close(context.WithoutCancel(ctx)) // The first error is the one to tell.
	}
	return pane, err
}

func (h herdr) bind(ctx context.Context, p Pane) (string, error) {
	got, err := h.call(ctx, p.Server, "pane.get", params{"pane_id": p.ID})
	return got.Pane.Terminal, err
}

func (h herdr) look(ctx context.Context, p Pane) (View, error) {
	pane, err := h.get(ctx, p)
	if err != nil {
		return View{}, err
	}
	process, err := h.call(ctx, p.Server, "pane.process_info", params{"pane_id": p.ID})
	if err != nil {
		return View{}, err
	}
	got, err := h.call(ctx, p.Server, "pane.read", params{"pane_id": p.ID, "source": "visible", "format": "ansi", "strip_ansi": false})
	// Scrolled back, the screen is not what the program is showing.
	view := View{Screen: screen.Parse(got.Read.Text), PID: process.Process.PID, NoInput: pane.Scroll.Offset > 0}
	view.Title = pane.Title
	return view, err
}

func (h herdr) paste(ctx context.Context, p Pane, text string) error {
	return h.send(ctx, p, params{"pane_id": p.ID, "text": text})
}

func (h herdr) enter(ctx context.Context, p Pane) error {
	return h.send(ctx, p, params{"pane_id": p.ID, "keys": []string{"enter"}})
}

func (h herdr) send(ctx context.Context, p Pane, input params) error {
	pane, err := h.get(ctx, p)
	if err != nil {
		return err
	}
	if pane.Scroll.Offset > 0 {
		return ErrNoInput
	}
	_, err = h.call(ctx, p.Server, "pane.send_input", input)
	return err
}

// act runs a method that takes only the pane.
func (h herdr) act(ctx context.Context, p Pane, method string) error {
	if _, err := h.get(ctx, p); err != nil {
		return err
	}
	_, err := h.call(ctx, p.Server, method, params{"pane_id": p.ID})
	return err
}

func (h herdr) focus(ctx context.Context, p Pane) error {
	if err := h.act(ctx, p, "pane.focus"); err != nil {
		return err
	}
	pane, err := h.get(ctx, p)
	if err == nil && !pane.Focused {
		return errors.New("herdr does not show the pane")
	}
	return err
}

func (h herdr) close(ctx context.Context, p Pane) error { return h.act(ctx, p, "pane.close") }
