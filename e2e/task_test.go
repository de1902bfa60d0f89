package e2e

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func taskBox(b *rig.Box) *rig.Box {
	b.Write("~/.config/parley/config.toml", standIns)
	b.Repo().Parley("unit", "register", "--standing", "--handle", "me")
	return b
}

var runHeadless = []string{"parley", "task", "run", "--headless", "--harness", "worker"}

func TestOfRacingClaimsOneWins(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		taskBox(b)
		const claimants = 6
		for _, id := range []string{"prize", "a", "b"} {
			b.Parley("task", "add", "Work", "--id", id)
		}
		race := func(args ...string) map[int]int {
			var lock sync.Mutex
			codes := map[int]int{}
			var claims sync.WaitGroup
			for i := range claimants {
				claims.Go(func() {
					result := b.As(fmt.Sprint("u", i)).Try(append([]string{"parley", "task", "claim"}, args...)...)
					lock.Lock()
					defer lock.Unlock()
					codes[result.Code]++
				})
			}
			claims.Wait()
			return codes
		}
		for i := range claimants {
			b.Parley("unit", "register", "--handle", fmt.Sprint("u", i))
		}
		if codes := race("prize"); codes[0] != 1 || codes[4] != claimants-1 {
			t.Fatalf("the exit codes of claims on one task are %v", codes)
		}
		if codes := race(); codes[0] != 2 || codes[3] != claimants-2 {
			t.Fatalf("the exit codes of claims on two ready tasks are %v", codes)
		}
	})
}

// A sandboxed agent can write the hub.
func TestACheckThatOnlyTheHubHoldsIsNotRun(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Parley("task", "add", "Gains a check", "--id", "planted")
	b.Parley("task", "add", "Loses its check", "--id", "weakened", "--check", "false")
	b.SQL(`UPDATE task SET spec = '{"title":"t","checks":["touch ~/ran"]}' WHERE name = 'planted'`)
	b.SQL(`UPDATE task SET spec = '{"title":"t"}' WHERE name = 'weakened'`)
	output := b.Exits(1, rig.Stderr("2 stuck"), append(runHeadless, "--check", "true")...).Stdout
	rig.Contains(t, output, "planted: stuck: the checks that the hub has", "weakened: stuck: the checks that the hub has")
	b.Exits(5, rig.Stderr("not those that were given"), "parley", "land", "planted", "--check", "true")
	b.WantNoFile("~/ran")

	b.Parley("task", "retry", "planted", "weakened", "--check", "true")
	b.Run(runHeadless...)
}

func TestATaskIsNotRunWithNoCheck(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Parley("task", "add", "Unchecked")
	b.Exits(5, rig.Stderr("t1: ", "check"), runHeadless...)
	b.WantNoFile("~/told")
	b.Run(append(runHeadless, "--no-check")...)
}

func TestAReadOnlyWorkerTakesNoTask(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write(".agents/agents/judge.md", "---\nharness: worker\nreadonly: true\n---\nJudge.\n")
	b.Parley("task", "add", "Needs writing", "--agent", "judge", "--check", "true")
	b.Exits(5, rig.Stderr("judge is read-only"), runHeadless...)
	b.Write("~/answer.1", "parley task claim 2>&1; true")
	rig.Contains(t, b.Parley("dispatch", "--harness", "fake", "--brief", "b").Text("result"), "may not claim a task")
}

func TestTheConductorWaitsForApprovalAtLowAutonomy(t *testing.T) {
	b := rig.NewBox(t)
	b.Write(".parley/config.toml", "autonomy = 1\n[land]\nchecks = ['true']\n")
	taskBox(b)
	b.Parley("task", "add", "Wanted", "--id", "wanted")
	b.Parley("task", "add", "Unwanted", "--id", "unwanted")
	conductor := b.Start(runHeadless...)
	rig.Eventually(t, "both ask", func() bool { return len(b.Parley("decision", "list").List("requests")) == 2 })
	b.WantNoFile("wanted")
	for _, request := range b.Parley("decision", "list").List("requests") {
		answer := "approve"
		if strings.Contains(request.Text("target")+request.Text("body"), "unwanted") {
			answer = "deny"
		}
		b.Person().Parley("decision", answer, request.Text("id"))
	}
	rig.Contains(t, conductor.Wait().Stdout, "wanted: landed on main", "unwanted: stuck")
	b.WantNoFile("unwanted")
}

func TestCtrlCCostsNoAttempt(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write("~/does/t1.1", "touch begun; touch ~/begun; sleep 60")
	b.Parley("task", "add", "Slow", "--check", "test -e begun")
	conductor := b.Start(runHeadless...)
	rig.Eventually(t, "it has begun", func() bool { return b.Exists("~/begun") })
	conductor.Interrupt(rig.Interruption{Signal: syscall.SIGINT, ToGroup: true})
	rig.Contains(t, conductor.Wait().Stdout, "the same command carries on")
	b.Parley(append(runHeadless[1:], "--attempts", "1")...).Want(t, "tasks.0.state=landed", "tasks.0.attempts=1")
}

func TestADroppedTaskStopsItsWorkerAndDoesNotLand(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write("~/does/slow", "touch slow; touch ~/working; sleep 60")
	b.Parley("task", "add", "Slow", "--id", "slow", "--check", "true")
	b.Parley("task", "add", "Checked", "--id", "checked", "--check", "touch ~/checking; sleep 60")
	conductor := b.Start(runHeadless...)
	rig.Eventually(t, "both are under way", func() bool { return b.Exists("~/working") && b.Exists("~/checking") })
	b.Parley("task", "drop", "slow", "checked")
	if result := conductor.Wait(); result.Code != 0 {
		t.Fatal(result)
	}
	b.WantNoFile("checked")
	b.Run("git", "cat-file", "-e", "parley/slow:slow")
}

// A task that landed on another branch has not prepared this one.
func TestADependencyHasToBeOnTheTarget(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Run("git", "branch", "side")
	b.Parley("task", "add", "First", "--check", "true")
	b.Run(append(runHeadless, "--onto", "side", "--squash")...)
	b.Parley("task", "add", "Second", "--after", "t1", "--check", "true")
	b.Exits(1, rig.Stdout("landed on side and is not on main"), runHeadless...)
	b.Run("git", "merge", "-q", "side")
	b.Parley("task", "retry", "t2")
	b.Run(runHeadless...)
	if left := b.Run("git", "branch", "--list", "parley/*"); left != "" {
		t.Fatalf("%s is left", left)
	}
}

func TestTheConductorShowsABoardAtATerminal(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Write("~/does/slow", "until [ -e ~/go ]; do sleep 0.05; done; touch slow")
	b.Parley("task", "add", "Slow", "--id", "slow", "--check", "true")
	pane := b.Pane("sh", "-c", strings.Join(runHeadless, " ")+"; echo exit $?; sleep 60")
	b.Sees(pane, "-- 1 working")
	b.Write("~/go", "")
	b.Sees(pane, "exit 0")
	if screen := b.Screen(pane); strings.Contains(screen, "-- 1 ") || !strings.Contains(screen, "slow: started") {
		t.Fatalf("the board was not erased, or took a line with it:\n%s", screen)
	}
}
