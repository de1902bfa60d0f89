package e2e

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

// dispatchBox is a box with the stand-in harnesses, an owner called me and a script called lead.
func dispatchBox(t *testing.T, b *rig.Box) {
	rig.Need(t, "tmux", "tmux")
	b.Write("~/.config/parley/config.toml", standIns)
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Parley("unit", "register", "--handle", "lead")
}

// dispatchToW has lead dispatch to a worker called w, on the thread m1, and stop waiting.
func dispatchToW(b *rig.Box) {
	b.As("lead").Exits(7, rig.Stderr("still at work"),
		"parley", "dispatch", "--harness", "bot", "--via", "channel", "--handle", "w", "--brief", "b", "--wait", "10ms")
}

func TestAShellOrAPersonResumesAnotherParentsDispatch(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		dispatchBox(t, b)
		dispatchToW(b)
		for _, collector := range []*rig.Box{b, b.Person()} {
			b.As("w").Parley("report", "--body", "so far", "--ask", "Which?")
			collector.Parley("dispatch", "--resume", "m1", "--wait", "5s").Want(t, "verdict=needs-input", "needs_input.0=Which?")
			b.Unit("lead").Want(t, "unread=0")
		}
	})
}

func TestAWorkerThatEndsWithoutReportingIsNotStillAtWork(t *testing.T) {
	b := rig.NewBox(t)
	dispatchBox(t, b)
	dispatchToW(b)
	lead := b.As("lead")
	b.As("w").Parley("report", "--body", "so far", "--ask", "Which?")
	lead.Parley("dispatch", "--resume", "m1").Want(t, "verdict=needs-input")
	lead.Parley("mail", "reply", "m2", "--body", "That one.", "--no-nudge")

	// The stand-in has no hooks, so the test records the turn's end as a Stop hook would.
	b.SQL(`UPDATE unit SET hooked = TRUE, state = 'paused', background_tasks = 1 WHERE handle = 'w'`)
	lead.Exits(7, rig.Stderr("still at work"), "parley", "dispatch", "--resume", "m1", "--wait", "100ms")
	b.Unit("w").Want(t, "state=busy", "waiting_for=1 background task")

	b.SQL(`UPDATE unit SET background_tasks = 0 WHERE handle = 'w'`)
	for range 2 { // The second time, the notice has been acked.
		lead.Exits(1, rig.Stderr("ended its turn without reporting"), "parley", "dispatch", "--resume", "m1", "--wait", "10s")
	}
}

func TestADeadWorkerFailsAndItsRecordIsPrunedOnlyOnceClosed(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		dispatchBox(t, b)
		dispatchToW(b)
		b.Parley("hub", "prune", "--older-than", "1ms")
		b.Exits(7, rig.Stderr("still at work"), "parley", "dispatch", "--resume", "m1", "--wait", "10ms")

		b.KillTmux()
		b.Exits(1, rig.Stderr("has exited"), "parley", "dispatch", "--resume", "m1", "--wait", "10s")
		b.Unit("w").Want(t, "state=exited", "exit.reason=crashed", "liveness=gone")
		rig.Contains(t, b.Run("parley", "status"), "exited (crashed")
		b.Parley("unit", "who").Want(t, "units.1.handle=me", "!units.2")

		b.Parley("unit", "close", "w")
		b.Parley("status").Want(t, "!units.2")
		b.Parley("hub", "prune", "--older-than", "1ms")
		b.Exits(3, rig.Stderr("no dispatch"), "parley", "dispatch", "--resume", "m1")
	})
}

// killOnceStarted runs a command, and kills it once its worker has made the file ~/started.
func killOnceStarted(t *testing.T, b *rig.Box, argv ...string) {
	cmd := b.Command(t.Context(), argv...)
	rig.Must(t, cmd.Start())
	rig.Eventually(t, "the worker starts", func() bool { return b.Exists("~/started") })
	rig.Must(t, cmd.Process.Kill())
	_ = cmd.Wait() // This only reports the kill.
}

func TestAKilledDispatchCanBeResumed(t *testing.T) {
	b := rig.NewBox(t)
	dispatchBox(t, b)
	b.Write("~/on-brief", "touch ~/started; parley report --body finished\n")
	killOnceStarted(t, b.As("lead"), "parley", "dispatch", "--harness", "bot", "--via", "channel", "--handle", "w", "--brief", "b")
	b.As("lead").Parley("dispatch", "--resume", "w", "--wait", "20s").Want(t, "verdict=done", "result=finished")
}

func TestAOneShotUnitRecordsHowItEnded(t *testing.T) {
	b := rig.NewBox(t).Repo()
	dispatchBox(t, b)
	command := []string{"parley", "dispatch", "--harness", "fake", "--write", "--worktree", "--brief", "b", "--handle"}
	b.Write("~/answer.1", "touch made; exit 3\n")
	b.Exits(1, rig.Stderr("exit status 3"), append(command, "failed")...)
	b.Unit("failed").Want(t, "exit.reason=crashed", "exit.status=3")

	b.Write("~/answer.2", "touch ~/started; sleep 600\n")
	killOnceStarted(t, b, append(command, "killed")...)
	b.Unit("killed").Want(t, "exit.reason=crashed", "!exit.status")
	b.Parley("unit", "close", "killed")
	b.WantNoFile(".parley/worktrees/killed")
}

func TestARunRecordsItsExitStatus(t *testing.T) {
	b := rig.NewBox(t)
	b.Exits(143, rig.Stderr("began"), "parley", "run", "--handle", "job", "--", "sh", "-c", "echo began >&2; kill $PPID; exec sleep 60")
	b.Unit("job").Want(t, "exit.reason=crashed", "exit.status=143")

	b.Write("no-interpreter", "true\n")
	b.Run("chmod", "+x", "no-interpreter")
	b.Exits(2, rig.Stderr("is not a program"), "parley", "run", "--handle", "job", "--", "./no-interpreter")
	b.Unit("job").Want(t, "exit.status=126")

	b.Run("parley", "run", "--handle", "job", "--", "true")
	b.Unit("job").Want(t, "exit.reason=finished", "exit.status=0")
}

func TestAWithdrawnNoticeIsNotAVerdict(t *testing.T) {
	b := rig.NewBox(t)
	dispatchBox(t, b)
	dispatchToW(b)
	b.KillTmux()
	b.Unit("w").Want(t, "exit.reason=crashed")
	b.Unit("lead").Want(t, "unread=1")

	b.As("lead").Parley("unit", "resume", "w")
	b.Unit("lead").Want(t, "unread=0")
	b.As("lead").Exits(7, rig.Stderr("still at work"), "parley", "dispatch", "--resume", "m1", "--wait", "100ms")
}
