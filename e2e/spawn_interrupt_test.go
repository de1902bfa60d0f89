package e2e

import (
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

func TestASpawnThatFailsLeavesNoProcess(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	b := killBox(t, "sqlite")
	b.Write("~/../bin/worker", "#!/bin/sh\ntrap '' HUP\nsleep 600 >/dev/null 2>&1 &\nexit 3\n")
	b.As("lead").Exits(6, rig.Stderr("could not be started"), "parley", "unit", "spawn", "--harness", "worker", "--worktree")
	wantNoLeftovers(b, func(proc.Process) bool { return true })
}

func TestAnInterruptedSpawnStillBriefsAChildWithNoHooks(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	b := killBox(t, "sqlite")
	b.Write("~/../bin/worker", "#!/bin/sh\nuntil test -e ~/continue; do sleep 0.05; done\nprintf '> '\ncat >~/heard\n")
	spawn := b.As("lead").Start("parley", "unit", "spawn", "--harness", "worker", "--handle", "w", "--brief", "Count.")
	rig.Eventually(t, "the pane is open", func() bool { return b.Unit("w").Text("pane") != "" })
	spawn.Interrupt(rig.Interruption{Signal: syscall.SIGINT})
	rig.Contains(t, spawn.Wait().Stdout, "do not spawn it again")
	b.Unit("w").Want(t, "state=unknown")
	b.Write("~/continue", "")
	awaitHeard(b, "mail")
}

func TestASpawnKilledBeforeItsPaneOpensLeavesNoLaunchScript(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	b := killBox(t, "sqlite")
	b.Write("~/../bin/tmux", "#!/bin/sh\ncase $* in *parley-launch-*) kill -9 $PPID; exit 1 ;; esac\nexec "+rig.Tools()+"/tmux \"$@\"\n")
	if result := b.As("lead").Try("parley", "unit", "spawn", "--harness", "worker", "--handle", "w"); result.Code != -1 {
		t.Fatalf("the spawn was not killed: %s", result)
	}
	rig.Eventually(t, "the spawn is undone", func() bool { return len(listedChildren(b)) == 0 })
	wantNoLeftovers(b, func(proc.Process) bool { return true })
}
