package headless

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
)

const (
	// exitTempFail is EX_TEMPFAIL, with which a harness of the user's own reports a limit.
	exitTempFail = 75
	// limitPatience is how long a harness may sleep after a refusal. It outlasts a limit on one minute's use.
	limitPatience = 2 * time.Minute
)

var errSleptOnLimit = errors.New("waited too long")

// LimitError is the failure of a call that a rate or usage limit ended.
type LimitError struct {
	// ResetsAt is when the limit ends, or zero if the harness did not say.
	ResetsAt time.Time
}

func (e *LimitError) Error() string {
	if e.ResetsAt.IsZero() {
		return "is rate-limited"
	}
	return "is rate-limited until " + e.ResetsAt.UTC().Format(time.RFC3339)
}

// blameLimit gives the error of a call that has failed, as a LimitError if a limit is the cause.
func (c Call) blameLimit(ctx context.Context, err error, limit harness.Limit) error {
	ranOutOfTime := fault.Is(err, fault.TimedOut) || errors.Is(err, errSleptOnLimit)
	if ctx.Err() != nil && !ranOutOfTime {
		return err
	}
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if c.Harness.IsCustom() && hasExited && exit.ExitCode() == exitTempFail {
		limit.Hit = true
	}
	switch {
	case !limit.Hit:
		return err
	case ranOutOfTime:
		return &LimitError{ResetsAt: limit.ResetsAt}
	}
	return fmt.Errorf("%w, and %w", err, &LimitError{ResetsAt: limit.ResetsAt})
}
