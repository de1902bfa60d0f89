package e2e

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestForceReleasesAUnitOfADamagedRepository(t *testing.T) {
	for _, damage := range []string{
		"rm -rf .git/objects",
		"rm -rf .git/objects/??",
		"rm -rf .git/refs .git/HEAD",
		"rm -rf .git/worktrees",
		"rm .parley/worktrees/w/.git",
		"touch .git/parley",
	} {
		t.Run(damage, func(t *testing.T) {
			b := witnessBox(t)
			b.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "w")
			b.Write(".parley/worktrees/w/notes", "mine")
			b.Run("sh", "-c", "rm -rf .git/parley; "+damage)
			kept := b.Parley("unit", "close", "--force", "w").Text("kept_worktree")
			rig.Contains(t, b.Run("cat", kept+"/notes"), "mine")
			b.Parley("unit", "register", "--handle", "w") // The handle is free.
		})
	}
}
