package proc

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// duplicateWindow is the time within which two signals count as one. timeout(1), for
// example, signals both its command and the command's process group.
const duplicateWindow = 20 * time.Millisecond

// CatchSignals returns a context that SIGINT, SIGTERM or SIGHUP ends. A signal that was
// ignored when parley started, as under nohup, stays ignored. A second SIGINT or SIGTERM
// exits at once, with the status that a shell gives for that signal.
func CatchSignals(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := notifyUnlessIgnored(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		var firstInterrupt time.Time
		for received := range signals {
			cancel(signalError{signal: received})
			if received == syscall.SIGHUP {
				continue // A closing terminal and its shell may each send one.
			}
			if firstInterrupt.IsZero() {
				firstInterrupt = time.Now()
			} else if time.Since(firstInterrupt) > duplicateWindow {
				os.Exit(signalStatus(received.(syscall.Signal)))
			}
		}
	}()
	return ctx
}

// notifyUnlessIgnored catches each of these signals that is not ignored. Catching an ignored
// signal would stop child processes from ignoring it, too. The Go runtime preserves only an
// ignored SIGINT or SIGHUP: it takes over the others before main begins.
func notifyUnlessIgnored(wanted ...os.Signal) chan os.Signal {
	signals := make(chan os.Signal, len(wanted))
	for _, s := range wanted {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return signals
}

// signalStatus is a shell's exit status for a process that a signal ended.
func signalStatus(s syscall.Signal) int { return 128 + int(s) }

// IsInterrupted reports whether it was SIGINT, as from Ctrl-C, that ended a context.
func IsInterrupted(ctx context.Context) bool {
	cause, isSignal := errors.AsType[signalError](context.Cause(ctx))
	return isSignal && cause.signal == syscall.SIGINT
}

// signalError is the cause of a context that a signal ended.
type signalError struct{ signal os.Signal }

func (e signalError) Error() string { return e.signal.String() + " signal received" }

func (e signalError) Unwrap() error { return context.Canceled }
