package e2e

import (
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// pauseOnce is a script that, the first time it runs, waits for the file ~/continue.
const pauseOnce = `test -e ~/paused || { echo $PPID > ~/parent; touch ~/paused; ` +
	`for i in $(seq 300); do test -e ~/continue && break; sleep 0.1; done; }`

// startPausedCommit starts a commit in a process group of its own, and waits for its pauseOnce.
func startPausedCommit(t *testing.T, b *rig.Box, argv ...string) *exec.Cmd {
	t.Helper()
	cmd := b.Command(t.Context(), argv...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	rig.Must(t, cmd.Start())
	rig.Eventually(t, "the commit pauses", func() bool { return b.Exists("~/paused") })
	return cmd
}

func TestAnInterruptedCommitIsFinishedByTheNext(t *testing.T) {
	const whenPrepared = `test $1 != prepared || { ` + pauseOnce + `; }`
	points := []struct {
		name, hook, script, condition string
		// afterKill is a script that runs after kill -9, before the hook continues.
		afterKill string
	}{
		{name: "in a hook", hook: "pre-commit", script: pauseOnce, condition: "exists:mine"},
		{name: "in a condition", hook: "pre-commit", condition: "run:" + pauseOnce},
		{name: "with HEAD locked", hook: "reference-transaction", script: whenPrepared, condition: "exists:mine"},
		{
			name: "with git killed too", hook: "reference-transaction", script: whenPrepared, condition: "exists:mine",
			afterKill: "kill -9 $(cat ~/parent)",
		},
		{
			name: "with the index replaced", hook: "reference-transaction", script: whenPrepared, condition: "exists:mine",
			afterKill: "mv .git/parley-[0-9]*/index .git/index",
		},
	}
	for _, point := range points {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
			if point.afterKill != "" && signal != syscall.SIGKILL {
				continue
			}
			t.Run(point.name+"/"+signal.String(), func(t *testing.T) {
				b := rig.NewBox(t).Repo()
				b.Run("sh", "-c", "touch mine theirs && git add theirs")
				b.Write(".git/hooks/"+point.hook, "#!/bin/sh\n"+point.script+"\n")
				argv := []string{"parley", "commit", "-m", "mine", "--postcondition", point.condition, "mine"}
				wantState := func(want string) {
					t.Helper()
					const state = `git log --format=%s; git status --porcelain; find .git "$TMPDIR" -name 'parley-[0-9]*' ` +
						`-o -name 'parley-gate-*' -o -name '*.lock' ! -name parley-commit.lock`
					if got := b.Run("sh", "-c", state); got != want {
						t.Fatalf("got:\n%s\nwant:\n%s", got, want)
					}
				}

				cmd := startPausedCommit(t, b, argv...)
				rig.Must(t, syscall.Kill(-cmd.Process.Pid, signal))
				if err := cmd.Wait(); err == nil {
					t.Fatal("the interrupted commit succeeded")
				}
				b.Run("sh", "-ec", point.afterKill+"\ntouch ~/continue")
				if signal == syscall.SIGKILL {
					// A commit that changes nothing itself shows what the clearing away has done.
					rig.Eventually(t, "the killed commit is cleared away", func() bool {
						b.Exits(4, rig.Stderr("nothing to commit"), "parley", "commit", "-m", "none", "README")
						return b.Run("find", ".git", "-name", "parley-[0-9]*") == ""
					})
				}
				wantState("first\nA  theirs\n?? mine")
				b.Run(argv...)
				wantState("mine\nfirst\nA  theirs")
			})
		}
	}
}

func TestACommitNamesAndOvertakesASuspendedOne(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Run("touch", "early", "late")
	early := startPausedCommit(t, b, "parley", "commit", "-m", "early", "--postcondition", "run:"+pauseOnce, "early")
	rig.Must(t, early.Process.Signal(syscall.SIGSTOP))
	late := b.Succeeds("parley", "commit", "-m", "late", "late")
	rig.Contains(t, late.Stderr, "waiting for another parley commit", "process "+strconv.Itoa(early.Process.Pid), "suspended")
	b.Write("~/continue", "")
	rig.Must(t, early.Process.Signal(syscall.SIGCONT))
	rig.Must(t, early.Wait())
	if got := b.Run("sh", "-c", "git log --format=%s; git status --porcelain"); got != "early\nlate\nfirst" {
		t.Fatalf("got:\n%s", got)
	}
}
