// Package headless makes one call to an agent CLI: a prompt in, an answer out,
// and no process or file left behind.
package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
)

// ErrUnfinished is the failure of a harness that exited with no error, and with no end to its turn.
var ErrUnfinished = errors.New("did not finish its turn")

// Call describes one call to a harness.
type Call struct {
	Harness harness.Harness
	harness.Job
	Prompt string
	Env    []string // the whole environment
	Limit  time.Duration
	// MayBeSilent accepts a finished turn with no final message.
	MayBeSilent bool
	// Stall, if set, ends a call whose stream breaks off, or whose requests keep failing,
	// for that long. During any other silence the model may be thinking, so only Limit applies.
	Stall time.Duration
	// OnUsage, if set, is called with the running total whenever the harness reports more. Calls do not overlap.
	OnUsage func(harness.Usage)
}

// Check refuses a harness that cannot be called here.
func Check(h harness.Harness) error {
	if h.Headless.Plan == nil {
		return fault.New(fault.Usage, "%s has no headless command", h.Name).WithHint("%s", h.Install)
	}
	_, err := h.Locate(cmp.Or(h.Program, h.Headless.Program))
	return err
}

// CheckReader is Check for a job that only reads.
func CheckReader(h harness.Harness) error {
	if h.Headless.Unconfined != "" {
		return fault.New(fault.Refused, "%s cannot be run read-only: %s", h.Title, h.Headless.Unconfined).WithHint("name another harness")
	}
	return Check(h)
}

// Run returns an answer only if the harness finished its turn and said something. A call that
// fails still reports its usage.
func Run(ctx context.Context, c Call) (harness.Answer, error) {
	check := CheckReader
	if c.Write {
		check = Check
	}
	if err := check(c.Harness); err != nil {
		return harness.Answer{}, err
	}
	if err := c.Tuning.Check(); err != nil {
		return harness.Answer{}, err
	}
	scratch, removeScratch, err := proc.TempDir("parley-call-")
	if err != nil {
		return harness.Answer{}, err
	}
	defer removeScratch()
	c.Scratch = scratch

	ctx, cancel := context.WithTimeoutCause(ctx, c.Limit, fault.New(fault.TimedOut, "gave no answer within %v", c.Limit))
	defer cancel()
	plan, err := c.prepare(ctx)
	if err != nil {
		return harness.Answer{}, err
	}
	return c.execute(ctx, plan)
}

// prepare asks the harness for its command, and fills the scratch directory for it.
func (c Call) prepare(ctx context.Context) (harness.Command, error) {
	if err := os.Mkdir(c.tempDir(), 0o700); err != nil {
		return harness.Command{}, err
	}
	job := c.Job
	job.Context = ctx
	job.Environ = proc.Env(c.Env).With("TMPDIR", c.tempDir())
	job.Query = func(query harness.Command) ([]byte, error) { return c.query(ctx, query) }
	plan, err := c.Harness.Headless.Plan(job)
	if err != nil {
		return harness.Command{}, err
	}
	return plan, c.writeFiles(plan)
}

// writeFiles makes the files and links that a plan needs. A link with no target is left out.
func (c Call) writeFiles(plan harness.Command) error {
	for _, file := range plan.Files {
		path := filepath.Join(c.Scratch, file.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Content), 0o600); err != nil {
			return err
		}
	}
	for name, target := range plan.Links {
		if _, err := os.Stat(target); err != nil {
			continue
		}
		if err := os.Symlink(target, filepath.Join(c.Scratch, name)); err != nil {
			return err
		}
	}
	return nil
}

// execute runs the planned command, and reads its answer.
func (c Call) execute(ctx context.Context, plan harness.Command) (harness.Answer, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := newOutput(c, stop)
	defer stdout.watchdog.disarm()
	stderr := &proc.Tail{Limit: maxQuotedError}

	cmd := c.command(ctx, plan)
	cmd.Stdin = strings.NewReader(c.Prompt)
	cmd.Stdout = stdout
	cmd.Stderr = io.MultiWriter(stderr, logWriter{stdout})
	stopFollowing := c.followTranscripts(stdout.addUsage)
	runErr := proc.Run(cmd)
	stopFollowing()
	answer := stdout.finish()
	if !c.Job.Write {
		answer.ExcuseUnoffered()
	}
	if err := c.checkResult(ctx, answer, runErr); err != nil {
		err = c.blameLimit(ctx, err, answer.Limit)
		failed := harness.Answer{Usage: answer.Usage, Denied: answer.Denied}
		return failed, explain(c.Harness.Title, err, cmp.Or(answer.LastError, stderr.String()))
	}
	return answer, nil
}

// checkResult says why a call's answer does not count, or returns nil if it does.
func (c Call) checkResult(ctx context.Context, answer harness.Answer, runErr error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case runErr != nil:
		return fmt.Errorf("failed (%w)", runErr)
	case !answer.Done:
		return ErrUnfinished
	case strings.TrimSpace(answer.Text) == "" && !c.MayBeSilent:
		return errors.New("gave an empty answer")
	default:
		return nil
	}
}

// tempDir is the harness's TMPDIR. It is inside the scratch directory, so that whatever the
// harness leaves there is removed.
func (c Call) tempDir() string { return filepath.Join(c.Scratch, "tmp") }

func (c Call) command(ctx context.Context, plan harness.Command) *exec.Cmd {
	cmd := exec.CommandContext(ctx, plan.Argv[0], plan.Argv[1:]...)
	cmd.Dir = cmp.Or(plan.Dir, c.Dir)
	cmd.Env = slices.Concat(proc.Env(c.Env).Without(plan.Unset...), plan.Env, []string{"PWD=" + cmd.Dir, "TMPDIR=" + c.tempDir()})
	return cmd
}

// query runs a command whose output a plan needs. The output goes to a file, because
// some harnesses exit before they have written all of a long text to a pipe.
func (c Call) query(ctx context.Context, query harness.Command) ([]byte, error) {
	stdout, err := os.CreateTemp(c.Scratch, "query")
	if err != nil {
		return nil, err
	}
	defer os.Remove(stdout.Name())
	defer stdout.Close()
	stderr := &proc.Tail{Limit: maxQuotedError}

	cmd := c.command(ctx, query)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	err = proc.Run(cmd)
	if ctx.Err() != nil {
		return nil, explain(c.Harness.Title, context.Cause(ctx), stderr.String())
	}
	if err != nil {
		return nil, explain(c.Harness.Title, fmt.Errorf("could not report its settings (%w)", err), stderr.String())
	}
	return os.ReadFile(stdout.Name())
}
