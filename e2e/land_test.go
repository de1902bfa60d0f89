package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// landCheck records each commit that it runs on, and each that passes. It fails on a file called
// bad, and on left together with right. It runs ~/during once, if that exists.
const landCheck = `#!/bin/sh
git rev-parse HEAD >>~/runs
if mv ~/during ~/ran 2>/dev/null; then . ~/ran; fi
if [ -e bad ] || { [ -e left ] && [ -e right ]; }; then echo 'the tree is bad'; exit 1; fi
git rev-parse HEAD >>~/passed
`

// newBranch is a program: branch NAME SCRIPT [START] commits what a script does, on a new branch.
const newBranch = `#!/bin/sh
set -e
git worktree add -q -b "$1" ~/scratch "${3:-main}"
(cd ~/scratch && sh -ec "$2" && git add -Af && git commit -q --allow-empty -m "Work on $1")
git worktree remove ~/scratch
`

// landBox is a repository whose main has a check, and protects ci/.
func landBox(t *testing.T) *rig.Box {
	t.Helper()
	b := rig.NewBox(t)
	b.Write("~/.config/parley/config.toml", standIns)
	b.Write("~/../bin/check", landCheck)
	b.Write("~/../bin/branch", newBranch)
	b.Write(".parley/config.toml", "[land]\nchecks = ['check']\nprotect = ['ci/**']\n")
	b.Write(".gitignore", "*.out\n")
	b.Write("ci/steps", "test\n")
	return b.Repo()
}

func shell(b *rig.Box, script string) {
	b.T.Helper()
	b.Run("sh", "-ec", script)
}

// wantLanding runs land, and gives its results. statuses has a word for each.
func wantLanding(b *rig.Box, statuses string, args ...string) []rig.JSON {
	b.T.Helper()
	r := b.Try(append([]string{"parley", "--format=json", "land"}, args...)...)
	results := rig.ParseJSON(r.Stdout).List("results")
	var got []string
	for _, result := range results {
		got = append(got, result.Text("status"))
	}
	code := 0
	if slices.ContainsFunc(got, func(status string) bool { return status != "landed" }) {
		code = 5
	}
	if slices.Contains(got, "blocked") {
		code = 4
	}
	if strings.Join(got, " ") != statuses || r.Code != code {
		b.T.Fatalf("land %v: want %s, got %s", args, statuses, r)
	}
	return results
}

func wantRuns(b *rig.Box, want int) {
	b.T.Helper()
	if got := len(strings.Fields(b.Read("~/runs"))); got != want {
		b.T.Fatalf("the check ran %d times, want %d", got, want)
	}
	b.Write("~/runs", "")
}

// wantEveryTipChecked gives how often parley has moved main.
func wantEveryTipChecked(b *rig.Box) int {
	b.T.Helper()
	tips := strings.Fields(b.Run("git", "log", "-g", "--grep-reflog=^parley land", "--format=%H", "main"))
	rig.Contains(b.T, b.Read("~/passed"), tips...)
	return len(tips)
}

func TestLandChecksABatchOnceAndBisectsOneThatFails(t *testing.T) {
	t.Parallel()
	for _, bad := range []int{-1, 0, 4, 7} {
		b := landBox(t)
		var names, statuses []string
		for i := range 8 {
			file := fmt.Sprint("f", i)
			status := "landed"
			if i == bad {
				file = "bad"
				status = "failed"
			}
			b.Run("branch", fmt.Sprint("b", i), "echo 1 >"+file)
			names = append(names, fmt.Sprint("b", i))
			statuses = append(statuses, status)
		}
		results := wantLanding(b, strings.Join(statuses, " "), names...)
		moves := wantEveryTipChecked(b)
		runs := len(strings.Fields(b.Read("~/runs")))
		if runs > 5 || bad < 0 && (runs != 1 || moves != 1) {
			t.Fatalf("with branch %d bad: %d runs, %d moves", bad, runs, moves)
		}
		if bad >= 0 {
			rig.Contains(t, results[bad].Text("reason"), "the check failed: check", "the tree is bad")
		}
		b.WantNoFile("bad")
		wantOutput(b, "", "git", "status", "--porcelain")
		b.Run("git", "rev-parse", "--verify", "b1") // parley did not make it.
	}
}

