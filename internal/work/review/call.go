package review

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
)

const (
	// MaxCall is the longest that a model's call or a cited command may take.
	MaxCall = 600 * time.Second
	// stallTimeout is how long a model may print nothing, unless the user has set a limit.
	stallTimeout = 90 * time.Second
)

// CheckTimeout refuses a limit on a call that is out of range. Zero means the default limits.
func CheckTimeout(milliseconds int) error {
	if milliseconds < 0 || milliseconds > int(MaxCall.Milliseconds()) {
		return fault.New(fault.Usage, "--timeout-ms is from 1 to the limit of %d", MaxCall.Milliseconds())
	}
	return nil
}

// ReachHint says what to look at when the named harnesses do not answer.
func ReachHint(names string) string {
	return "see that " + names + " runs and is logged in, and that this shell may reach the network; or give --with another harness"
}

// checkNetwork fails at once where no program may open a socket, as in Codex's sandbox. A harness
// would retry there for minutes, and not say why. One of the user's own may need no network.
func checkNetwork(readers []Reader) error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		return syscall.Close(socket)
	}
	for _, reader := range readers {
		if errors.Is(err, syscall.EPERM) && !reader.Harness.IsCustom() {
			return fault.New(fault.Unconfirmed, "%s needs the network, and this shell cannot open a socket: %w", reader.Harness.Title, err)
		}
	}
	return nil
}

// Isolate gives a reader a copy of its own if nothing keeps it from writing, so that it does not
// change what the others read. The copy goes when the review is closed.
func (r *Review) Isolate(reader Reader) (Reader, error) {
	if !reader.Harness.IsCustom() {
		return reader, nil
	}
	var err error
	reader.ownCopy, err = r.copy.Clone()
	return reader, err
}

// Ask sends a prompt to a reader, and returns the answer. timeoutMS, if set, replaces the default
// limits. Several calls may run at once.
func (r *Review) Ask(ctx context.Context, reader Reader, prompt string, timeoutMS int) (string, error) {
	place := cmp.Or(reader.ownCopy, r.copy)
	call := headless.Call{
		Harness: reader.Harness,
		Job:     harness.Job{Tuning: reader.Tuning},
		Prompt:  strings.ReplaceAll(prompt, r.copy.Root, place.Root),
		Limit:   MaxCall,
		Stall:   stallTimeout,
	}
	if timeoutMS > 0 {
		call.Limit = time.Duration(timeoutMS) * time.Millisecond
		call.Stall = 0
	}
	if reader.Harness.IsCustom() && reader.Tuning.Model != "" { // Its command line is the user's, and has no place for a model.
		call.Env = []string{"PARLEY_MODEL=" + reader.Tuning.Model}
	}
	answer, err := place.Call(ctx, call)
	return answer.Text, err
}
