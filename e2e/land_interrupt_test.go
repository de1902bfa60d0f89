package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// changeOfEveryKind edits, adds and deletes, and turns a file into a directory and the reverse.
const changeOfEveryKind = "echo new >README; rm gone kind; rm -r dir; mkdir kind sub; echo 1 | tee kind/f sub/f dir"

func TestLandUndoesAMoveThatGitDidNotFinish(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, "mkdir dir; echo 0 | tee gone kind dir/f mine; git add .; git commit -qm more; echo edit >mine")
	b.Run("branch", "a", changeOfEveryKind)
	hook := func(script string) {
		b.Write(".git/hooks/reference-transaction", "#!/bin/sh\n[ $1 = prepared ] && grep -q refs/heads/main || exit 0\n"+script)
	}

	// git has changed the files and the index by the time that it is refused the branch.
	hook("echo frozen >&2; exit 1")
	rig.Contains(t, wantLanding(b, "blocked", "a")[0].Text("reason"), "frozen")
	wantOutput(b, "M mine", "git", "status", "--porcelain")

	// Both parley and its git are killed there, as by a power cut.
	hook("kill -9 $(cat ~/pid) $PPID; rm .git/HEAD.lock .git/refs/heads/main.lock; touch ~/killed")
	if r := b.Try("sh", "-c", "echo $$ >~/pid; exec parley land a"); r.Code != -1 {
		t.Fatal(r)
	}
	rig.Eventually(t, "the hook ends", func() bool { return b.Exists("~/killed") })
	hook("")
	wantOutput(b, "new", "cat", "README")
	wantLanding(b, "landed", "a")
	wantOutput(b, "M mine", "git", "status", "--porcelain")
}

func TestLandSurvivesInterruptions(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	random := rand.New(rand.NewPCG(seed(), 0))
	b.Write("README", "mine")
	usual := time.Second
	for round := range scale(8, 300) {
		first := fmt.Sprint("a", round)
		second := fmt.Sprint("b", round)
		shell(b, fmt.Sprintf("branch %[1]s 'echo 1 >%[1]s'; branch %[2]s 'echo 1 >%[2]s'", first, second))
		args := []string{first, second, fmt.Sprint("--squash=", round%2 == 1)}
		job := b.Start(append([]string{"parley", "land"}, args...)...)
		if round > 0 {
			job.Interrupt(rig.RandomInterruption(random, time.Duration(random.Float64()*float64(usual))))
		}
		job.Wait()
		if round == 0 {
			usual = job.Elapsed()
		}
		wantLanding(b, "landed landed", args...)
		wantOutput(b, "M README", "git", "status", "--porcelain")
		if moves := wantEveryTipChecked(b); moves != round+1 {
			t.Fatalf("main has moved %d times in %d rounds", moves, round+1)
		}
	}
}
