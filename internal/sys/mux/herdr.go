package mux

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/text"
)

// herdr is driven over its socket, one line of JSON each way. A pane's token is
// the id of its terminal, which herdr never gives to another.
type herdr struct{}

// herdrTokenVariable holds Launch.Token in the environment of a pane's own process, because
// herdr chooses a terminal's id itself.
const herdrTokenVariable = "PARLEY_PANE_TOKEN"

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
	Panes    []herdrPane
	RootPane herdrPane `json:"root_pane"`
	Read     struct{ Text string }
	Process  struct {
		PID int `json:"shell_pid"`
	} `json:"process_info"`
}

func (p herdrPane) on(server string) Pane {
	return Pane{Mux: herdrName, ID: p.ID, Token: p.Terminal, Server: server}
}

// isScrolledBack reports whether the pane shows its history, and not the program's screen.
func (p herdrPane) isScrolledBack() bool { return p.Scroll.Offset > 0 }

// call makes one request.
func (herdr) call(ctx context.Context, server, method string, args params) (herdrResult, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", server)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return herdrResult{}, fmt.Errorf("%w (herdr is not running)", ErrGone)
	}
	if err != nil {
		return herdrResult{}, err
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopWatching()

	request := params{"id": "parley", "method": method, "params": args}
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return herdrResult{}, fmt.Errorf("herdr: %w", err)
	}
	var answer struct {
		Result herdrResult
		Error  struct{ Code, Message string }
	}
	if err := json.NewDecoder(conn).Decode(&answer); err != nil {
		return herdrResult{}, fmt.Errorf("herdr: %w", err)
	}
	if strings.HasSuffix(answer.Error.Code, "not_found") {
		return herdrResult{}, ErrGone
	}
	if answer.Error.Code != "" {
		return herdrResult{}, fmt.Errorf("herdr: %s", answer.Error.Message)
	}
	return answer.Result, nil
}

// get describes a pane, if it is still the one that was bound.
func (h herdr) get(ctx context.Context, p Pane) (herdrPane, error) {
	result, err := h.call(ctx, p.Server, "pane.get", params{"pane_id": p.ID})
	if err != nil {
		return herdrPane{}, err
	}
	if result.Pane.Terminal != p.Token {
		return herdrPane{}, ErrGone
	}
	return result.Pane, nil
}

// pid returns the id of the pane's own process.
func (h herdr) pid(ctx context.Context, p Pane) (int, error) {
	result, err := h.call(ctx, p.Server, "pane.process_info", params{"pane_id": p.ID})
	return result.Process.PID, err
}

// open types the launch script's command into a new pane, since herdr starts only a shell.
func (h herdr) open(ctx context.Context, beside Pane, script string, l Launch) (Pane, error) {
	neighbour, err := h.call(ctx, beside.Server, "pane.get", params{"pane_id": beside.ID})
	if err != nil {
		return Pane{}, err
	}
	pane, err := h.create(ctx, beside, neighbour.Pane.Workspace, l)
	if err != nil {
		return Pane{}, err
	}
	if err := h.waitForShell(ctx, pane); err != nil {
		return pane, err
	}
	input := params{"pane_id": pane.ID, "text": " exec /bin/sh " + text.Shell(script), "keys": []string{"enter"}}
	_, err = h.call(ctx, pane.Server, "pane.send_input", input)
	return pane, err
}

// create makes a pane with a shell in it.
func (h herdr) create(ctx context.Context, beside Pane, workspace string, l Launch) (Pane, error) {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	args := params{"cwd": l.Dir, "focus": false, "env": params{herdrTokenVariable: l.Token}}
	if l.At == Right || l.At == Down {
		args["target_pane_id"] = beside.ID
		args["direction"] = l.At
		result, err := h.call(ctx, beside.Server, "pane.split", args)
		return result.Pane.on(beside.Server), err
	}
	args["workspace_id"] = workspace
	args["label"] = l.Title
	result, err := h.call(ctx, beside.Server, "tab.create", args)
	return result.RootPane.on(beside.Server), err
}

// waitForShell waits for a new pane's prompt. A shell that is still starting may drop input.
func (h herdr) waitForShell(ctx context.Context, p Pane) error {
	for {
		view, err := h.look(ctx, p)
		if err != nil {
			return err
		}
		if view.String() != "" {
			return nil
		}
		if err := Pause(ctx); err != nil {
			return err
		}
	}
}

func (h herdr) find(ctx context.Context, wanted Pane) (Pane, error) {
	result, err := h.call(ctx, wanted.Server, "pane.list", params{})
	if err != nil {
		return Pane{}, err
	}
	for _, listed := range result.Panes {
		pane := listed.on(wanted.Server)
		if pane.Token == wanted.Token {
			return pane, nil
		}
		pid, err := h.pid(ctx, pane)
		if errors.Is(err, ErrGone) { // It has closed since it was listed.
			continue
		}
		if err != nil {
			return Pane{}, err
		}
		process, _ := proc.Find(pid) // A process that has ended has no variables.
		if token, _ := process.Getenv(herdrTokenVariable); token == wanted.Token {
			return pane, nil
		}
	}
	return Pane{}, ErrGone
}

func (h herdr) bind(ctx context.Context, p Pane) (string, error) {
	result, err := h.call(ctx, p.Server, "pane.get", params{"pane_id": p.ID})
	return result.Pane.Terminal, err
}

func (h herdr) look(ctx context.Context, p Pane) (View, error) {
	pane, err := h.get(ctx, p)
	if err != nil {
		return View{}, err
	}
	pid, err := h.pid(ctx, p)
	if err != nil {
		return View{}, err
	}
	result, err := h.call(ctx, p.Server, "pane.read", params{"pane_id": p.ID, "source": "visible", "format": "ansi", "strip_ansi": false})
	if err != nil {
		return View{}, err
	}
	view := View{Screen: screen.Parse(result.Read.Text), PID: pid, ExitStatus: unknownExitStatus, NoInput: pane.isScrolledBack()}
	view.Title = pane.Title
	return view, nil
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
	if pane.isScrolledBack() {
		return ErrNoInput
	}
	_, err = h.call(ctx, p.Server, "pane.send_input", input)
	return err
}

// callOnPane calls a method that takes only a pane id, if the pane is still the bound one.
func (h herdr) callOnPane(ctx context.Context, p Pane, method string) error {
	if _, err := h.get(ctx, p); err != nil {
		return err
	}
	_, err := h.call(ctx, p.Server, method, params{"pane_id": p.ID})
	return err
}

func (h herdr) focus(ctx context.Context, p Pane) error {
	if err := h.callOnPane(ctx, p, "pane.focus"); err != nil {
		return err
	}
	pane, err := h.get(ctx, p)
	if err != nil {
		return err
	}
	if !pane.Focused {
		return errors.New("herdr does not show the pane")
	}
	return nil
}

func (h herdr) close(ctx context.Context, p Pane) error { return h.callOnPane(ctx, p, "pane.close") }