func TestLandReturnsWhatCannotLand(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, `branch left 'touch left'; branch right 'touch right'
		branch spoilt 'touch bad; echo 1 >README'; branch stacked 'touch more' spoilt
		branch one 'echo one >README'; branch two 'echo two >README'
		branch none true; branch undone 'touch x; git add x; git commit -qm x; rm x'
		branch markers 'printf "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n" >code'
		branch unreadable 'echo "[land" >.parley/config.toml'
		branch linked 'git mv .parley rules; ln -s rules .parley'
		branch link "ln -s $PWD/README link"
		git branch alien $(git commit-tree -m alien main:ci)`)
	wantLanding(b, "landed failed", "left", "right")
	results := wantLanding(b, "failed failed landed conflict", "spoilt", "stacked", "one", "two")
	results[3].Want(t, "files.0=README")
	wantLanding(b, "empty empty conflict failed failed failed failed", "none", "undone", "markers", "unreadable", "linked", "alien", "link")
	wantEveryTipChecked(b)

	shell(b, "branch slow 'touch slow'")
	rig.Contains(t, wantLanding(b, "failed", "slow", "--check", "sleep 600", "--timeout", "1s")[0].Text("reason"), "did not finish in 1s")
	rig.Contains(t, wantLanding(b, "failed", "slow", "--check", "echo >README")[0].Text("reason"), "changed tracked files")
	b.Write("~/key", "ghp_"+strings.Repeat("a1B2", 9))
	rig.Contains(t, wantLanding(b, "failed", "slow", "--check", "cat ~/key; false")[0].Text("reason"), "[masked]")
	b.Exits(3, rig.Stderr(`unit or branch is called "slow~1"`), "parley", "land", "slow~1")
	b.Exits(3, rig.Stderr(`no branch "main~1"`), "parley", "land", "slow", "--onto", "main~1")
	b.Exits(2, rig.Stderr("the target itself"), "parley", "land", "main")

	shell(b, "git rm -q .parley/config.toml; git commit -qm 'No checks'")
	b.Write(".parley/config.toml", "[land]\nchecks = ['true']\n")
	b.Exits(5, rig.Stderr("there is no check"), "parley", "land", "slow")
	wantLanding(b, "landed", "slow", "--no-check")
}

func TestLandTouchesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, `branch edit 'echo new >README'; branch add 'echo new >notes'; branch ignored 'echo new >a.out'
		branch under 'mkdir dir; echo new >dir/f'; branch over 'echo new >tree'; branch free 'touch free'
		git config merge.autoStash true; git config branch.main.mergeOptions --squash
		mkdir tree; for f in README notes a.out dir tree/b.out staged; do echo mine >$f; done; git add staged`)
	results := wantLanding(b, "blocked blocked blocked blocked blocked", "edit", "add", "ignored", "under", "over")
	for i, file := range []string{"README", "notes", "a.out", "dir", "tree/b.out"} {
		results[i].Want(t, "files.0="+file)
	}
	wantRuns(b, 0)
	wantLanding(b, "blocked landed", "edit", "free")
	wantOutput(b, "mine", "sort", "-u", "README", "notes", "a.out", "dir", "tree/b.out", "staged")
	wantOutput(b, "staged", "git", "diff", "--cached", "--name-only")

	// An edit that git status hides, and one that is made during the check.
	b.Run("git", "update-index", "--assume-unchanged", "README")
	shell(b, "branch other 'touch other'; rm notes")
	wantLanding(b, "blocked landed", "edit", "other")
	b.Write("~/during", "echo mine >"+b.Path("notes"))
	wantLanding(b, "blocked", "add")
	wantOutput(b, "mine", "sort", "-u", "README", "notes")

	shell(b, "git update-index --no-assume-unchanged README; git reset -q --hard; git clean -qfdx")
	for begin, end := range map[string]string{
		"git bisect start HEAD HEAD~2":                          "git bisect reset",
		"GIT_SEQUENCE_EDITOR='echo break >' git rebase -i HEAD": "git rebase --abort",
		"git merge --no-commit --no-squash --no-ff under":       "git merge --abort",
	} {
		shell(b, "git config branch.main.mergeOptions ''; "+begin)
		wantLanding(b, "blocked", "add", "--onto", "main")
		shell(b, end)
	}

	// The target is checked out in another worktree, and then in none.
	shell(b, "git switch -qc side; git worktree add -q ~/elsewhere main")
	wantLanding(b, "landed", "add", "--onto", "main")
	wantOutput(b, "new", "cat", b.Path("~/elsewhere/notes"))
	shell(b, "git worktree remove ~/elsewhere")
	wantLanding(b, "landed", "edit", "--onto", "main")
	wantOutput(b, "new", "git", "show", "main:README")
	b.WantNoFile("notes")
	wantEveryTipChecked(b)
}

func TestLandChecksAgainWhenTheTargetMoves(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, "branch a 'touch a'; branch right 'touch right'; for n in 1 2 3; do branch b$n \"touch b$n\"; done")
	commitOnMain := func(file string) {
		b.Write("~/during", fmt.Sprintf("(cd %s; touch %[2]s; git add .; git commit -qm %[2]s)", b.Dir, file))
	}
	commitOnMain("theirs")
	wantLanding(b, "landed", "a")
	wantRuns(b, 2)
	commitOnMain("left")
	wantLanding(b, "failed", "right")
	allSucceed(t, atOnce(3, func(i int) rig.Result { return b.Try("parley", "land", fmt.Sprint("b", i+1)) }))
	b.Run("ls", "a", "theirs", "left", "b1", "b2", "b3")
	wantEveryTipChecked(b)
}

func TestLandKnowsWorkThatIsAlreadyThere(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	for i, byHand := range []string{
		"git merge -q --no-ff $b",
		"git merge -q --squash $b; git commit -qm squashed",
		"git cherry-pick ..$b",
		"git rebase -q main $b; git switch -q main; git merge -q $b",
		"parley land --squash $b",
	} {
		name := fmt.Sprint("b", i)
		in := b.With("b=" + name)
		shell(in, `branch $b "echo 1 >$b; git add .; git commit -qm half; echo 2 >>$b"
			touch other$b; git add .; git commit -qm other; git tag -f before; `+byHand)
		tip := b.Run("git", "rev-parse", "main")
		wantLanding(b, "landed", name)[0].Want(t, "was_merged=true", "sha="+tip, "checks.0.commit="+tip)
		wantLanding(b, "failed", name, "--check", "false")[0].Want(t, "was_merged=true")
		shell(in, "echo later >$b; git commit -qam later")
		wantLanding(b, "landed", name)[0].Want(t, "was_merged=true")
		shell(in, "git rm -q $b; git commit -qm 'Take it back'")
		wantLanding(b, "failed", name)[0].Want(t, "reverted=true")
	}
	for i, catchUp := range []string{"merge -q main", "merge -q --no-ff main", "rebase -q main", "reset -q --hard main"} {
		shell(b.With(fmt.Sprint("b=idle", i)), "git switch -qc $b main~3; git "+catchUp+"; git switch -q main")
		wantLanding(b, "empty", fmt.Sprint("idle", i))
	}
}

