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
	"github.com/parley/parley/internal/harness"
	"github.com/parley/parley/internal/proc"
	"github.com/parley/parley/internal/text"
)

// Limits on a call's output, in bytes.
const (
	maxAnswer = 1 << 20
	maxLine   = 16 << 20
	maxOutput = 256 << 20
)

// Call is one call.
type Call struct {
	Harness harness.Harness
	harness.Job
	Prompt string
	Env    []string // all of it
	Limit  time.Duration
	// Stall, if set, ends a call whose output shows no progress for that long.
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
	plan, err := c.Harness.Headless.Plan(c.Job)
	if err := cmp.Or(err, furnish(c.Scratch, plan)); err != nil {
		return a, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(c.Limit, func() { stop(fault.New(fault.TimedOut, "gave no answer within %v", c.Limit)) }).Stop()
	out := &output{read: c.Harness.Headless.Read, stop: stop, stall: cmp.Or(c.Stall, 2*c.Limit)}
	out.stalled = time.AfterFunc(out.stall, func() { stop(fault.New(fault.TimedOut, "showed no progress for %v", c.Stall)) })
	defer out.stalled.Stop()

	complaints := &proc.Tail{Limit: 600}
	cmd := exec.CommandContext(ctx, plan.Argv[0], plan.Argv[1:]...)
	cmd.Dir = cmp.Or(plan.Dir, c.Dir)
	// Whatever it leaves in the temporary directory goes with the scratch.
	cmd.Env = slices.Concat(c.Env, plan.Env, []string{"PWD=" + cmd.Dir, "TMPDIR=" + filepath.Join(c.Scratch, "tmp")})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Prompt), out, complaints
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
	return harness.Answer{Usage: a.Usage}, explain(c.Harness.Title, err, cmp.Or(a.Trouble, complaints.String()))
}

func furnish(scratch string, plan harness.Command) error {
	err := os.Mkdir(filepath.Join(scratch, "tmp"), 0o700)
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
	switch said = text.Line(said, 600); {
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
	read    func([]byte, *harness.Answer) bool
	stop    context.CancelCauseFunc
	stall   time.Duration
	stalled *time.Timer

	answer  harness.Answer
	pending []byte
	total   int
}

func (o *output) Write(p []byte) (int, error) {
	o.total += len(p)
	progress := o.read == nil
	for line := range bytes.Lines(p) {
		if o.pending = append(o.pending, line...); o.read != nil && line[len(line)-1] == '\n' {
			progress = o.read(o.pending, &o.answer) || progress
			o.pending = o.pending[:0]
		}
	}
	if progress {
		o.stalled.Reset(o.stall)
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
