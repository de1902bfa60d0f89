package hub_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

const insertNote = `INSERT INTO note VALUES ($1, $2)`

// withNotes gives the tests a table of their own.
var withNotes = hub.WithExtraMigration(`CREATE TABLE note (id {id}, body {text})`)

func eachWithNotes(t *testing.T, test func(t *testing.T, h *hub.Hub)) {
	hubtest.EachLocation(t, func(t *testing.T, location string) { test(t, hubtest.Open(t, location, withNotes)) })
}

func doNothing(*hub.Tx) error { return nil }

func addNote(tx *hub.Tx) error {
	id, err := tx.NextID("note")
	if err != nil {
		return err
	}
	return tx.Exec(insertNote, id, "text")
}

func countNotes(tx *hub.Tx) (int, error) { return hub.Value[int](tx.Row(`SELECT count(*) FROM note`)) }

func hasNotes(tx *hub.Tx) (bool, error) {
	count, err := countNotes(tx)
	return count > 0, err
}

func wantNotes(t *testing.T, h *hub.Hub, want int) {
	t.Helper()
	rig.Must(t, h.Read(t.Context(), func(tx *hub.Tx) error {
		got, err := countNotes(tx)
		if err == nil && got != want {
			t.Errorf("there are %d notes, want %d", got, want)
		}
		return err
	}))
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want code %d and %q", err, code, words)
	}
}

func await[T any](t *testing.T, what string, ready <-chan T) T {
	t.Helper()
	select {
	case value := <-ready:
		return value
	case <-time.After(20 * time.Second):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

func inBackground(fn func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- fn() }()
	return result
}

// holdWrite runs fn in a write transaction, which stays open until release is called.
func holdWrite(t *testing.T, h *hub.Hub, fn func(*hub.Tx) error) (release func()) {
	held := make(chan error, 1)
	released := make(chan struct{})
	result := inBackground(func() error {
		return h.Write(t.Context(), func(tx *hub.Tx) error {
			held <- fn(tx)
			select {
			case <-released:
			case <-t.Context().Done():
			}
			return nil
		})
	})
	rig.Must(t, await(t, "the write lock", held))
	return sync.OnceFunc(func() {
		close(released)
		rig.Must(t, await(t, "the holder's commit", result))
	})
}