func TestLandKeepsWhatGitWouldDeleteToMakeRoom(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, `git clone -q . ~/lib; git -c protocol.file.allow=always submodule -q add ~/lib vendor/lib; git commit -qm lib
		branch over 'echo new >tree'; branch file 'git rm -q vendor/lib; mkdir -p vendor; echo new >vendor/lib'
		branch above 'git rm -q vendor/lib; rm -rf vendor; echo new >vendor'
		branch swap 'rm README; mkdir README; touch README/f; rm .gitignore; ln -s README/f .gitignore'
		branch back 'rm -r README; touch README' swap
		mkdir tree; echo mine >tree/staged; git add tree; echo mine >vendor/lib/README`)
	results := wantLanding(b, "blocked blocked blocked landed", "over", "file", "above", "swap")
	results[0].Want(t, "files.0=tree/staged")
	rig.Contains(t, results[1].Text("files"), "vendor/lib/README")
	wantLanding(b, "landed", "back")
	wantOutput(b, "mine", "sort", "-u", "tree/staged", "vendor/lib/README")
}

func TestLandKeepsTheTargetsFirstParents(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, "branch a 'touch a'; touch other; git add .; git commit -qm other; "+
		"branch caught 'git merge -q main; touch caught' a")
	tip := b.Run("git", "rev-parse", "main")
	wantLanding(b, "landed", "caught")
	wantOutput(b, tip, "git", "rev-parse", "main^1")
}

func TestLandNoticesAMergeThatIsTakenBackDuringTheCheck(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, "branch a 'touch a'; git merge -q a")
	b.Write("~/during", "git -C "+b.Dir+" reset -q --hard HEAD~")
	wantLanding(b, "landed", "a")
	b.Run("git", "merge-base", "--is-ancestor", "a", "main")
}

func TestLandKnowsRevertedWorkWhoseFilesHaveChangedAgain(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	for i, flags := range []string{"", "--squash"} {
		name := fmt.Sprint("b", i)
		in := b.With("b=" + name)
		const edit = `edit() { sed "$1" $b >new; mv new $b; git commit -qam "$1"; }; `
		shell(in, edit+`seq 20 >$b; git add .; git commit -qm start; git switch -qc $b; edit 5s/.*/work/
			git switch -q main; edit 15s/.*/other/; git switch -q $b; git merge -q main; edit 6s/.*/more/
			git switch -q main; parley land $b `+flags)
		for _, then := range []struct{ script, status string }{
			{"edit 20s/.*/far/", "landed"},
			{"edit 's/work/5/; s/more/6/'", "failed"},
			{"edit 5s/.*/near/", "failed"},
			{"edit '5s/.*/work/; 6s/.*/more/'", "landed"},
			{"edit 5s/.*/better/", "landed"},
			{"edit 's/better/5/; s/more/6/'; edit 6s/.*/near/", "failed"},
		} {
			shell(in, edit+then.script)
			verdict := "was_merged=true"
			if then.status == "failed" {
				verdict = "reverted=true"
			}
			wantLanding(b, then.status, name)[0].Want(t, verdict)
		}
	}
}

func TestLandBringsWhatABranchTookBackAfterASquash(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, `seq 20 >list; git add .; git commit -qm list
		branch first 'touch keep scrap; echo 1 >value; seq 21 >list'; branch second 'rm scrap; seq 20 >list' first
		branch third 'echo 2 >value' second; branch other 'touch other'
		seq 0 20 >list; git commit -qam earlier; parley land --squash first`)
	wantLanding(b, "landed landed", "--squash", "other", "second")
	b.WantNoFile("scrap")
	wantOutput(b, b.Run("seq", "0", "20"), "cat", "list")
	wantLanding(b, "landed", "--squash", "third")
	wantOutput(b, "2", "cat", "keep", "value")
	wantLanding(b, "landed", "third")[0].Want(t, "was_merged=true")
}

