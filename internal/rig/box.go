package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/text"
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
}

// NewBox makes an empty one, with its hub in the usual place.
func NewBox(t testing.TB) *Box {
	t.Helper()
	base, err := os.MkdirTemp(root(), "")
	Must(t, err)
	b := &Box{T: t, Home: filepath.Join(base, "home"), Dir: filepath.Join(base, "app")}
	b.Hub = filepath.Join(b.Home, ".local/state/parley")
	bin, tmp := filepath.Join(base, "bin"), filepath.Join(base, "tmp")
	for _, dir := range []string{b.Home, b.Dir, bin, tmp} {
		Must(t, os.Mkdir(dir, 0o755))
	}
	path := bin + ":" + Tools()
	b.Env = []string{"HOME=" + b.Home, "PATH=" + path, "TMPDIR=" + tmp, "TMUX_TMPDIR=" + tmp, "LANG=C.UTF-8", "SHELL=/bin/sh", "TERM=xterm-256color"}
	b.Env = append(b.Env, "GORACE=halt_on_error=1 atexit_sleep_ms=0") // for a build with the race detector
	b.Write("~/.profile", "export PATH="+path+"\n")                   // A login shell would take the system's.
	b.Write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n")
	t.Cleanup(func() {
		if sockets, _ := filepath.Glob(filepath.Join(tmp, "tmux-*", "default")); len(sockets) == 0 {
			return
		}
		for pane := range strings.FieldsSeq(b.Try("tmux", "list-panes", "-a", "-F", "#{pane_id}").Stdout) {
			if t.Failed() {
				t.Logf("pane %s:\n%s", pane, b.Screen(pane))
			}
		}
		b.Try("tmux", "kill-server")
	})
	return b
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
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Dir, name)
}

// Write makes a file, which can be run if it is a script.
func (b *Box) Write(name, content string) {
	b.T.Helper()
	mode := map[bool]os.FileMode{true: 0o755, false: 0o644}[strings.HasPrefix(content, "#!")]
	Must(b.T, os.MkdirAll(filepath.Dir(b.Path(name)), 0o755))
	Must(b.T, os.WriteFile(b.Path(name), []byte(content), mode))
}

// Read gives a file's content, or nothing if it is not there.
func (b *Box) Read(name string) string {
	content, _ := os.ReadFile(b.Path(name))
	return string(content)
}

// Command prepares a program of the box.
func (b *Box) Command(ctx context.Context, argv ...string) *exec.Cmd {
	own := b.Path("~/../bin/" + argv[0])
	if _, err := os.Stat(own); err == nil {
		argv = slices.Concat([]string{own}, argv[1:])
	}
	argv = slices.Concat(b.Prefix, argv)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.Dir, b.Env, time.Second
	if b.tty != nil {
		cmd.Stdin = b.tty
	} else if b.stdin != "" {
		cmd.Stdin = strings.NewReader(b.stdin)
	}
	return cmd
}

// Result is what a program did.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.Code, r.Stdout, r.Stderr) }

// Try runs a program. It may be called from any goroutine.
func (b *Box) Try(argv ...string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	return b.TryUntil(ctx, argv...)
}

// TryUntil is Try that kills the program when ctx ends. Its code is then -1.
func (b *Box) TryUntil(ctx context.Context, argv ...string) Result {
	var stdout, stderr bytes.Buffer
	cmd := b.Command(ctx, argv...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Stderr: err.Error(), Code: -1}
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Exits runs a program, and fails the test unless it has this status.
func (b *Box) Exits(code int, argv ...string) Result {
	b.T.Helper()
	r := b.Try(argv...)
	if r.Code != code {
		b.T.Fatalf("%.300s: want exit %d, got %s", text.Command(argv), code, r)
	}
	return r
}

// Run gives the trimmed output of a program that must succeed.
func (b *Box) Run(argv ...string) string {
	b.T.Helper()
	return strings.TrimSpace(b.Exits(0, argv...).Stdout)
}

// Parley runs parley, which must succeed, and reads its JSON.
func (b *Box) Parley(args ...string) JSON {
	b.T.Helper()
	return ParseJSON(b.Run(append([]string{"parley", "--format=json"}, args...)...))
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

// JSON is a decoded value.
type JSON struct{ Value any }

// ParseJSON decodes the first value in s, or gives the zero JSON.
func ParseJSON(s string) (j JSON) {
	_ = json.NewDecoder(strings.NewReader(s)).Decode(&j.Value)
	return j
}

// At follows a path such as deliveries.0.rung.
func (j JSON) At(path string) JSON {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		object, _ := j.Value.(map[string]any)
		list, _ := j.Value.([]any)
		j.Value = object[step]
		for i, item := range list {
			if fmt.Sprint(i) == step {
				j.Value = item
			}
		}
	}
	return j
}

// Text is the value at a path as it prints, or nothing.
func (j JSON) Text(path string) string {
	if value := j.At(path).Value; value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// List is the items at a path.
func (j JSON) List(path string) (items []JSON) {
	list, _ := j.At(path).Value.([]any)
	for _, item := range list {
		items = append(items, JSON{item})
	}
	return items
}

// Want fails the test unless each path=value holds.
func (j JSON) Want(t testing.TB, pairs ...string) JSON {
	t.Helper()
	for _, pair := range pairs {
		if path, value, _ := strings.Cut(pair, "="); j.Text(path) != value {
			t.Fatalf("want %s in %s", pair, text.JSON(j.Value))
		}
	}
	return j
}

// Contains fails the test unless s holds each of the texts.
func Contains(t testing.TB, s string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(s, text) {
			t.Fatalf("want %q in:\n%.5000s", text, s)
		}
	}
}
