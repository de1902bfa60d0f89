package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

var runInPanes = []string{"parley", "task", "run", "--harness", "worker"}

const untilGo = "until [ -e ~/go ]; do sleep 0.05; done"

func awaitFile(b *rig.Box, name string) {
	b.T.Helper()
	rig.Eventually(b.T, name+" is there", func() bool { return b.Exists(name) })
}

func awaitTask(b *rig.Box, id, field, phrase string) {
	b.T.Helper()
	rig.Eventually(b.T, fmt.Sprintf("the %s of %s has %q", field, id, phrase), func() bool {
		return strings.Contains(b.Parley("task", "show", id).Text(field), phrase)
	})
}

func wantSuccess(t *testing.T, conductor *rig.Job) string {
	t.Helper()
	result := conductor.Wait()
	if result.Code != 0 {
		t.Fatal(result)
	}
	return result.Stdout
}

func TestATickInThePlanIsNotWork(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("tasks.md", "## ticks: Only ticks\n\n## works: Ticks and works\nafter: none\n")
	taskBox(b)
	b.Write("~/does/ticks", "sed -i 's/Only ticks/Done/' tasks.md")
	b.Write("~/does/works", "echo Done. >>tasks.md; touch works")
	b.Parley("task", "import", "tasks.md")
	output := b.Exits(1, rig.Stderr("1 stuck"), append(runHeadless, "--check", "true")...).Stdout
	rig.Contains(t, output, "ticks: stuck: its worker changed nothing but the plan's file", "works: landed")
	b.WantNoFile(".parley/worktrees/ticks")
	rig.Contains(t, output, "if that was its job: parley land ticks")
	b.Parley("land", "ticks", "--check", "true")
}

func TestWhatSetupWritesIsNotWork(t *testing.T) {
	b := rig.NewBox(t)
	b.Write(".parley/config.toml", "[land]\nchecks = ['true']\nsetup = 'case $PWD in */worktrees/*) echo 1 >lock; esac'\n")
	taskBox(b)
	b.Write("~/does/idle", "true")
	b.Write("~/does/upgrade", "echo 2 >lock")
	b.Parley("task", "add", "Does nothing", "--id", "idle")
	b.Exits(1, rig.Stdout("idle: stuck: its worker changed nothing but what the setup"), runHeadless...)
	b.Parley("task", "add", "Changes the same file", "--id", "upgrade")
	b.Exits(1, rig.Stdout("upgrade: landed"), runHeadless...)
}

func TestConflictMarkersAreNotCommittedForAWorker(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write("~/does/t1.1", "echo ours >README; cd ../../..; echo theirs >README; git commit -qam theirs")
	b.Write("~/does/t1.2", "git merge main || true")
	b.Write("~/does/t1.3", "echo both >README")
	b.Parley("task", "add", "Conflicts", "--check", "true")
	rig.Contains(t, b.Run(runHeadless...), "README still has conflict markers")
	if landed := b.Read("README"); landed != "both\n" {
		t.Fatalf("the target has %q", landed)
	}
}

func TestTasksAreRetriedAndLandedWhileTheConductorRuns(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write("~/does/slow", "touch slow; git add slow; git commit -qm slow; touch ~/committed; sleep 60")
	b.Write("~/does/again.1", "git switch -qc aside; touch draft")
	b.Write("~/does/again.2", "git switch -q parley/again; touch again")
	b.Parley("task", "add", "Slow", "--id", "slow", "--check", "true")
	b.Parley("task", "add", "Again", "--id", "again", "--check", "true")
	conductor := b.Start(append(runHeadless, "--attempts", "1")...)
	rig.Eventually(t, "the stuck task's worker is being closed", func() bool {
		return strings.Contains(b.Run("parley", "event", "list", "--task", "again"), "close again")
	})
	b.Parley("task", "retry", "again")
	awaitTask(b, "again", "state", "landed")

	awaitFile(b, "~/committed")
	b.Parley("land", "slow")
	wantSuccess(t, conductor)
	b.WantNoFile(".parley/worktrees/slow")
}

