package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	os.Exit(Main(m.Run, Build("crash", "internal/rig/testdata/crash")))
}

// envCase names the case that a copy of this test binary is to run.
const envCase = "PARLEY_RIG_CASE"

// verdict is a small test, and the text that it must fail with, or "" if it must pass.
type verdict struct {
	name    string
	test    func(t *testing.T)
	failure string
}

// wantVerdicts runs each test in a process of its own, where it is free to fail.
func wantVerdicts(t *testing.T, verdicts []verdict) {
	parent := t.Name()
	for _, v := range verdicts {
		if chosen := os.Getenv(envCase); chosen != "" {
			if chosen == v.name {
				v.test(t)
			}
			continue
		}
		t.Run(v.name, func(t *testing.T) {
			cmd := exec.Command(os.Args[0], "-test.run=^"+parent+"$")
			cmd.Env = append(os.Environ(), envCase+"="+v.name)
			output, err := cmd.CombinedOutput()
			failed := err != nil
			if failed != (v.failure != "") || !strings.Contains(string(output), v.failure) {
				t.Fatalf("want the failure %q, got %v:\n%s", v.failure, err, output)
			}
		})
	}
}

func inBox(test func(b *Box)) func(*testing.T) {
	return func(t *testing.T) { test(NewBox(t)) }
}

func TestACrashFailsTheTest(t *testing.T) {
	exitsTwo := func(argv ...string) func(*testing.T) {
		return inBox(func(b *Box) { b.Exits(2, Stderr("bad usage"), argv...) })
	}
	wantVerdicts(t, []verdict{
		{"a usage error", exitsTwo("crash", "usage"), ""},
		{"a panic", exitsTwo("crash", "panic"), "crashed"},
		{"a fatal error", exitsTwo("crash", "fatal"), "crashed"},
		{"out of memory", exitsTwo("crash", "memory"), "crashed"},
		{"a recovered panic", inBox(func(b *Box) { b.Run("crash", "recover") }), "crashed"},
		{"an ignored result", inBox(func(b *Box) { b.Try("crash", "panic") }), "crashed"},
		{"a shell that succeeds", inBox(func(b *Box) { b.Run("sh", "-c", "crash panic 2>&1 & wait") }), "crashed"},
		{"the background", inBox(func(b *Box) { _ = b.Command(b.T.Context(), "crash", "panic").Run() }), "crashed"},
		{"parley's log", inBox(func(b *Box) { b.Write("~/.local/share/parley/logs/hub.log", "panic: oops\n") }), "crashed"},
		{"a pane", inBox(func(b *Box) {
			b.Pane("sh", "-c", "crash panic; seq 200; touch done; sleep 60")
			Eventually(b.T, "it has crashed", func() bool { return b.Exists("done") })
		}), "crashed"},
	})
}

func TestACrashFailsAScript(t *testing.T) {
	script := func(text string) func(*testing.T) {
		return func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "case.txtar")
			Must(t, os.WriteFile(file, []byte(text+"\n# A later part.\nexec true\n"), 0o644))
			RunScripts(t, testscript.Params{Files: []string{file}})
		}
	}
	exits, err := filepath.Abs("../../e2e/testdata/bin/exits")
	Must(t, err)
	wantVerdicts(t, []verdict{
		{"a usage error", script("! exec crash usage"), ""},
		{"negated", script("! exec crash panic"), "crashed"},
		{"exits", script(fmt.Sprintf("exec '%s' 2 crash fatal", exits)), "crashed"},
		{"a shell that succeeds", script("exec sh -c 'crash panic; true'"), "crashed"},
		{"the background", script("! exec crash panic &\nwait"), "crashed"},
	})
}

func TestExitsChecksTheMessage(t *testing.T) {
	exits := func(code int, message Message) func(*testing.T) {
		return inBox(func(b *Box) { b.Exits(code, message, "crash", "usage") })
	}
	wantVerdicts(t, []verdict{
		{"a match", exits(2, Stderr("bad", "usage")), ""},
		{"another code", exits(1, Stderr("bad")), "want exit 1"},
		{"another message", exits(2, Stderr("bad", "other")), `want "other"`},
		{"another stream", exits(2, Stdout("bad")), `want "bad"`},
		{"an empty phrase", exits(2, Stderr("")), "is empty"},
		{"no phrase", exits(2, Message{}), "is empty"},
	})
}

func TestWant(t *testing.T) {
	document := ParseJSON(`{"empty":"","list":[{"n":1}]}`)
	for expectation, want := range map[string]bool{
		"empty=":     true,
		"list.0.n=1": true,
		"!missing":   true,
		"!list.1":    true,
		"missing=":   false,
		"list.1=":    false,
		"list.0.n=":  false,
		"!empty":     false,
		"!list.0":    false,
		"!lsit.0":    false,
		"!missing=":  false,
		"empty":      false,
	} {
		if got := document.meets(expectation); got != want {
			t.Errorf("%s is %v", expectation, got)
		}
	}
	if ParseJSON("not JSON").meets("!missing") {
		t.Error("output that is not JSON meets an expectation")
	}
}
