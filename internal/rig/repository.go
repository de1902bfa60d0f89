package rig

import (
	"os/exec"
	"testing"
)

// EmptyRepository makes a git repository with no commits, for a test that needs no Box, and gives its directory.
func EmptyRepository(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	Must(t, exec.Command("git", "init", "-q", dir).Run())
	return dir
}
