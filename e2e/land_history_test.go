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

func TestLandBringsBackNoCommitThatWasRemovedFromTheTarget(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	const mistake = "touch mistake; git add .; git commit -qm mistake; "
	shell(b, mistake+"branch before 'touch before'; git branch idle; git reset -q --hard HEAD~")
	results := wantLanding(b, "failed failed", "before", "idle")
	rig.Contains(t, results[0].Text("reason"), "git rebase --onto main "+results[0].Text("removed_commit"))
	shell(b, "git rebase -q --onto main "+results[0].Text("removed_commit")+" before; git switch -q main")
	wantLanding(b, "landed", "before")

	shell(b, mistake+"branch during 'touch during'; git config core.logAllRefUpdates false; rm -r .git/logs/refs/heads/main")
	b.Write("~/during", "git -C "+b.Dir+" reset -q --hard HEAD~")
	wantLanding(b, "failed", "during")
	b.WantNoFile("mistake")
}

func TestLandLosesNoRemovalThatFollowsASquashByHand(t *testing.T) {
	t.Parallel()
	for _, then := range []string{"true", "touch more", "git commit -qm first; touch more"} {
		b := landBox(t)
		shell(b, `branch work 'echo 1 >keep; echo 2 >scrap'; git merge -q --squash work; git commit -qm squashed
			echo 3 >>scrap; git commit -qam later; git switch -q work; git rm -q scrap; `+then+`
			git add .; git commit -qm tidy; git switch -q main`)
		wantLanding(b, "conflict", "work")[0].Want(t, "files.0=scrap")
		shell(b, "git switch -q work; git merge -q main; git rm -q scrap; git commit -qm again; git switch -q main")
		wantLanding(b, "landed", "work")
		b.WantNoFile("scrap")
	}
}

func TestLandKnowsWorkThatWasRevertedInPart(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"git merge -q --no-ff work", "parley land --squash work"} {
		b := landBox(t)
		shell(b, "seq 20 >list; git add .; git commit -qm list; branch work 'touch keep; seq 0 21 >list'; "+how+
			"; seq 0 20 >list; git commit -qam 'Take back a part'")
		wantLanding(b, "failed", "work")[0].Want(t, "reverted=true", "files.0=list")
	}
}

func TestLandTakesAStackThatTidiesUpForNoRevert(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, "branch first 'touch keep; echo 1 >scrap'; branch second 'rm scrap; touch two' first")
	wantLanding(b, "landed landed", "second", "first")
}

func TestLandSaysHowToKeepCommitsThatWereMovedToABranch(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, `touch wanted; git add .; GIT_COMMITTER_DATE='@1000000000 +0000' git commit -qm wanted
		git branch moved; git reset -q --hard HEAD~`)
	const keep = "git rebase --force-rebase main moved"
	rig.Contains(t, wantLanding(b, "failed", "moved")[0].Text("reason"), keep)
	shell(b, keep+"; git switch -q main")
	wantLanding(b, "landed", "moved")
	b.Run("ls", "wanted")
}
