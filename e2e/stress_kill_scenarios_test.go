package e2e

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

const killHarnesses = `
[harness.worker]
interactive = ["worker"]
ready = '^> $'
headless = ["sh", "-c", "cat >/dev/null; echo work >made; pwd >>~/worked-in; echo done"]
`

// workerScript is a harness with no hooks. It leaves a server running, which has to end when the
// unit is closed. It logs each line, and reports once it is told of mail, if ~/reports exists.
const workerScript = `#!/bin/sh
nohup sleep 600 >/dev/null 2>&1 &
while printf '> ' && read -r line; do
	printf '%s\n' "$line" >>~/heard
	case $line in
	*mail*) [ ! -e ~/reports ] || parley report --body finished ;;
	esac
done
`

// killBox has a repository, and a unit called lead to be the parent.
func killBox(t *testing.T, engine string) *rig.Box {
	b := rig.NewBox(t).On(engine).Repo()
	b.Write("~/.config/parley/config.toml", killHarnesses)
	b.Write("~/../bin/worker", workerScript)
	b.Parley("unit", "register", "--handle", "lead")
	return b
}

func (r *killRound) spawnCommand() []string {
	return []string{"parley", "unit", "spawn", "--harness", "worker", "--handle", r.handle, "--worktree", "--brief", "Count."}
}

func (r *killRound) dispatchCommand(flags ...string) []string {
	return append([]string{"parley", "dispatch", "--harness", "worker", "--handle", r.handle, "--worktree", "--brief", "Count."}, flags...)
}

// worktree is the path of the round's first worktree.
func (r *killRound) worktree() string { return r.Path(".parley/worktrees/" + r.handle) }

// wantOneChild checks that the round's child is the only one, and that it runs in the only pane.
func (r *killRound) wantOneChild() {
	r.T.Helper()
	r.Becomes(r.handle, "idle")
	if children := listedChildren(r.Box); len(children) != 1 {
		r.T.Fatalf("want one child, got %v", children)
	}
	wantOutput(r.Box, "0", "tmux", "list-panes", "-a", "-F", "#{pane_dead}")
}

func wantOutput(b *rig.Box, want string, argv ...string) {
	b.T.Helper()
	if got := b.Run(argv...); got != want {
		b.T.Fatalf("%v: want:\n%s\ngot:\n%s", argv, want, got)
	}
}

// awaitHeard waits until a worker has been given a line with some text.
func awaitHeard(b *rig.Box, text string) {
	b.T.Helper()
	rig.Eventually(b.T, "a worker hears of "+text, func() bool { return strings.Contains(b.Read("~/heard"), text) })
}

// crashUnit kills the program in a unit's pane. It runs no parley command after that.
func crashUnit(b *rig.Box, handle string) {
	b.T.Helper()
	pid, err := strconv.Atoi(b.Run("tmux", "display-message", "-p", "-t", b.Unit(handle).Text("pane"), "#{pane_pid}"))
	rig.Must(b.T, err)
	killProcess(b, pid)
}

func killProcess(b *rig.Box, pid int) {
	b.T.Helper()
	process := proc.Of(pid)
	rig.Must(b.T, syscall.Kill(pid, syscall.SIGKILL))
	rig.Eventually(b.T, "the killed process is gone", func() bool { return process.Liveness() == proc.Gone })
}

// The repeat either starts the child or finds it running. Either way there is one child, in the
// first worktree, and it has been told of its one brief.
func interruptSpawn(r *killRound) {
	r.interrupt(r.As("lead"), r.spawnCommand()...)
	succeedsOrConflicts(r.As("lead"), "is held by a live session", r.spawnCommand()...)
	r.wantOneChild()
	awaitHeard(r.Box, "mail")
	r.As(r.handle).Parley("mail", "inbox").Want(r.T, "messages.0.body=Count.", "!messages.1")
	wantOutput(r.In(r.worktree()), "## parley/"+r.handle, "git", "status", "--porcelain", "--branch")
	r.As("lead").Parley("unit", "close", r.handle)
}