func TestLandTakesNoBaseForAUnitsWork(t *testing.T) {
	t.Parallel()
	rig.Need(t, "tmux", "tmux")
	b := landBox(t)
	shell(b, "branch feature 'touch feature'")
	spawnBot(b, "idle", "--worktree", "--base", "feature")
	wantLanding(b, "empty", "idle")
	wantLanding(b, "landed", "--squash", "feature")
	wantLanding(b, "empty", "idle")
}

func TestLandWaitsForAPersonsApproval(t *testing.T) {
	t.Parallel()
	rig.OnBothEngines(t, func(t *testing.T, hub *rig.Box) {
		b := landBox(t).At(hub.Hub)
		shell(b, `branch weaker "printf '[land]\nchecks = [\"true\"]\n' >.parley/config.toml; touch bad"
			branch moved 'git mv ci/steps steps'; branch stacked 'touch more' moved; branch late 'touch late'; branch plain 'touch plain'`)
		results := wantLanding(b, "failed needs-approval needs-approval landed", "weaker", "moved", "stacked", "plain")
		request := results[1].Want(t, "files.0=ci/steps").Text("request")
		b.Write("~/runs", "")
		wantLanding(b, "needs-approval", "moved")[0].Want(t, "request="+request)
		wantRuns(b, 0)
		b.Person().Parley("decision", "deny", results[2].Text("request"), "--words", "keep the steps")
		rig.Contains(t, wantLanding(b, "failed", "stacked")[0].Want(t, "denied=true").Text("reason"), "keep the steps")

		b.As("parley/land").Exits(5, rig.Stderr("nothing acts as one"), "parley", "report", "--action", "land", "--target", "x")

		// A new commit needs its own approval, and the request for the old one is withdrawn.
		b.Parley("unit", "register", "--standing", "--handle", "me")
		shell(b, "branch next 'touch next' moved; git branch -f moved next")
		newer := wantLanding(b, "needs-approval", "moved")[0].Text("request")
		b.Person().Exits(4, rig.Stderr("answered already"), "parley", "decision", "approve", request)
		rig.Contains(t, b.Person().Run("parley", "mail", "read", newer), "ci/steps", "Passed: check")
		b.Person().Parley("decision", "approve", newer)
		b.Write("steps", "mine")
		wantLanding(b, "blocked", "moved")
		shell(b, "rm steps")
		wantLanding(b, "landed", "moved")

		// What follows a change of the settings is checked by the new ones.
		b.Write("~/stricter", "autonomy = 2\n[land]\nchecks = ['check', 'test ! -e late']\n")
		shell(b, "branch rules 'cp ~/stricter .parley/config.toml'")
		b.Person().Parley("decision", "approve", wantLanding(b, "needs-approval", "rules")[0].Text("request"))
		wantLanding(b, "landed failed", "rules", "late")

		b.Write("~/.config/parley/config.toml", "autonomy = 1\n")
		shell(b, "branch a 'touch a'; branch c 'touch c'; branch spoilt 'touch bad'")
		wantLanding(b, "needs-approval failed needs-approval", "a", "spoilt", "c")
		wantLanding(b.Person(), "landed landed", "a", "c")
		wantOutput(b, "", "sh", "-c", "parley decision list --pending --format json | grep -o '\"action\"' || true")
		wantEveryTipChecked(b)
		b.Parley("hub", "check")
	})
}

func TestLandShowsAPersonTheProtectedPaths(t *testing.T) {
	t.Parallel()
	rig.Need(t, "tmux", "tmux")
	b := landBox(t)
	shell(b, "branch ci 'echo skip >ci/steps'")
	b.Attach()
	pane := b.Pane("sh")
	rig.NextSecond()
	b.Type(pane, "parley land ci\r")
	b.Sees(pane, "changes the protected path ci/steps")
	b.Sees(pane, `[y/N]`)
	b.Type(pane, "y\r")
	b.Sees(pane, "landed ci on main")
}

