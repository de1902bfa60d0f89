// Package hubtest gives a package's tests a fresh hub on each engine.
//
// It needs no TestMain: the PostgreSQL server starts on first use, and stops when the test
// binary exits. Its functions set environment variables, so a test that uses them cannot
// call t.Parallel.
package hubtest

import (
	"errors"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
)

var startServer = sync.OnceValues(rig.StartPostgresUntilExit)

// Each runs test as two subtests, each with a new hub: one on SQLite and one on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, h *hub.Hub)) {
	t.Helper()
	EachLocation(t, func(t *testing.T, location string) { test(t, Open(t, location)) })
}

// EachLocation is Each for a test that opens the hub itself.
func EachLocation(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Open opens a hub until the test ends.
func Open(t *testing.T, location string, opts ...hub.Option) *hub.Hub {
	t.Helper()
	h, err := hub.Open(t.Context(), location, opts...)
	rig.Must(t, err)
	t.Cleanup(func() { h.Close() })
	// On PostgreSQL it is the first transaction that creates or migrates the hub.
	rig.Must(t, h.Read(t.Context(), func(*hub.Tx) error { return nil }))
	return h
}

// SQLite gives the location of a SQLite hub that has never been opened.
func SQLite(t *testing.T) string {
	t.Helper()
	useScratchHome(t)
	return filepath.Join(t.TempDir(), "hub")
}

// Postgres gives the URL of an empty database. If PostgreSQL is not installed, it skips
// the test, or fails it when CI is set.
func Postgres(t *testing.T) string {
	t.Helper()
	useScratchHome(t)
	server, err := startServer()
	if errors.Is(err, exec.ErrNotFound) {
		rig.Skip(t, "it needs initdb and pg_ctl; install postgresql")
	}
	rig.Must(t, err)
	location, err := server.NewDatabase()
	rig.Must(t, err)
	return location
}

func useScratchHome(t *testing.T) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, ".cache"))
	t.Setenv("XDG_DATA_HOME", filepath.Join(home, ".local", "share"))
	t.Setenv("XDG_STATE_HOME", filepath.Join(home, ".local", "state"))
	t.Setenv("XDG_RUNTIME_DIR", home)
}
