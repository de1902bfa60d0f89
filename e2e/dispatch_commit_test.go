package e2e

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

// Each worker writes only what a sandboxed one may: its worktree, and that worktree's git directory.
func TestCommittingForAWriterRunsNothingThatItWrote(t *testing.T) {
	const begin = `admin=$(git rev-parse --absolute-git-dir)
program() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\ntouch ~/ran\n' >"$1"; chmod +x "$1"; }
echo work >made
`
	const (
		committed = " Make it.\n"
		refused   = "committed: nothing\nuncommitted: "
	)
	for name, c := range map[string]struct{ setUp, worker, stdout, stderr string }{
		"hooks in the worktree": {
			setUp:  "git config core.hooksPath .hooks",
			worker: "for hook in pre-commit post-commit post-index-change reference-transaction; do program .hooks/$hook; done",
			stdout: committed,
		},
		"a hook that runs the project's script": {
			setUp:  `printf '#!/bin/sh\n./lint\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
			worker: "program lint", stdout: committed,
		},
		"a hook in the config of a recent git": {
			setUp:  "git config hook.lint.command ./lint; git config hook.lint.event pre-commit",
			worker: "program lint", stdout: committed,
		},
		"a monitor": {setUp: "git config core.fsmonitor ./monitor", worker: "program monitor", stdout: committed},
		"a filter": {
			setUp:  "git config filter.strip.clean ./strip",
			worker: "program strip; echo 'made filter=strip' >.gitattributes",
			stdout: refused, stderr: "made needs the filter strip",
		},
		"a repository inside": {
			worker: `git init -q in; cd in; echo a >a; git add a; git -c user.name=a -c user.email=a@b commit -qm a; cd ..; git add in 2>&-
program in/.git/p; git -C in config filter.p.clean .git/p; echo '* filter=p' >in/.git/info/attributes; touch -t 200101010101 in/a`,
			stdout: committed,
		},
		"settings of its own": {
			setUp:  "git config extensions.worktreeConfig true",
			worker: `program sign; printf '[commit]\ngpgSign\n[gpg]\nprogram=./sign\n[core]\nfsmonitor=./sign\n' >"$admin/config.worktree"`,
			stdout: refused, stderr: "a git setting of its own, commit.gpgsign",
		},
		"a sparse checkout": {setUp: "git sparse-checkout set docs", stdout: committed},
		"a link where git writes": {
			worker: `ln -s ~/ran "$admin/COMMIT_EDITMSG"`,
			stdout: refused, stderr: "COMMIT_EDITMSG is a symbolic link",
		},
		"a link to the user's checkout": {
			worker: `echo "gitdir: ${admin%/worktrees/*}" >.git`,
			stdout: "worktree: ", stderr: "could not be committed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := backgroundBox(rig.NewBox(t).Using(rig.RecentGit))
			b.Run("sh", "-c", c.setUp)
			before := b.Run("git", "rev-parse", "HEAD")
			b.Write("~/answer.1", begin+c.worker+"\necho made\n")
			result := b.Succeeds("parley", "dispatch", "--harness", "fake", "--write", "--worktree", "--brief", "Make it.")
			b.WantNoFile("~/ran")
			rig.Contains(t, result.Stdout, c.stdout)
			if c.stderr != "" {
				rig.Contains(t, result.Stderr, c.stderr)
			}
			rig.Contains(t, b.Run("git", "rev-parse", "HEAD"), before)
		})
	}
}