func TestAClaimedTaskThatIsDroppedDuringItsChecksDoesNotLand(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Parley("unit", "register", "--handle", "ann")
	b.Parley("task", "add", "Claimed", "--check", "touch ~/checking; sleep 60")
	b.As("ann").Run("sh", "-c",
		"git switch -qc own && parley task claim && touch own && git add own && git commit -qm own && parley task submit && git switch -q main")
	conductor := b.Start(runHeadless...)
	awaitFile(b, "~/checking")
	b.Parley("task", "drop", "t1")
	wantSuccess(t, conductor)
	b.WantNoFile("own")
}

func TestAWorktreeIsNotTakenOverWhileItIsBeingClosed(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	// This holds close up between ending the worker and removing its worktree.
	b.Write("~/slow/git", "#!/bin/sh\ncase $* in *commit-tree*) sleep 2;; esac\nPATH=${PATH#*:} exec git \"$@\"\n")
	b.Write("~/does/t1.1", "touch draft ~/begun; sleep 60")
	b.Write("~/does/t1.2", "touch t1; "+untilGo)
	b.Parley("task", "add", "Closed", "--check", "true")
	conductor := b.Start(append(runInPanes, "--attempts", "2")...)
	awaitFile(b, "~/begun")
	rig.Eventually(t, "it is closed", func() bool {
		return b.Try("sh", "-c", "PATH=~/slow:$PATH parley unit close --force t1").Code == 0
	})
	b.Write("~/go", "")
	wantSuccess(t, conductor)
	awaitFile(b, "t1")
}

func TestAStuckWorkersChildIsClosedWithIt(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write("~/does/t1", "touch t1; parley unit spawn --harness bot --handle kid && touch ~/spawned")
	b.Parley("task", "add", "Delegates", "--check", "false")
	b.Exits(1, rig.Stderr("1 stuck"), append(runInPanes, "--attempts", "1")...)
	awaitFile(b, "~/spawned")
	if status := b.Run("parley", "status"); strings.Contains(status, "kid") {
		t.Fatalf("the child is left:\n%s", status)
	}
	b.WantNoFile(".parley/worktrees/t1")
}

func TestARateLimitedWorkerInAPaneWaitsOrHandsOver(t *testing.T) {
	const otherHarness = "[harness.relief]\ninteractive = ['worker', 'pane']\nready = '^worker> $'\n"
	for name, flags := range map[string][]string{"waits": nil, "hands over": {"--harness", "relief"}} {
		t.Run(name, func(t *testing.T) {
			b := taskBox(rig.NewBox(t))
			b.Write("~/.config/parley/config.toml", standIns+otherHarness)
			b.Write("~/does/t1.1", "touch before-limit ~/begun; exit 9")
			b.Parley("task", "add", "Limited", "--check", "test -e before-limit")
			conductor := b.Start(append(append(runInPanes, "--attempts", "1"), flags...)...)
			awaitFile(b, "~/begun")
			b.Becomes("t1", "idle")
			b.SQL(`UPDATE unit SET state = 'limited' WHERE handle = 't1'`)
			want := "its worktree goes to relief"
			if flags == nil {
				want = "waits for its rate limit"
				awaitTask(b, "t1", "reason", want)
				b.SQL(`UPDATE unit SET state = 'idle' WHERE handle = 't1'`)
				b.Parley("mail", "send", "--to", "t1", "--body", "Go on.")
			}
			rig.Contains(t, wantSuccess(t, conductor), want, "t1: landed")
		})
	}
}

