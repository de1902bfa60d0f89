package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

const beforeToolLimit = "so as to answer within this agent's time limit for a command"

// maxEchoed is the longest command line that a hint repeats.
const maxEchoed = 300

// waitFor runs a wait for at most timeout, and inside an agent for no longer than its shell tool
// allows. A time-out ends with the command that goes on waiting.
func (a *program) waitFor(timeout time.Duration, wait func(context.Context) error) error {
	allowed := a.caller().LimitWait(timeout)
	ctx, cancel := context.WithTimeout(a.ctx, allowed)
	defer cancel()
	err := wait(ctx)
	if !fault.Is(err, fault.TimedOut) {
		return err
	}
	const hint = "nothing was lost; to go on waiting: %s"
	if allowed == timeout {
		return fault.From(err).WithHint(hint, a.commandLine(a.args))
	}
	left := durationValue(timeout - allowed)
	return fault.New(fault.TimedOut, "%w; the wait was cut short, %s", err, beforeToolLimit).
		WithHint(hint, a.commandLine(withFlag(a.args, "--timeout", left.String())))
}

// commandLine writes arguments of parley's as a command for a hint. It only refers to one that is
// long, or that names a hub, whose URL may hold a password.
func (a *program) commandLine(args []string) string {
	line := "parley " + text.Command(args)
	if a.hubFlag != "" || len(line) > maxEchoed || strings.Contains(line, "\n") {
		return "the same command"
	}
	return line
}

// withFlag gives the arguments with a flag set to a value, in place of any that it had.
func withFlag(args []string, flag, value string) []string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	var others []string
	for i := 0; i < end; i++ {
		switch {
		case args[i] == flag:
			i++ // Its value follows.
		case !strings.HasPrefix(args[i], flag+"="):
			others = append(others, args[i])
		}
	}
	return slices.Concat(others, []string{flag, value}, args[end:])
}