func TestLandClosesAFinishedUnitAndTellsAnyOther(t *testing.T) {
	t.Parallel()
	rig.Need(t, "tmux", "tmux")
	b := landBox(t)
	work := func(handle, script string) {
		shell(b.In(".parley/worktrees/"+handle).As(handle), script+"; git add -A; git commit -qm work; parley report --body done")
	}
	for _, handle := range []string{"good", "spoilt", "untidy", "eager", "asked"} {
		spawnBot(b, handle, "--worktree")
		work(handle, "echo 1 >"+handle)
	}
	work("spoilt", "touch bad")
	b.Write(".parley/worktrees/good/notes.out", "only here")
	b.Write(".parley/worktrees/untidy/new", "\x1b[2Jdraft\n")
	b.Write("~/during", "(cd "+b.Path(".parley/worktrees/eager")+"; git commit -q --allow-empty -m more)")
	b.Parley("mail", "send", "--to", "asked", "--body", "One more thing.", "--no-nudge")

	shell(b, "git config diff.external false; git config diff.x.textconv false; echo '* diff=x' >.git/info/attributes")
	rig.Contains(t, b.Run("parley", "diff", "untidy"), "+++ b/untidy", "Not committed", "+++ b/new", `+\x1b[2Jdraft`)
	rig.Contains(t, b.Run("parley", "diff", "parley/untidy", "--stat"), "untidy | 1 +", "new | 1 +")
	wantOutput(b, "?? new", "git", "-C", ".parley/worktrees/untidy", "status", "--porcelain")

	shell(b, "git switch -qc side")
	results := wantLanding(b, "landed failed landed landed landed",
		"--onto", "main", "--squash", "parley/good", "spoilt", "untidy", "eager", "asked")
	rig.Contains(t, results[0].Want(t, "unit=good").Text("notes"), "parley/trash", "notes.out")
	rig.Contains(t, b.As("spoilt").Run("parley", "mail", "read", results[1].Text("mail")),
		"the tree is bad", "git merge main", "parley report")
	rig.Contains(t, results[2].Text("notes"), "left open", "uncommitted")
	rig.Contains(t, results[3].Text("notes"), "left open", "commits that have not landed")
	rig.Contains(t, results[4].Text("notes"), "left open", "has not reported")
	b.WantNoFile(".parley/worktrees/good")
	wantOutput(b, "parley/asked\nparley/eager\nparley/spoilt\nparley/untidy",
		"git", "branch", "--list", "--format=%(refname:short)", "parley/*")

	// A unit that has only caught up has no work, and one that has worked on the target itself has.
	spawnBot(b, "idle", "--worktree")
	shell(b.In(".parley/worktrees/idle"), "git merge -q main; touch draft")
	rig.Contains(t, wantLanding(b, "empty", "idle", "--onto", "main")[0].Text("reason"), "have not been committed")
	spawnBot(b, "direct", "--worktree", "--base", "main")
	shell(b.In(".parley/worktrees/direct"), "git switch -q main")
	wantLanding(b, "empty", "direct", "--onto", "main")
	work("direct", "touch direct")
	wantLanding(b, "landed", "direct", "--onto", "main")[0].Want(t, "was_merged=true")

	work("spoilt", "git merge -q main; rm bad")
	rig.Contains(t, b.Run("parley", "land", "spoilt", "--onto", "main"), "landed parley/spoilt on main")
	b.WantNoFile(".git/refs/heads/parley/spoilt")
	wantEveryTipChecked(b)
}