func TestAHeadlessWorkersResultOutlastsAnOutageOfTheHub(t *testing.T) {
	server, url := ownPostgres(t, "127.0.0.1")
	b := taskBox(rig.NewBox(t).At(url))
	b.Write("~/does/t1.1", "touch t1 ~/begun; "+untilGo)
	b.Parley("task", "add", "Slow", "--check", "true")
	conductor := b.Start(append(runHeadless, "--attempts", "1", "--max-time", "30s")...)
	awaitFile(b, "~/begun")
	rig.Must(t, server.Crash())
	b.Write("~/go", "")
	b.Run("sleep", "2") // Nothing shows that the conductor has tried the hub.
	rig.Must(t, server.Start())
	wantSuccess(t, conductor)
	b.WantNoFile("~/told/t1.2")
}

func TestTheConductorOutlastsItsReader(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write("~/does/t1", untilGo+"; touch t1")
	b.Parley("task", "add", "Unwatched", "--check", "true")
	b.Run("sh", "-c", strings.Join(runHeadless, " ")+" | { head -1; exec <&-; touch ~/go; }")
	b.Parley("task", "show", "t1").Want(t, "state=landed")
}

func TestAConductorInTheBackgroundErasesNothing(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write("~/does/t1", "touch ~/begun; "+untilGo+"; touch t1")
	b.Parley("task", "add", "Slow", "--check", "true")
	script := strings.Join(runHeadless, " ") + " & until [ -e ~/begun ]; do sleep 0.05; done; echo typed meanwhile; touch ~/go"
	pane := b.Pane("sh", "-c", "set -m; "+script+"; wait; echo all over; sleep 60")
	b.Sees(pane, "all over")
	rig.Contains(t, b.Screen(pane), "typed meanwhile", "t1: landed")
}

func TestTheConductorSaysThatTheOwnerHasNoRoom(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	for i := range 32 {
		b.Parley("unit", "register", "--handle", fmt.Sprint("u", i))
	}
	b.SQL(`UPDATE unit SET parent = (SELECT id FROM unit WHERE handle = 'me') WHERE handle <> 'me'`)
	b.Parley("task", "add", "Waits", "--check", "true")
	b.Exits(1, rig.Stderr("limit of 32 live children"), runHeadless...)
}

func TestTheOwnerIsToldOnceThatTheTargetFailsByItself(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("broken", "")
	b.Write(".parley/config.toml", "[land]\nchecks = ['test ! -e broken']\n")
	taskBox(b)
	const cause = "main fails it too"
	b.Write("~/does/bystander", "touch bystander")
	b.Parley("task", "add", "Is not to blame", "--id", "bystander")
	b.Exits(1, rig.Stdout("bystander: returned: a check failed: test ! -e broken; "+cause), runHeadless...)
	bystander := b.Parley("task", "show", "bystander")
	rig.Contains(t, bystander.Text("reason"), cause)
	bystander.Want(t, "state=submitted", "attempts=1")
	if inbox := b.Run("parley", "mail", "inbox", "--owner", "me"); strings.Count(inbox, "main fails with no task's work") != 1 {
		t.Fatal(inbox)
	}
	const notice = "| main fails with no task's work"
	rig.Contains(t, b.Run("parley", "digest"), notice)

	b.Write("~/does/mender.1", "touch tried")
	b.Write("~/does/mender.2", "rm broken")
	b.Parley("task", "add", "Mends it at the second attempt", "--id", "mender")
	rig.Contains(t, b.Run(append(runHeadless, "--attempts", "1")...), "mender: landed", "bystander: landed")
	if digest := b.Run("parley", "digest"); strings.Contains(digest, notice) {
		t.Fatal(digest)
	}

	b.Write("~/does/breaker", "touch broken")
	b.Parley("task", "add", "Is to blame", "--id", "breaker")
	b.Exits(1, rig.Stdout("breaker: stuck: after 1 attempt: a check failed: test ! -e broken\n"), append(runHeadless, "--attempts", "1")...)
}

