package e2e

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestLandSquashesAStackInAnyOrder(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"parley land --squash first second",
		"parley land --squash second first",
		"parley land --squash second; parley land --squash first",
		"parley land --squash second; parley land --squash sibling; test -e more",
		"parley land --squash first; parley land --squash second; parley land --squash first",
	} {
		t.Run(script, func(t *testing.T) {
			b := landBox(t)
			shell(b, "branch first 'touch keep scrap'; branch second 'rm scrap; touch two' first; branch sibling 'touch more' first; "+script)
			b.Run("ls", "keep")
			b.WantNoFile("scrap")
		})
	}
}

func TestLandKnowsALaterSquashThatWasReverted(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, `branch first 'touch keep; echo 1 >scrap'; branch second 'rm scrap' first
		parley land --squash first; parley land --squash second; git revert --no-edit HEAD`)
	wantLanding(b, "failed", "second")[0].Want(t, "reverted=true")
}

func TestLandTakesNoUndoneWorkFromASquashedStack(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, "branch first 'echo 1 >scrap'; branch second 'rm scrap; touch keep' first; parley land --squash second")
	wantLanding(b, "failed", "first")[0].Want(t, "reverted=true")
}

// inWorktree runs a script in a unit's worktree.
func inWorktree(b *rig.Box, handle, script string) {
	b.T.Helper()
	shell(b, `cd "$(git for-each-ref --format='%(worktreepath)' refs/heads/parley/`+handle+`)"; `+script)
}

func TestLandTakesAResolvedConflictForWork(t *testing.T) {
	t.Parallel()
	rig.Need(t, "tmux", "tmux")
	b := landBox(t)
	shell(b, "branch feature 'echo theirs >README'; echo ours >README; git commit -qam ours")
	spawnBot(b, "mender", "--worktree", "--base", "feature")
	inWorktree(b, "mender", "git merge -q main || echo both >README; git commit -qam resolved")
	wantLanding(b, "landed", "mender")
	wantOutput(b, "both", "cat", "README")
}

func TestLandJudgesARebasedUnitByItsOwnCommits(t *testing.T) {
	t.Parallel()
	rig.Need(t, "tmux", "tmux")
	b := landBox(t)
	shell(b, "seq 20 >list; git add .; git commit -qm list")
	spawnBot(b, "late", "--worktree")
	inWorktree(b, "late", "seq 21 >list; git commit -qam work")
	shell(b, "seq 0 20 >list; git commit -qam other")
	inWorktree(b, "late", "git rebase -q main")
	shell(b, "git merge -q parley/late; git revert --no-edit HEAD")
	wantLanding(b, "failed", "late")[0].Want(t, "reverted=true")
}

func TestLandNamesCommitsOnADetachedHead(t *testing.T) {
	t.Parallel()
	rig.Need(t, "tmux", "tmux")
	b := landBox(t)
	spawnBot(b, "adrift", "--worktree")
	inWorktree(b, "adrift", "git switch -q --detach; touch work; git add .; git commit -qm work")
	rig.Contains(t, wantLanding(b, "empty", "adrift")[0].Text("reason"), "detached HEAD", "git switch -C parley/adrift")
}
