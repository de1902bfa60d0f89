package e2e

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

// seenFrom is the box as a command sees it in namespaces that a shell line has changed.
func seenFrom(b *rig.Box, change string, unshare ...string) *rig.Box {
	changed := b.With()
	changed.Prefix = slices.Concat([]string{"unshare"}, unshare, []string{"sh", "-c", change + ` && exec "$@"`, "sh"})
	return changed
}

const bootID = "/proc/sys/kernel/random/boot_id"

func TestAnUnreadableBootIDKillsNobody(t *testing.T) {
	needNamespaces(t)
	b := botBox(t)
	spawnBot(b, "w")
	blind := seenFrom(b, "mount --bind /dev/null "+bootID, "--mount")
	blind.Parley("status").Want(t, "units.0.state=idle")
	blind.Parley("mail", "send", "--to", "w", "--body", "b").Want(t, "deliveries.0.status=taken")
}

func TestANewHostnameChangesNothing(t *testing.T) {
	needNamespaces(t)
	b := botBox(t)
	spawnBot(b, "w", "--worktree")
	b.KillTmux()
	awaitNoSupervisor(b)
	b.Write("~/boot", "another-boot\n")
	rebooted := seenFrom(b, "hostname on-wifi && mount --bind ~/boot "+bootID, "--uts", "--mount")
	rebooted.Parley("unit", "resume", "--all").Want(t, "units.0.handle=w")
	rebooted.Parley("unit", "close", "w")

	// The hooks of a session that lives through the change are still its own.
	const session = `export CLAUDE_CODE_MESSAGING_SOCKET=/nowhere; fire s SessionStart; hostname on-wifi
		parley mail send --to app-claude-1 --body 'after the change' 2>/dev/null; fire s UserPromptSubmit`
	rig.Contains(t, b.Run("unshare", "--uts", "timeout", "60", "sh", "-c", session), "after the change")
}

func TestAUnitInAnotherContainerIsNeverTakenForGoneAndCanBeReleased(t *testing.T) {
	needNamespaces(t)
	b := botBox(t)
	ctx, stopContainer := context.WithCancel(t.Context())
	container := b.Command(ctx, "unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
		"parley unit spawn --harness bot --handle w --worktree; parley run --handle nightly -- sh -c 'touch ~/up; sleep 600'")
	rig.Must(t, container.Start())
	rig.Eventually(t, "the container is up", func() bool { return b.Exists("~/up") })
	b.Exits(4, rig.Stderr("nightly is still running"), "parley", "run", "--handle", "nightly", "--", "true")
	stopContainer()
	_ = container.Wait() // It was killed.

	// A run holds a lock, which proves that it has ended. An agent holds none.
	rig.Eventually(t, "the job can run again", func() bool { return b.Try("parley", "run", "--handle", "nightly", "--", "true").Code == 0 })
	const hint = "close --force"
	b.Exits(4, rig.Stderr("may still be running", hint), "parley", "unit", "resume", "w")
	b.Exits(4, rig.Stderr("held by a live session", hint), "parley", "unit", "spawn", "--harness", "bot", "--handle", "w")
	b.Exits(6, rig.Stderr("another container", hint), "parley", "unit", "close", "w")

	kept := b.Parley("unit", "close", "--force", "w").Text("kept_worktree")
	if kept == "" || !b.Exists(kept) {
		t.Fatalf("the worktree of a unit that may be running was removed: %q", kept)
	}
	b.Parley("unit", "close", "w")
	b.WantNoFile(kept)
}

func TestAUnitOutlivesItsRepositoryBeingMovedOrDeleted(t *testing.T) {
	stoppedIn := func(t *testing.T) *rig.Box {
		b := botBox(t)
		b.Run("git", "clone", "-q", ".", "../old")
		spawnBot(b.In("../old"), "w", "--worktree")
		b.Write("../old/.parley/worktrees/w/notes", "unsaved")
		b.KillTmux()
		awaitNoSupervisor(b)
		return b
	}
	isForgotten := func(b *rig.Box) {
		b.Parley("unit", "prune").Want(b.T, "pruned.0=w")
	}
	t.Run("moved", func(t *testing.T) {
		b := stoppedIn(t)
		b.Run("mv", "../old", "../new")
		b.Exits(3, rig.Stderr("is gone", "if its repository was moved"), "parley", "unit", "resume", "w")
		b = b.In("../new")
		b.Parley("unit", "resume", "w").Want(t, "units.0.dir="+b.Path(".parley/worktrees/w"))
		b.Exits(5, rig.Stderr("exists nowhere else", "notes"), "parley", "unit", "close", "w")
		saved := b.Parley("unit", "close", "--force", "w").Text("saved")
		rig.Contains(t, b.Run("git", "show", saved+":notes"), "unsaved")
		isForgotten(b)
	})
	t.Run("deleted", func(t *testing.T) {
		b := stoppedIn(t)
		b.Run("rm", "-rf", "../old")
		b.Parley("unit", "close", "w")
		isForgotten(b)
	})
	t.Run("only its git directory is deleted", func(t *testing.T) {
		b := stoppedIn(t)
		b.Run("rm", "-rf", "../old/.git")
		b.Exits(5, rig.Stderr("--force"), "parley", "unit", "close", "w")
		b.Parley("unit", "close", "--force", "w")
		rig.Contains(t, b.Read("../old/.parley/worktrees/w/notes"), "unsaved")
		isForgotten(b)
	})
}