func TestANarrowedTerminalKeepsNoOldBoard(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	const id = "a-task-with-a-name-that-is-long"
	b.Write("~/does/"+id, untilGo+"; touch work")
	b.Parley("task", "add", "Slow", "--id", id, "--check", "true")
	pane := b.Pane("sh", "-c", strings.Join(runHeadless, " ")+"; echo all over; sleep 60")
	b.Sees(pane, "-- 1 working")
	b.Run("tmux", "resize-window", "-t", pane, "-x", "20")
	b.Write("~/go", "")
	b.Sees(pane, "all over")
	screen := b.Run("tmux", "capture-pane", "-p", "-J", "-S", "-", "-t", pane)
	rig.Contains(t, screen, "started (worker)", "submitted at")
	if strings.Contains(screen, "-- 1") {
		t.Fatal(screen)
	}
}

func TestACommitThatWasTakenOffTheTargetDoesNotComeBack(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Run("sh", "-c", "echo 1 >mistake; git add mistake; git commit -qm Mistake")
	for id, work := range map[string]string{"apart": "touch apart", "entangled": "echo 2 >mistake"} {
		b.Write("~/does/"+id, "touch ~/"+id+"; "+untilGo+"; "+work)
		b.Parley("task", "add", "Works meanwhile", "--id", id, "--check", "true")
	}
	conductor := b.Start(append(runHeadless, "--attempts", "1")...)
	awaitFile(b, "~/apart")
	awaitFile(b, "~/entangled")
	b.Run("git", "reset", "--hard", "HEAD~")
	b.Write("~/go", "")
	rig.Contains(t, conductor.Wait().Stdout, "apart: landed", "entangled: stuck: after 1 attempt: main no longer has")
	b.WantNoFile("mistake")
	b.WantNoFile(".parley/worktrees/apart")
	rig.Contains(t, b.Run("git", "show", "parley/entangled:mistake"), "2")
}

func TestACommitThatIsTakenOffTheTargetDuringTheChecksDoesNotComeBack(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Run("sh", "-c", "echo 1 >mistake; git add mistake; git commit -qm Mistake")
	b.Parley("task", "add", "Works", "--id", "apart", "--check", "! mkdir ~/once || git -C "+b.Dir+" reset --hard HEAD~")
	rig.Contains(t, b.Run(append(runHeadless, "--attempts", "1")...), "apart: landed")
	b.WantNoFile("mistake")
}

func TestARebaseKeepsWhatAWorkerDidInAMerge(t *testing.T) {
	t.Parallel()
	b := taskBox(rig.NewBox(t))
	b.Run("git", "commit", "--allow-empty", "-qm", "Base")
	b.Write("~/does/merger", `touch first; git add first; git commit -qm First
		(cd `+b.Dir+`; touch mistake; git add mistake; git commit -qm Mistake)
		git merge -q --no-commit main; touch mended
		git -C `+b.Dir+` reset -q --hard HEAD~`)
	b.Parley("task", "add", "Merges", "--id", "merger", "--check", "true")
	output := b.Run(append(runHeadless, "--attempts", "1")...)
	rig.Contains(t, output, "merger: landed", "is kept in") // The commits as they were.
	if strings.Contains(output, ": \n") {
		t.Errorf("a line ends with an empty list:\n%s", output)
	}
	b.WantNoFile("mistake")
	b.Run("ls", "first", "mended")
	rig.Contains(t, b.Run("git", "log"), "First")
}

func TestAConductorThatIsKilledInItsRebaseCarriesOn(t *testing.T) {
	t.Parallel()
	b := taskBox(rig.NewBox(t))
	shell(b, `touch mistake; git add mistake; git commit -qm Mistake; mkdir -p .git/hooks
		printf '#!/bin/sh\nkill -9 $(cat ~/pid); rm ~/pid\n' >.git/hooks/post-rewrite; chmod +x .git/hooks/post-rewrite`)
	b.Write("~/does/apart", "touch apart; git -C "+b.Dir+" reset -q --hard HEAD~")
	b.Parley("task", "add", "Works", "--id", "apart", "--check", "true")
	b.Try("sh", "-c", "echo $$ >~/pid; exec "+strings.Join(runHeadless, " "))
	rig.Eventually(t, "it has been killed", func() bool { return !b.Exists("~/pid") })
	rig.Contains(t, b.Run(append(runHeadless, "--attempts", "1")...), "apart: landed")
	b.WantNoFile("mistake")
	b.WantNoFile("~/told/apart.2")
}

