package hub

import (
	"context"
	"errors"
	"fmt"

	"github.com/parley/parley/internal/fault"
)

var (
	// ErrNewer matches the error for a hub that a later release has migrated.
	ErrNewer = errors.New("newer than this parley")
	// ErrReplaced matches the error for a hub that has been deleted, emptied or replaced since it was opened.
	ErrReplaced = errors.New("deleted, emptied or replaced")
	// ErrOutdated matches the error for a hub that needs a migration which OpenCurrent does not start.
	ErrOutdated = errors.New("older than this parley")
)

func newerError(name string, found, known int) error {
	return fault.New(fault.Failed, "the hub at %s is %w: its format is %d, and this parley knows up to %d", name, ErrNewer, found, known).
		WithHint("upgrade parley, and restart any parley process that is still running; the hub was not changed")
}

func outdatedError(name string, found, known int) error {
	return fault.New(fault.Failed, "the hub at %s is %w: its format is %d, and this parley needs %d", name, ErrOutdated, found, known).
		WithHint("to upgrade the hub, run: parley status")
}

func replacedError(name string) error {
	return fault.New(fault.Failed, "the hub at %s was %w while this process was using it", name, ErrReplaced).
		WithHint("if that was intended, run the command again")
}

func busyError(name string) error {
	return fault.New(fault.Unconfirmed, "another process holds the write lock of the hub at %s", name).
		WithHint("try again; if it lasts, look for a parley process that is stopped or hung")
}

func diskFullError(name string) error {
	return fault.New(fault.Failed, "the disk that holds the hub at %s is full; nothing was stored", name).
		WithHint("free some space, then run the command again")
}

// isCancelled reports whether ctx was cancelled, as opposed to running out of time.
func isCancelled(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

// cancelledError matches both context.Canceled and the cause of the cancellation.
func cancelledError(ctx context.Context, name string) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, context.Canceled) {
		return fmt.Errorf("stopped waiting for the hub at %s: %w", name, cause)
	}
	return fmt.Errorf("stopped waiting for the hub at %s: %w: %w", name, context.Canceled, cause)
}