func TestOnlyThoseAboveAUnitLandItsWork(t *testing.T) {
	t.Parallel()
	rig.Need(t, "tmux", "tmux")
	b := landBox(t)
	spawnBot(b, "lead", "--worktree")
	lead := b.In(".parley/worktrees/lead").As("lead")
	spawnBot(lead, "early", "--worktree")
	shell(lead, "touch lead; git add .; git commit -qm lead; git branch copy")
	spawnBot(lead, "late", "--worktree")
	for _, handle := range []string{"early", "late"} {
		shell(b.In(".parley/worktrees/"+handle), "touch "+handle+"; git add .; git commit -qm work")
	}
	for name, why := range map[string]string{
		"lead": "may not land the work of lead", "parley/lead": "may not land the work of lead",
		"copy": "a child may not land a branch", "late": "has commits of lead",
	} {
		lead.Exits(5, rig.Stderr(why), "parley", "land", "--onto", "main", name)
	}
	b.As("early").Exits(5, rig.Stderr("may not land the work of late"), "parley", "land", "late")
	wantLanding(lead, "landed landed", "late", "early", "--check", `test -z "$PARLEY_UNIT"`)
	b.Run("ls", ".parley/worktrees/lead/early", ".parley/worktrees/lead/late")
}

func TestLandHasAnotherHarnessReview(t *testing.T) {
	t.Parallel()
	b := landBox(t)
	shell(b, "branch risky 'echo \"rm -rf everything\" >risky'; branch keys 'echo KEY=1 >.env'")
	b.Write("~/answer.1",
		`echo '{"objections":[{"claim":"It deletes.","citations":[{"path":"risky","lines":"1","quote":"rm -rf everything"}]}]}'`)
	rig.Contains(t, wantLanding(b, "failed", "risky", "--review", "fake")[0].Text("reason"), "fake objects", "It deletes.")
	rig.Contains(t, wantLanding(b, "failed", "keys", "--review", "fake")[0].Text("reason"), "cannot be reviewed")
	b.Write("~/answer.2", "exit 1")
	b.Exits(6, rig.Stderr("has not been reviewed"), "parley", "land", "risky", "--review", "fake")
	for n := 3; n < 6; n++ {
		b.Write(fmt.Sprint("~/answer.", n), `echo '{"objections":[]}'`)
	}
	wantLanding(b, "landed", "risky", "--review", "fake")
}

func TestLandKeepsAnEncryptedFileEncrypted(t *testing.T) {
	t.Parallel()
	b, worktree := cryptBox(t)
	shell(worktree, "echo more >>secret; git commit -qam more")
	rig.Contains(t, b.Run("parley", "diff", "w"), "Binary files")
	wantLanding(b, "landed", "w", "--check", "grep more secret")
	shell(b, `git switch -qc plain; git update-index --add --cacheinfo 100644,$(echo word | git hash-object -w --stdin),secret2
		git commit -qm plain; git switch -qf main`)
	rig.Contains(t, wantLanding(b, "failed", "plain", "--no-check")[0].Text("reason"), "without the encryption")
}

func TestLandRunsTheSetupAndSigns(t *testing.T) {
	t.Parallel()
	b := landBox(t).Using(rig.RecentGit)
	b.Write(".parley/config.toml", "[land]\nsetup = 'test ! -e broken && touch tool.out'\nchecks = ['test -e tool.out']\n")
	b.Write("~/../bin/signer", "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho signature\n")
	shell(b, `git commit -qam setup; branch a 'touch a'; branch c 'touch c'; branch broken 'touch broken'
		git config gpg.program signer; git config commit.gpgsign yes`)
	shell(b, "branch spoilt 'touch broken'")
	b.Exits(5, rig.Stderr("will run: test -e tool.out"), "parley", "land", "spoilt") // It is printed before the setup fails.
	rig.Contains(t, b.Succeeds("parley", "land", "a").Stderr, "will run: test ! -e broken", "will run: test -e tool.out")
	wantOutput(b, b.Run("git", "rev-parse", "a"), "git", "rev-parse", "main")
	rig.Contains(t, wantLanding(b, "landed failed", "c", "broken")[1].Text("reason"), "the setup failed")
	rig.Contains(t, b.Run("git", "cat-file", "commit", "main"), "gpgsig signature", "committer Test", "Merge branch 'c' into main")
}