func TestCloseEndsAndNamesWhatAUnitLeftRunning(t *testing.T) {
	b := botBox(t)
	servers := map[string]int{}
	for _, handle := range []string{"w", "other"} {
		spawnBot(b, handle)
		b.Parley("unit", "nudge", handle, "-m", "do: setsid sleep 600 & echo $! >~/"+handle)
		rig.Eventually(t, "its server runs", func() bool { return strings.HasSuffix(b.Read("~/"+handle), "\n") })
		pid, err := strconv.Atoi(strings.TrimSpace(b.Read("~/" + handle)))
		rig.Must(t, err)
		servers[handle] = pid
	}
	rig.Contains(t, b.Parley("unit", "close", "w").Text("ended_processes.0"), fmt.Sprint(servers["w"], " "))
	if proc.Of(servers["w"]) != "" || proc.Of(servers["other"]) == "" {
		t.Fatal("the wrong server is running")
	}
	b.Parley("unit", "close", "other")
}

// killedAt runs a command, and kills it once a file says that it has got far enough.
func killedAt(b *rig.Box, file string, argv ...string) {
	b.T.Helper()
	cmd := b.Command(context.Background(), argv...)
	rig.Must(b.T, cmd.Start())
	rig.Eventually(b.T, "it has got far enough", func() bool { return b.Exists(file) })
	rig.Must(b.T, cmd.Process.Signal(syscall.SIGKILL))
	_ = cmd.Wait() // It was killed.
}

// slowTmux is the box with a tmux that pauses after a request with this word in it.
func slowTmux(b *rig.Box, word string) {
	program := b.Run("sh", "-c", "command -v tmux")
	b.Write("~/../bin/tmux", fmt.Sprintf(`#!/bin/sh
%s "$@"; status=$?
case "$*" in *%s*) [ -e ~/paused ] || { touch ~/paused; sleep 1; } ;; esac
exit $status
`, program, word))
}

func TestAKilledSpawnIsUndoneOrFinished(t *testing.T) {
	spawn := []string{"parley", "unit", "spawn", "--harness", "bot", "--handle", "w", "--worktree", "--brief", "Work."}
	t.Run("before its pane opens", func(t *testing.T) {
		b := botBox(t)
		killedAt(b, "~/began", append(spawn, "--setup", "touch ~/began; sleep 60")...)
		rig.Eventually(t, "the worktree is gone", func() bool { return !b.Exists(".parley") })
		awaitNoSupervisor(b)
		b.Parley("unit", "who", "--all").Want(t, "!units.0")
		b.Run(spawn...)
	})
	t.Run("after its set-up has made a file", func(t *testing.T) {
		b := botBox(t)
		killedAt(b, "~/began", append(spawn, "--setup", "echo kept >made; touch ~/began; sleep 60")...)
		awaitNotice(b).Want(t, "notice=exited")
		rig.Contains(t, b.Read(".parley/worktrees/w/made"), "kept")
	})
	t.Run("after its set-up has made an ignored file", func(t *testing.T) {
		b := botBox(t)
		b.Run("sh", "-c", "mkdir -p .git/info; echo made >>.git/info/exclude")
		killedAt(b, "~/began", append(spawn, "--setup", "echo kept >made; touch ~/began; sleep 60")...)
		awaitNotice(b).Want(t, "notice=exited", "subject=w was never started")
		rig.Contains(t, b.Run("parley", "mail", "search", "undone", "--format", "json"), "/.git/parley/trash/w-")
		b.Parley("hub", "check")
	})
	t.Run("after its pane opens", func(t *testing.T) {
		b := botBox(t)
		slowTmux(b, "new-session")
		killedAt(b, "~/paused", spawn...)
		rig.Eventually(t, "it is woken for its brief", func() bool { return strings.Contains(b.Read("~/bot.log"), "new mail") })
		b.Exits(4, rig.Stderr("held by a live session"), spawn...)
		b.Parley("unit", "close", "w")
		b.WantNoFile(".parley")
	})
}

