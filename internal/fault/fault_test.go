package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestCodesKeepTheirStatusesAndNames(t *testing.T) {
	for _, test := range []struct {
		code   Code
		status int
		name   string
	}{
		{Failed, 1, "failed"},
		{Usage, 2, "usage"},
		{NotFound, 3, "not-found"},
		{Conflict, 4, "conflict"},
		{Refused, 5, "refused"},
		{Unconfirmed, 6, "unconfirmed"},
		{TimedOut, 7, "timed-out"},
	} {
		name, err := test.code.MarshalText()
		if err != nil || string(name) != test.name || int(test.code) != test.status {
			t.Errorf("got %d %s, %v; want %d %s", test.code, name, err, test.status, test.name)
		}
	}
}

func TestFrom(t *testing.T) {
	inner := New(NotFound, "read: %w", io.EOF).WithHint("try %d", 2)
	for _, test := range []struct {
		name          string
		err           error
		code          Code
		message, hint string
	}{
		{"a plain error", io.EOF, Failed, "EOF", ""},
		{"a fault", inner, NotFound, "read: EOF", "try 2"},
		{"a wrapped fault", fmt.Errorf("load: %w", inner), NotFound, "load: read: EOF", "try 2"},
		{"a fault in a fault", New(Refused, "no: %w", inner), Refused, "no: read: EOF", ""},
		{"joined errors", errors.Join(io.EOF, inner), NotFound, "EOF\nread: EOF", "try 2"},
	} {
		got := From(test.err)
		if got.Code != test.code || got.Message != test.message || got.Hint != test.hint {
			t.Errorf("%s: got code %d, message %q, hint %q", test.name, got.Code, got.Message, got.Hint)
		}
		if !errors.Is(got, io.EOF) {
			t.Errorf("%s: the cause is lost", test.name)
		}
		if !Is(test.err, test.code) || Is(test.err, TimedOut) {
			t.Errorf("%s: Is disagrees with From", test.name)
		}
	}
	if Is(nil, Failed) {
		t.Error("nil has a code")
	}
}
