package e2e

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestOverlapsAreToldOnceAndStayInTheirRepository(t *testing.T) {
	b := botBox(t)
	const commit = "echo $0 > payroll.txt; git add payroll.txt; git commit -qm work"
	for _, handle := range []string{"a", "b"} {
		spawnBot(b, handle, "--worktree")
	}
	screen := b.Screen(b.Unit("a").Text("pane"))
	for _, handle := range []string{"a", "b"} {
		b.In(".parley/worktrees/"+handle).Run("sh", "-c", commit, handle)
	}
	told := func(handle string) int {
		return strings.Count(b.As(handle).Run("parley", "mail", "inbox"), "is changing the same files")
	}
	rig.Eventually(t, "both are told, with no status", func() bool { return told("a") == 1 && told("b") == 1 })

	b.Run("sh", "-c", commit, "main")
	b.Parley("status").Want(t, "units.0.worktree.ahead=1", "units.0.worktree.insertions=1", "units.0.worktree.merged=false",
		"units.0.worktree.conflicts.0=payroll.txt", "units.0.worktree.overlaps.0.unit=b", "units.1.worktree.overlaps.0.files.0=payroll.txt")
	rig.Contains(t, b.Run("parley", "status"), "1 ahead (1 file +1 -0), conflicts in payroll.txt, overlaps b")
	if told("a") != 1 || b.Screen(b.Unit("a").Text("pane")) != screen {
		t.Fatal("it was told again, or woken")
	}

	other := b.In("~/other").Repo()
	spawnBot(other, "stranger")
	for _, args := range [][]string{{"status"}, {"status", "--repo", b.Dir}} {
		shown := other.As("stranger").Run(append([]string{"parley", "--format=json"}, args...)...)
		if strings.Contains(shown, "payroll") || !strings.Contains(shown, "conflicting") {
			t.Fatalf("a model in another repository is shown: %s", shown)
		}
	}
}

func TestAHarnessWithNoKnownKeyIsNotInterrupted(t *testing.T) {
	b := botBox(t)
	spawnBot(b, "w")
	b.Parley("unit", "interrupt", "w").Want(t, "status=skipped")
	b.Parley("unit", "interrupt", "w", "-m", "do: touch ~/began; sleep 600").Want(t, "status=taken")
	rig.Eventually(t, "it works", func() bool { return b.Exists("~/began") })
	b.Exits(6, rig.Stderr("knows no key"), "parley", "unit", "interrupt", "w")
}