func TestAKilledCloseIsListedUntilItIsRunAgain(t *testing.T) {
	b := botBox(t)
	spawnBot(b, "w", "--worktree")
	slowTmux(b, "kill-pane")
	killedAt(b, "~/paused", "parley", "unit", "close", "w")
	awaitNoSupervisor(b)
	b.Parley("status").Want(t, "units.0.handle=w", "units.0.state=exited")
	b.Parley("mail", "inbox").Want(t, "total=0")
	b.Parley("unit", "close", "w")
	b.Parley("status").Want(t, "!units.0")
	b.WantNoFile(".parley")
}

func TestACloseThatStopsHalfwaySaysWhereTheFilesAre(t *testing.T) {
	b := botBox(t)
	spawnBot(b, "w", "--worktree")
	// The filter runs once the files are in the trash, to compare the one that is edited.
	b.Run("sh", "-ec", `mkdir -p .git/info; echo 'f filter=slow' >.git/info/attributes
		git config filter.slow.smudge 'touch ~/paused; sleep 1; cat'
		cd .parley/worktrees/w; echo a >f; git add f; git commit -qm f; git update-index --assume-unchanged f; echo b >f`)
	killedAt(b, "~/paused", "parley", "unit", "close", "w")
	trash := b.Parley("unit", "close", "--keep-worktree", "w").Want(t, "!kept_worktree").Text("trash")
	b.Parley("unit", "close", "w").Want(t, "trash="+trash, "kept_in_trash.0=f", "!notes")
}

func TestCloseOnAnUnbornBranch(t *testing.T) {
	b := botBox(t)
	spawnBot(b, "w", "--worktree")
	b.Run("sh", "-ec", "cd .parley/worktrees/w; git switch -q --orphan pages; echo welcome >index.html")
	b.Exits(5, rig.Stderr("exists nowhere else: index.html"), "parley", "unit", "close", "w")
	saved := b.Parley("unit", "close", "--force", "w").Want(t, "!kept_worktree", "!trash").Text("saved")
	rig.Contains(t, b.Run("git", "show", saved+":index.html"), "welcome")
}

func TestAFailedSpawnLeavesNoUnreadBrief(t *testing.T) {
	b := botBox(t)
	b.Exits(6, rig.Stderr("no licence found"), "parley", "unit", "spawn", "--harness", "broken", "--brief", "Work.")
	b.Parley("mail", "sent").Want(t, "messages.0.subject=Your brief", "messages.0.unread=false")
	b.Parley("hub", "check")
}

func TestAPersonsChildReportsToAnOwnerOrIsNotStarted(t *testing.T) {
	b := botBox(t)
	person := b.Person()
	spawn := []string{"parley", "unit", "spawn", "--harness", "bot", "--handle", "w"}
	person.Exits(3, rig.Stderr("there is no owner"), spawn...)
	b.Parley("unit", "register", "--standing", "--handle", "ana")
	person.With("PARLEY_OWNER=anna").Exits(3, rig.Stderr(`PARLEY_OWNER: "anna" is not an owner`), spawn...)
	b.Parley("unit", "register", "--standing", "--handle", "work")
	person.Exits(2, rig.Stderr("several owners", "--owner"), spawn...)
	person.Run(append(spawn, "--owner", "work")...)
	b.Unit("w").Want(t, "parent=work")
}

func TestADialogRunsNotifyOnce(t *testing.T) {
	b := botBox(t)
	b.Write("~/../bin/claude", `#!/bin/sh
for prompt; do :; done
fire s UserPromptSubmit "\"prompt\":\"$prompt\""
until [ -e ~/ask ]; do sleep 0.01; done
fire s PermissionRequest '"tool_name":"Bash"'
until [ -e ~/quit ]; do sleep 0.01; done
`)
	b.Write("~/.config/parley/config.toml", `notify = ["sh", "-c", "echo $0 >> ~/notified"]`)
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Person().Parley("unit", "spawn", "--harness", "claude", "--handle", "w")
	b.Write("~/ask", "")
	rig.Eventually(t, "notify is run", func() bool { return strings.Contains(b.Read("~/notified"), "permission to use Bash") })
	b.Write("~/quit", "")
	awaitNoSupervisor(b)
	rig.Eventually(t, "the exit is notified", func() bool { return strings.Contains(b.Read("~/notified"), "has exited") })
	if notified := b.Read("~/notified"); strings.Count(notified, "blocked") != 1 {
		t.Fatalf("notify was run for:\n%s", notified)
	}
}

