// Package headless makes one call to an agent CLI: a prompt in, an answer out,
// and no process or file left behind.
package headless

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// Limits on a call's output, in bytes.
const (
	maxAnswer = 1 << 20
	maxLine   = 16 << 20
	maxOutput = 256 << 20
	// maxComplaint is how much of an error's text is quoted.
	maxComplaint = 600
)

// Call is one call.
type Call struct {
	Harness harness.Harness
	harness.Job
	Prompt string
	Env    []string // all of it
	Limit  time.Duration
	// Stall, if set, ends a call whose stream breaks off, or whose requests keep failing,
	// for that long. Other silence may be thought, and only Limit ends it.
	Stall time.Duration
}

// Check refuses a harness that cannot be called here.
func Check(h harness.Harness) error {
	if h.Headless.Plan == nil {
		return fault.New(fault.Usage, "%s has no headless command", h.Name).WithHint("%s", h.Install)
	}
	_, err := h.Locate(cmp.Or(h.Program, h.Headless.Program))
	return err
}

// Run returns an answer only if the harness ended well and said something.
func Run(ctx context.Context, c Call) (a harness.Answer, err error) {
	if err := cmp.Or(Check(c.Harness), c.Tuning.Check()); err != nil {
		return a, err
	}
	if c.Scratch, err = os.MkdirTemp("", "parley-call-"); err != nil {
		return a, err
	}
	defer os.RemoveAll(c.Scratch)
	if err := os.Mkdir(c.tempDir(), 0o700); err != nil {
		return a, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	deadline := time.AfterFunc(c.Limit, func() { stop(fault.New(fault.TimedOut, "gave no answer within %v", c.Limit)) })
	defer deadline.Stop()

	c.Context = ctx
	c.Environ = proc.Env(c.Env).With("TMPDIR", c.tempDir())
	c.Query = func(query harness.Command) ([]byte, error) { return c.query(ctx, query) }
	plan, err := c.Harness.Headless.Plan(c.Job)
	if err != nil {
		return a, err
	}
	if err := furnish(c.Scratch, plan); err != nil {
		return a, err
	}

	out := &output{read: c.Harness.Headless.Read, stop: stop, watchdog: watchdog{limit: c.Stall, stop: stop}}
	defer out.watchdog.disarm()
	complaints := &proc.Tail{Limit: maxComplaint}
	cmd := c.command(ctx, plan)
	cmd.Stdin = strings.NewReader(c.Prompt)
	cmd.Stdout = out
	cmd.Stderr = complaints
	err = proc.Run(cmd)
	a = out.finish()
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		err = fmt.Errorf("failed (%w)", err)
	case !a.Done:
		err = errors.New("did not finish its turn")
	case strings.TrimSpace(a.Text) == "":
		err = errors.New("gave an empty answer")
	default:
		return a, nil
	}
	return harness.Answer{Usage: a.Usage}, explain(c.Harness.Title, err, cmp.Or(a.LastError, complaints.String()))
}

// tempDir takes whatever the harness leaves in its temporary directory, and goes with
// the scratch.
func (c Call) tempDir() string { return filepath.Join(c.Scratch, "tmp") }

func (c Call) command(ctx context.Context, plan harness.Command) *exec.Cmd {
	cmd := exec.CommandContext(ctx, plan.Argv[0], plan.Argv[1:]...)
	cmd.Dir = cmp.Or(plan.Dir, c.Dir)
	cmd.Env = slices.Concat(c.Env, plan.Env, []string{"PWD=" + cmd.Dir, "TMPDIR=" + c.tempDir()})
	return cmd
}

// query runs a command that a plan needs the output of. That goes to a file, because
// some harnesses exit before they have written all of a long text to a pipe.
func (c Call) query(ctx context.Context, query harness.Command) ([]byte, error) {
	printed, err := os.CreateTemp(c.Scratch, "query")
	if err != nil {
		return nil, err
	}
	defer os.Remove(printed.Name())
	defer printed.Close()
	complaints := &proc.Tail{Limit: maxComplaint}
	cmd := c.command(ctx, query)
	cmd.Stdout = printed
	cmd.Stderr = complaints
	err = proc.Run(cmd)
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		err = fmt.Errorf("could not report its settings (%w)", err)
	default:
		return os.ReadFile(printed.Name())
	}
	return nil, explain(c.Harness.Title, err, complaints.String())
}

func furnish(scratch string, plan harness.Command) error {
	var err error
	for _, file := range plan.Files {
		path := filepath.Join(scratch, file.Path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file.Content), 0o600))
	}
	for name, target := range plan.Links {
		if _, absent := os.Stat(target); absent == nil {
			err = errors.Join(err, os.Symlink(target, filepath.Join(scratch, name)))
		}
	}
	return err
}

// explain names the usual causes, and quotes the harness's own words.
func explain(title string, err error, said string) error {
	cause := ""
	switch said = text.Line(said, maxComplaint); {
	case said == "":
		return fmt.Errorf("%s %w", title, err)
	case regexp.MustCompile(`(?i)\b429\b|rate.?limit|quota|usage limit|too many requests`).MatchString(said):
		cause = ", and is rate-limited"
	case regexp.MustCompile(`(?i)\b401\b|logged in|log ?in\b|unauthori[sz]ed|authenticat|api.?key`).MatchString(said):
		cause = ", and is not logged in"
	}
	return fmt.Errorf("%s %w%s; it said: %q", title, err, cause, said)
}

// output reads a harness's stdout as it comes, and holds at most a line of it.
type output struct {
	read     func([]byte, *harness.Answer) harness.Progress
	stop     context.CancelCauseFunc
	watchdog watchdog

	answer  harness.Answer
	pending []byte
	total   int
}

func (o *output) Write(p []byte) (int, error) {
	o.total += len(p)
	for line := range bytes.Lines(p) {
		o.pending = append(o.pending, line...)
		if o.read != nil && bytes.HasSuffix(line, []byte("\n")) {
			o.watchdog.observe(o.read(o.pending, &o.answer))
			o.pending = o.pending[:0]
		}
	}
	if o.total > maxOutput || len(o.pending) > maxLine || len(o.answer.Text) > maxAnswer || o.read == nil && o.total > maxAnswer {
		flood := errors.New("flooded its output: an answer is limited to 1 MiB")
		o.stop(flood)
		return 0, flood
	}
	return len(p), nil
}

func (o *output) finish() harness.Answer {
	if o.read == nil {
		o.answer = harness.Answer{Text: string(o.pending), Done: true}
	} else {
		o.read(o.pending, &o.answer)
	}
	o.answer.Text = strings.ToValidUTF8(strings.TrimSpace(o.answer.Text), "\ufffd")
	return o.answer
}
