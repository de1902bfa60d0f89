package rig

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/hub"
)

// Box is one user's machine: a home, a workspace, a hub and a tmux server.
type Box struct {
	T         testing.TB
	Home, Dir string
	Hub       string
	Env       []string
	// Prefix goes before each command, to run it in a test host.
	Prefix []string

	stdin    string
	tty      *os.File
	terminal Terminal
	keyboard *keyboard
	// stderr collects the errors of the programs that Command has prepared.
	stderr *os.File
}

// NewBox makes an empty box, with its hub in the usual place.
func NewBox(t testing.TB) *Box {
	t.Helper()
	base, err := os.MkdirTemp(root(), "")
	Must(t, err)
	b := &Box{T: t, Home: filepath.Join(base, "home"), Dir: filepath.Join(base, "app"), keyboard: &keyboard{}}
	b.Hub = filepath.Join(b.Home, ".local/state/parley")
	bin := filepath.Join(base, "bin")
	tmp := filepath.Join(base, "tmp")
	for _, dir := range []string{b.Home, b.Dir, bin, tmp} {
		Must(t, os.Mkdir(dir, 0o755))
	}
	path := bin + ":" + Tools()
	b.Env = []string{
		"HOME=" + b.Home,
		"PATH=" + path,
		"TMPDIR=" + tmp,
		"TMUX_TMPDIR=" + tmp,
		"LANG=C.UTF-8",
		"SHELL=/bin/sh",
		"TERM=xterm-256color",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0", // for a build with the race detector
	}
	if dir := os.Getenv(envCover); dir != "" {
		// Panes, hooks and background processes inherit it too.
		b.Env = append(b.Env, "GOCOVERDIR="+dir)
	}
	b.Write("~/.profile", "export PATH="+path+"\n") // A login shell would take the system's.
	b.Write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n")
	b.stderr, err = os.OpenFile(filepath.Join(base, "stderr"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	Must(t, err)
	t.Cleanup(b.checkLogs)
	t.Cleanup(b.checkStderr)
	t.Cleanup(func() { b.stopTmux(tmp) })
	return b
}

// stopTmux checks every pane for a crash, and ends the box's tmux server if it has one.
func (b *Box) stopTmux(socketDir string) {
	sockets, _ := filepath.Glob(filepath.Join(socketDir, "tmux-*", "default")) // The pattern is well formed.
	if len(sockets) == 0 {
		return
	}
	for pane := range strings.FieldsSeq(b.Try("tmux", "list-panes", "-a", "-F", "#{pane_id}").Stdout) {
		b.Try("tmux", "capture-pane", "-p", "-J", "-S", "-", "-t", pane) // Try checks the output.
		if b.T.Failed() {
			b.T.Logf("pane %s:\n%s", pane, b.Screen(pane))
		}
	}
	b.Try("tmux", "kill-server")
}

// On gives the box a new hub on an engine.
func (b *Box) On(engine string) *Box {
	if engine == "postgres" {
		Need(b.T, "initdb", "postgresql")
	}
	location, err := NewHub(engine)
	Must(b.T, err)
	return b.At(location)
}

// At is the box with this hub.
func (b *Box) At(location string) *Box {
	b = b.With("PARLEY_HUB=" + location)
	b.Hub = location
	return b
}

// With is the box with more variables.
func (b Box) With(env ...string) *Box {
	b.Env = slices.Concat(b.Env, env)
	return &b
}

// As is the box as a script with this handle.
func (b *Box) As(handle string) *Box { return b.With("PARLEY_UNIT=" + handle) }

// Given is the box with this on stdin.
func (b Box) Given(stdin string) *Box {
	b.stdin = stdin
	return &b
}

// In is the box in another directory.
func (b Box) In(dir string) *Box {
	b.Dir = b.Path(dir)
	return &b
}

// For is the box in a subtest.
func (b Box) For(t testing.TB) *Box {
	b.T = t
	return &b
}

// Path resolves a name in the workspace or, after ~/, in the home.
func (b *Box) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(b.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Dir, name)
}

// Write makes a file, which can be run if it is a script.
func (b *Box) Write(name, content string) {
	b.T.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Must(b.T, os.MkdirAll(filepath.Dir(b.Path(name)), 0o755))
	Must(b.T, os.WriteFile(b.Path(name), []byte(content), mode))
}

// Read gives a file's content, or "" if it is not there.
func (b *Box) Read(name string) string {
	content, err := os.ReadFile(b.Path(name))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		b.T.Errorf("reading %s: %v", name, err)
	}
	return string(content)
}

// Repo makes the workspace a git repository with one commit.
func (b *Box) Repo() *Box {
	b.T.Helper()
	b.Write("README", "a project\n")
	b.Run("sh", "-c", "git init -q && git add -A && git commit -qm first")
	return b
}

// SQL changes the hub behind parley's back.
func (b *Box) SQL(statement string) {
	b.T.Helper()
	h, err := hub.Open(context.Background(), b.Hub)
	Must(b.T, err)
	defer h.Close()
	Must(b.T, h.Write(context.Background(), func(tx *hub.Tx) error { return tx.Exec(statement) }))
}

// Unit is a unit's row of the status.
func (b *Box) Unit(handle string) JSON {
	b.T.Helper()
	rows := b.Parley("status", "--all").List("units")
	for _, row := range rows {
		if row.Text("handle") == handle {
			return row
		}
	}
	return JSON{}
}

// Becomes waits until a unit is in a state.
func (b *Box) Becomes(handle, state string) {
	b.T.Helper()
	Eventually(b.T, handle+" is "+state, func() bool { return b.Unit(handle).Text("state") == state })
}

// Exists reports whether a file is there.
func (b *Box) Exists(name string) bool {
	_, err := os.Lstat(b.Path(name))
	return err == nil
}

// WantNoFile fails the test if a file is there.
func (b *Box) WantNoFile(name string) {
	b.T.Helper()
	if b.Exists(name) {
		b.T.Fatalf("%s exists", name)
	}
}