func TestCloseSparesATmuxServerThatTheUnitStarted(t *testing.T) {
	b := botBox(t)
	spawnBot(b, "w")
	b.Parley("unit", "nudge", "w", "-m", "do: tmux -L dev new -d sleep 600; touch ~/up")
	rig.Eventually(t, "the server is up", func() bool { return b.Exists("~/up") })
	t.Cleanup(func() { b.Try("tmux", "-L", "dev", "kill-server") })
	closed := b.Parley("unit", "close", "w").Want(t, "!ended_processes")
	rig.Contains(t, closed.Text("notes.0"), "have a terminal", "sleep")
	b.Run("tmux", "-L", "dev", "has-session")
}

func TestCloseEndsAProgramThatOutlastsItsPane(t *testing.T) {
	b := botBox(t)
	spawned := spawnBot(b, "w")
	pid := panePID(b, spawned)
	b.Parley("unit", "nudge", "w", "-m", "do: trap '' HUP; touch ~/deaf; exec env -i /bin/sleep 600")
	rig.Eventually(t, "it ignores a hang-up", func() bool { return b.Exists("~/deaf") })
	b.Parley("unit", "close", "w")
	if proc.Of(pid) != "" {
		t.Fatal("it is still running")
	}
}

func TestASpawnGivesUpIfItsChildIsClosedByForce(t *testing.T) {
	b := botBox(t)
	setup := "touch ~/began; until [ -e ~/go ]; do sleep 0.01; done"
	spawn := b.Start("parley", "unit", "spawn", "--harness", "bot", "--handle", "w", "--worktree", "--setup", setup)
	rig.Eventually(t, "the set-up begins", func() bool { return b.Exists("~/began") })
	b.Exits(6, rig.Stderr("is still starting it"), "parley", "unit", "close", "w")
	notes := b.Parley("unit", "close", "--force", "w").Text("kept_worktree") + "/notes"
	b.Write(notes, "written after close said that it kept the worktree")
	b.Exits(6, rig.Stderr("it is running as process"), "parley", "unit", "close", "w")
	b.Write("~/go", "")
	rig.Contains(t, spawn.Wait().Stdout, "w was closed while it was being started")
	b.WantNoFile("~/bot.log")
	rig.Contains(t, b.Read(notes), "written after")
	b.Parley("unit", "close", "--force", "w")
	b.WantNoFile(".parley")
}

func TestOnlyAShellReleasesAUnitThatIsStillRunning(t *testing.T) {
	b := botBox(t)
	b.Write("~/.config/parley/config.toml", "[harness.slow]\nheadless = ['sh', '-c', 'touch ~/began; sleep 600']")
	lead := b.As(registeredScript(b))
	lead.Start("parley", "dispatch", "--harness", "slow", "--handle", "w", "--write", "--worktree", "--brief", "Work.")
	rig.Eventually(t, "the call begins", func() bool { return b.Exists("~/began") })
	lead.Exits(6, rig.Stderr("it is running as process"), "parley", "unit", "close", "--force", "w")
	b.Parley("unit", "close", "--force", "w")
	b.Exits(6, rig.Stderr("it is running as process"), "parley", "unit", "close", "w")
	if !b.Exists(".parley/worktrees/w") {
		t.Fatal("the worktree was removed from under the worker")
	}
}

func TestForceReleasesAUnitWhoseWorkCannotBeSaved(t *testing.T) {
	b := botBox(t)
	spawnBot(b, "w", "--worktree")
	b.Write(".git/worktrees/w/index", "cut")
	rig.Contains(t, b.Parley("unit", "close", "--force", "w").Text("notes.0"), "its worktree is kept")
	b.Parley("status").Want(t, "!units.0")
	if !b.Exists(".parley/worktrees/w/README") {
		t.Fatal("the worktree was removed")
	}
}

func TestPruneKeepsACrashedChild(t *testing.T) {
	b := botBox(t)
	rig.Must(t, syscall.Kill(panePID(b, spawnBot(b, "w")), syscall.SIGKILL))
	awaitNotice(b)
	b.Parley("unit", "prune").Want(t, "!pruned.0")
	b.Parley("status").Want(t, "units.0.exit.reason=crashed", "units.0.exit.status=137")
}
