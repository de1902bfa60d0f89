package hub

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/parley/parley/internal/fault"
)

// PostgreSQL's error codes, and the prefixes of their classes.
const (
	stateIdleTransaction    = "25P03"
	stateUndefinedTable     = "42P01"
	stateDuplicateTable     = "42P07"
	stateDiskFull           = "53100"
	stateTooManyConnections = "53300"
	stateLockNotAvailable   = "55P03"

	classConnection = "08"
	classData       = "22"
	classConstraint = "23"
	classShutdown   = "57P"
	classInternal   = "XX"
)

// sqlState gives the code of an error that the server sent, and "" for any other error.
func sqlState(err error) string {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return ""
	}
	return refusal.Code
}

// isUnreachable reports whether err means that the server cannot be used now, but may come back.
func isUnreachable(err error) bool {
	if state := sqlState(err); state != "" {
		return strings.HasPrefix(state, classConnection) || strings.HasPrefix(state, classShutdown) ||
			state == stateTooManyConnections || state == stateIdleTransaction
	}
	_, failedToConnect := errors.AsType[*pgconn.ConnectError](err)
	_, networkFailed := errors.AsType[*net.OpError](err)
	timedOut := pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded)
	closed := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	return failedToConnect || networkFailed || timedOut || closed || pgconn.SafeToRetry(err)
}

// explain gives the error of a call that ran under ctx a cause and a hint.
func (e *postgresEngine) explain(ctx context.Context, err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained {
		return err
	}
	state := sqlState(err)
	switch {
	case state == "" && isCancelled(ctx):
		return cancelledError(ctx, e.name)
	case isTLSFailure(err):
		return fault.New(fault.Unconfirmed, "cannot reach the hub at %s over verified TLS: %w", e.name, err).
			WithHint("turn on ssl in the server, and add ?sslrootcert=FILE to the URL if its certificate is private; " +
				"or, on a network that you trust, add ?sslmode=disable")
	case isUnreachable(err):
		return fault.New(fault.Unconfirmed, "cannot reach the hub at %s: %w", e.name, err).
			WithHint("check that the server is running and that the URL is right")
	case state == "":
		return err
	case state == stateLockNotAvailable:
		return busyError(e.name)
	case state == stateDiskFull:
		return diskFullError(e.name)
	case state == stateUndefinedTable, strings.HasPrefix(state, classInternal):
		return fault.New(fault.Failed, "the hub at %s is damaged: %w", e.name, err).
			WithHint("a person should restore the database from a backup")
	case state == stateDuplicateTable:
		return fault.New(fault.Failed, "the database at %s holds something other than a whole hub: %w", e.name, err).
			WithHint("give parley an empty database of its own, or restore this one from a backup")
	}
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	return fault.New(fault.Failed, "the hub at %s refused: %w", e.name, refusal)
}

func (*postgresEngine) violated(err error) bool {
	state := sqlState(err)
	return strings.HasPrefix(state, classData) || strings.HasPrefix(state, classConstraint)
}