// The repeat either starts the unit or finds it running. It takes orders, and has its unsaved work.
func interruptResume(r *killRound) {
	r.As("lead").Run(r.spawnCommand()...)
	r.Write(r.worktree()+"/unsaved", "work")
	crashUnit(r.Box, r.handle)
	r.Becomes(r.handle, "exited")

	resume := []string{"parley", "unit", "resume", r.handle}
	r.interrupt(r.As("lead"), resume...)
	succeedsOrConflicts(r.As("lead"), "is still running", resume...)
	r.wantOneChild()
	r.As("lead").Parley("mail", "send", "--to", r.handle, "--body", "Go on.")
	awaitHeard(r.Box, "new mail")
	wantOutput(r.Box, "work", "cat", r.worktree()+"/unsaved")
	rig.Must(r.T, os.Remove(r.worktree()+"/unsaved"))
	r.As("lead").Parley("unit", "close", r.handle)
}

// The repeat succeeds, and all that is left is the branch with the unit's commit.
func interruptClose(r *killRound) {
	r.As("lead").Run(r.spawnCommand()...)
	r.In(r.worktree()).Run("sh", "-ec", "echo work >saved; git add saved; git commit -qm saved")

	closeUnit := []string{"parley", "unit", "close", r.handle}
	r.interrupt(r.As("lead"), closeUnit...)
	r.As("lead").Run(closeUnit...)
	wantOutput(r.Box, "work", "git", "show", "parley/"+r.handle+":saved")
	r.Run("git", "branch", "-D", "parley/"+r.handle)
}

// The repeat succeeds, and all that is left is one ref with the unit's unsaved work.
func interruptForcedClose(r *killRound) {
	r.As("lead").Run(r.spawnCommand()...)
	r.Write(r.worktree()+"/untracked", "new")
	r.Write(r.worktree()+"/README", "changed")

	closeUnit := []string{"parley", "unit", "close", "--force", r.handle}
	r.interrupt(r.Person(), closeUnit...)
	r.Person().Run(closeUnit...)
	refs := strings.Fields(r.Run("git", "for-each-ref", "--format=%(refname)", "refs/parley"))
	if len(refs) != 1 {
		r.T.Fatalf("want the work in one ref, got %v", refs)
	}
	wantOutput(r.Box, "new", "git", "show", refs[0]+":untracked")
	wantOutput(r.Box, "changed", "git", "show", refs[0]+":README")
	r.Run("git", "update-ref", "-d", refs[0])
}

// The repeat either commits or finds nothing to commit. There is one commit, of the one file,
// and what someone else had staged is still staged.
func interruptCommit(r *killRound) {
	before := r.Run("git", "rev-parse", "HEAD")
	r.Write("mine", r.handle)
	r.Write("theirs", r.handle)
	r.Run("git", "add", "theirs")

	commit := []string{"parley", "commit", "-m", r.handle, "--postcondition", "run:test -e mine", "mine"}
	r.interrupt(r.Box, commit...)
	succeedsOrConflicts(r.Box, "nothing to commit", commit...)
	wantOutput(r.Box, r.handle+"\n\nmine", "git", "log", "--format=%s", "--name-only", before+"..")
	wantOutput(r.Box, r.handle, "git", "show", "HEAD:mine")
	wantOutput(r.Box, "A  theirs", "git", "status", "--porcelain")
}

// The repeat runs a new worker to its end. What any worker made is still in its worktree, and
// status lists that worker, so closing the listed units leaves nothing.
func interruptHeadlessDispatch(r *killRound) {
	r.Write("~/worked-in", "")
	dispatch := r.dispatchCommand("--via", "headless", "--write")
	r.interrupt(r.As("lead"), dispatch...)
	rig.Contains(r.T, r.As("lead").Run(dispatch...), "done")
	for dir := range strings.FieldsSeq(r.Read("~/worked-in")) {
		wantOutput(r.Box, "work", "cat", dir+"/made")
	}
	for _, child := range listedChildren(r.Box) {
		saved := r.Person().Parley("unit", "close", "--force", child.Text("id")).Text("saved")
		if saved != "" {
			r.Run("git", "update-ref", "-d", saved)
		}
	}
	// A worker's branch outlasts it only if its work was committed there.
	for branch := range strings.FieldsSeq(r.Run("git", "branch", "--list", "--format=%(refname:short)", "parley/*")) {
		wantOutput(r.Box, "work", "git", "show", branch+":made")
		r.Run("git", "branch", "-D", branch)
	}
}