func TestTheOwnersHearOfAWorkerThatCannotBeWokenInARunThatBeganWithNone(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	b.Write("~/.config/parley/config.toml", standIns)
	b.Repo().Attach()
	b.Write("~/does/asks", "parley report --ask 'Which?' >/dev/null; exit 9")
	b.Parley("task", "add", "Asks", "--id", "asks", "--check", "true")
	conductor := b.Start(runInPanes...)
	awaitTask(b, "asks", "reason", "Which?")
	b.Parley("unit", "register", "--standing", "--handle", "me")
	pane := b.As("asks").Parley("unit", "whoami").Text("pane")
	b.Sees(pane, "worker>")
	b.Press(pane, "-l", "a draft")
	b.Sees(pane, "a draft")
	b.Parley("mail", "send", "--to", "asks", "--body", "This one.")
	rig.Eventually(t, "it is listed", func() bool {
		b.SQL(`UPDATE obstacle SET since = since - 30000`)
		b.Try("parley", "watch", "--once")
		return strings.Contains(b.Run("parley", "digest"), "asks cannot be woken")
	})
	rig.Contains(t, b.Run("parley", "mail", "inbox", "--owner", "me"), "asks cannot be woken")
	b.Parley("task", "drop", "asks")
	wantSuccess(t, conductor)
}

func TestASetupThatFailsOnTheTargetMakesNoTaskStuck(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	b.Write("broken", "no such package")
	b.Write(".parley/config.toml", "[land]\nchecks = ['true']\nsetup = '! cat broken'\n")
	taskBox(b)
	for _, id := range []string{"first", "second"} {
		b.Parley("task", "add", "Waits", "--id", id)
	}
	run := slices.Concat(runHeadless, []string{"--attempts", "1", "--parallel", "1"})
	b.Exits(1, rig.Stderr("2 ready"), run...)
	rig.Contains(t, b.Parley("task", "show", "first").Text("reason"), "no such package", "until main is mended")
	rig.Contains(t, b.Run("parley", "digest"), "main fails with no task's work")
	shell(b, "git rm -q broken; git commit -qm Mend")
	b.Run(run...)
	b.Parley("task", "show", "first").Want(t, "state=landed", "attempts=1")
}

func TestANoteOnAWorkerNamesItsTaskOnce(t *testing.T) {
	b := rig.NewBox(t)
	taskBox(b)
	b.Write("~/does/store", "touch store")
	b.Parley("task", "add", "Stores", "--id", "store")
	output := b.Run(append(runHeadless, "--check", "rm -rf "+b.Path(".parley/worktrees/store"))...)
	rig.Contains(t, output, "store: its worktree was no longer at")
	if strings.Contains(output, "store: store:") {
		t.Fatal(output)
	}
}

func TestASetupThatFailsOnTheTargetSparesATaskThatHasABranch(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	b.Write(".parley/config.toml", "[land]\nchecks = ['true']\nsetup = '! cat ~/outage'\n")
	taskBox(b)
	b.Write("~/does/again", "touch again")
	b.Parley("task", "add", "Is retried", "--id", "again", "--check", "test -e ~/passes")
	run := slices.Concat(runHeadless, []string{"--attempts", "1"})
	b.Exits(1, rig.Stderr("1 stuck"), run...)
	b.Try("parley", "unit", "close", "again")
	b.Parley("task", "retry", "again")
	b.Write("~/outage", "no such package")
	b.Exits(1, rig.Stderr("1 ready"), run...)
	b.Run("sh", "-c", "mv ~/outage ~/passes")
	rig.Contains(t, b.Run(run...), "again: landed")
}
