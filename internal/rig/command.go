package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/text"
)

// Command prepares a program of the box. Its Stderr is set to a file that is checked for
// a crash when the test ends. A test that replaces Stderr calls WantNoCrash itself.
func (b *Box) Command(ctx context.Context, argv ...string) *exec.Cmd {
	boxProgram := b.Path("~/../bin/" + argv[0])
	if _, err := os.Stat(boxProgram); err == nil {
		argv = slices.Concat([]string{boxProgram}, argv[1:])
	}
	argv = slices.Concat(b.Prefix, argv)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = b.Dir
	cmd.Env = b.Env
	cmd.Stderr = b.stderr
	cmd.WaitDelay = time.Second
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

// Try runs a program, and fails the test only if its output reports a crash. It may be
// called from any goroutine.
func (b *Box) Try(argv ...string) Result {
	b.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	return b.TryUntil(ctx, argv...)
}

// TryUntil is Try that kills the program when ctx ends. Its code is then -1.
func (b *Box) TryUntil(ctx context.Context, argv ...string) Result {
	b.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := b.Command(ctx, argv...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil { // It never started.
		return Result{Stderr: err.Error(), Code: -1}
	}
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	WantNoCrash(b.T, text.Command(argv), result.String())
	return result
}

// Message is what a program is expected to print. Stderr and Stdout make one.
type Message struct {
	onStdout bool
	phrases  []string
}

// Stderr expects each of the phrases on stderr.
func Stderr(phrase string, more ...string) Message {
	return Message{phrases: append([]string{phrase}, more...)}
}

// Stdout expects each of the phrases on stdout, where commands such as doctor explain a failure.
func Stdout(phrase string, more ...string) Message {
	return Message{onStdout: true, phrases: append([]string{phrase}, more...)}
}

// Exits runs a program, and fails the test unless it exits with this status and message.
func (b *Box) Exits(code int, message Message, argv ...string) Result {
	b.T.Helper()
	if len(message.phrases) == 0 || slices.Contains(message.phrases, "") {
		b.T.Fatalf("%.300s: the expected message is empty, so any output would match it", text.Command(argv))
	}
	result := b.wantCode(code, argv)
	output := result.Stderr
	if message.onStdout {
		output = result.Stdout
	}
	for _, phrase := range message.phrases {
		if !strings.Contains(output, phrase) {
			b.T.Fatalf("%.300s: want %q, got %.5000s", text.Command(argv), phrase, result)
		}
	}
	return result
}

// Succeeds runs a program that must succeed, and gives both of its outputs untrimmed.
func (b *Box) Succeeds(argv ...string) Result {
	b.T.Helper()
	return b.wantCode(0, argv)
}

func (b *Box) wantCode(code int, argv []string) Result {
	b.T.Helper()
	result := b.Try(argv...)
	if result.Code != code {
		b.T.Fatalf("%.300s: want exit %d, got %s", text.Command(argv), code, result)
	}
	return result
}

// Run gives the trimmed output of a program that must succeed.
func (b *Box) Run(argv ...string) string {
	b.T.Helper()
	return strings.TrimSpace(b.Succeeds(argv...).Stdout)
}

// Parley runs parley, which must succeed, and reads its JSON.
func (b *Box) Parley(args ...string) JSON {
	b.T.Helper()
	return ParseJSON(b.Run(append([]string{"parley", "--format=json"}, args...)...))
}