// The repeat either starts the worker or finds it running. In the second case, dispatch --resume
// collects its report.
func interruptPaneDispatch(r *killRound) {
	r.Write("~/reports", "")
	lead := r.As("lead")
	dispatch := r.dispatchCommand("--via", "channel")
	r.interrupt(lead, dispatch...)
	repeat := succeedsOrConflicts(lead, "is held by a live session", dispatch...)
	if repeat.Code != 0 {
		thread := r.As(r.handle).Parley("mail", "inbox").Text("messages.0.thread")
		repeat = lead.Succeeds("parley", "dispatch", "--resume", thread, "--timeout", "1m")
	}
	rig.Contains(r.T, repeat.Stdout, "done", "finished")
	r.wantOneChild()
	lead.Parley("unit", "close", r.handle)
}

// The repeat installs exactly what an uninterrupted run does, and a removal restores the user's files.
func interruptInit(r *killRound) {
	r.Write("~/.claude/settings.json", `{"permissions": {"allow": ["Bash(parley mail:*)"]}}`)
	r.Write("~/.codex/config.toml", "model = 'mine' # a comment\n")
	original := installedState(r.Box)
	install := slices.Concat(initEveryHarness, []string{"--owner", "me"})
	r.Run(install...)
	installed := installedState(r.Box)
	r.Run(removeEveryHarness...)

	r.interrupt(r.Box, install...)
	r.Run(install...)
	requireInstalledState(r.Box, "after the repeat", installed)
	r.Run(removeEveryHarness...)
	requireInstalledState(r.Box, "after a removal", original)
}

// The supervisor is interrupted while it records a child's crash and wakes the parent. The next
// command of any kind starts another, and the parent is woken for exactly one notice.
func interruptSupervisor(r *killRound) {
	parent := r.handle + "-parent"
	r.As("lead").Parley("unit", "spawn", "--harness", "worker", "--handle", parent)
	pane := r.As(parent).Parley("unit", "spawn", "--harness", "worker", "--handle", r.handle).Text("pane")
	pid, err := strconv.Atoi(r.Run("tmux", "display-message", "-p", "-t", pane, "#{pane_pid}"))
	rig.Must(r.T, err)
	killSupervisor(r.Box)
	killProcess(r.Box, pid)

	r.result = r.interruptSupervisorAtWork()
	r.Parley("unit", "who")
	awaitHeard(r.Box, "new mail")
	notice := r.As(parent).Parley("mail", "inbox").Want(r.T, "!messages.1").At("messages.0")
	rig.Contains(r.T, notice.Text("subject"), r.handle+" has exited")
	r.As(parent).Parley("unit", "close", r.handle)
	r.As("lead").Parley("unit", "close", parent)
}

// interruptSupervisorAtWork is interrupt for the supervisor, which does not end by itself while
// it has a unit to watch. Its duration is the time until it has woken a unit.
func (r *killRound) interruptSupervisorAtWork() rig.Result {
	job := r.Start("parley", "watch", "--background")
	if r.interruption == nil {
		awaitHeard(r.Box, "new mail")
		r.duration = job.Elapsed()
		return rig.Result{}
	}
	r.wasInterrupted = job.Interrupt(*r.interruption)
	if !r.wasInterrupted {
		r.T.Fatalf("the supervisor ended with a unit to watch: %s", job.Wait())
	}
	return job.Wait()
}

// killSupervisor kills the box's supervisor, once it is the only one and has taken its lock.
func killSupervisor(b *rig.Box) {
	b.T.Helper()
	var supervisors []proc.Process
	rig.Eventually(b.T, "one supervisor holds the lock", func() bool {
		supervisors = slices.DeleteFunc(b.Processes(), func(p proc.Process) bool { return !isSupervisor(p) })
		return len(supervisors) == 1 && b.Try("sh", "-c", "cat ~/.local/share/parley/supervisors/*/*").Stdout != ""
	})
	killProcess(b, supervisors[0].PID)
}
