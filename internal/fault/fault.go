// Package fault is the one kind of error that parley shows its users: a cause,
// the command that fixes it, and a code that decides the exit status.
package fault

import (
	"errors"
	"fmt"
)

// Code classifies an error. Its value is the process's exit status.
type Code int

// The codes, in the order of their exit statuses.
const (
	Failed      Code = iota + 1 // any failure that has no other code
	Usage                       // malformed input, or past a limit
	NotFound                    // no such handle, message or file
	Conflict                    // already acked, already spent, handle taken
	Refused                     // by a rule or a gate
	Unconfirmed                 // the effect was not seen, or the peer is unavailable
	TimedOut                    // a wait reached its deadline
)

var codeNames = [...]string{
	Failed:      "failed",
	Usage:       "usage",
	NotFound:    "not-found",
	Conflict:    "conflict",
	Refused:     "refused",
	Unconfirmed: "unconfirmed",
	TimedOut:    "timed-out",
}

// MarshalText returns the code's name in JSON errors.
func (c Code) MarshalText() ([]byte, error) { return []byte(codeNames[c]), nil }

// Error is a failure that a user can act on.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Hint says how to fix the failure. Agents obey hints, so a hint never
	// suggests getting round a rule.
	Hint  string `json:"hint"`
	cause error
}

// New formats an error as fmt.Errorf does, %w included.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Wraps reports whether New was given another error with %w.
func (e *Error) Wraps() bool { return errors.Unwrap(e.cause) != nil }

// From describes any error: its whole message, with the code and hint of the
// outermost Error in it. The code is Failed if err wraps no Error.
func From(err error) *Error {
	described := &Error{Code: Failed, Message: err.Error(), cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		described.Code = inner.Code
		described.Hint = inner.Hint
	}
	return described
}

// Is reports whether err has the given code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }
