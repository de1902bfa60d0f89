package e2e

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func wantDir(b *rig.Box, child, dir string) {
	b.T.Helper()
	if got := recorded(b, child+".dir"); got != b.Path(dir) {
		b.T.Fatalf("%s ran in %q, want %s", child, got, dir)
	}
}

func TestAWorktreeKeepsTheSubdirectory(t *testing.T) {
	b := witnessBox(t)
	b.Run("git", "add", writeFile(b, "pkg/api/code"))
	b.Run("git", "commit", "-qm", "api")
	spawn := []string{"parley", "unit", "spawn", "--harness", "witness", "--worktree", "--handle"}

	b.In("pkg/api").Run(append(spawn, "a", "--setup", "record setup")...)
	wantDir(b, "pane", ".parley/worktrees/a/pkg/api")
	wantDir(b, "setup", ".parley/worktrees/a")
	b.Write(".parley/worktrees/a/outside", "work\n")
	b.Exits(5, rig.Stderr("outside"), "parley", "unit", "close", "a")

	b.Run("ln", "-s", b.Path("pkg"), b.Path("~/link"))
	b.In(b.Home).Parley(append(spawn[1:], "b", "--cwd", "link/api")...).Want(t, "dir="+b.Path(".parley/worktrees/b/pkg/api"))
	wantDir(b, "pane", ".parley/worktrees/b/pkg/api")

	b.Run("parley", "dispatch", "--harness", "witness", "--write", "--worktree", "--cwd", "pkg", "--handle", "h", "--parallel", "1",
		"--brief", "1", "--brief", "2")
	wantDir(b, "headless", ".parley/worktrees/h-2/pkg")

	writeFile(b, "pkg/untracked/code")
	b.In("pkg/untracked").Exits(0, rig.Stderr("has no directory pkg/untracked"), append(spawn, "c")...)
	wantDir(b, "pane", ".parley/worktrees/c/pkg")
	b.Exits(3, rig.Stderr("has no directory pkg/api", "--base"), append(spawn, "d", "--cwd", "pkg/api", "--base", "HEAD~")...)
	if left := b.Run("git", "branch", "--list", "parley/d"); left != "" {
		t.Fatalf("a failed spawn left %s", left)
	}
}

func TestBranchNamesThatClash(t *testing.T) {
	b := witnessBox(t)
	spawn := []string{"unit", "spawn", "--harness", "bot", "--worktree", "--handle", "w"}
	b.Run("git", "branch", "parley/w/old")
	b.Parley(spawn...).Want(t, "worktree.branch=parley/w-2")
	b.Parley("unit", "close", "w")

	b.Run("git", "branch", "-D", "parley/w/old")
	b.Run("git", "branch", "parley")
	b.Parley(spawn...).Want(t, "worktree.branch=parley-units/w")
	b.Parley("unit", "close", "w")

	b.Run("git", "branch", "parley-units")
	b.Exits(4, rig.Stderr("git branch -m parley-units"), append([]string{"parley"}, spawn...)...)
	b.Run("git", "rev-parse", "--verify", "parley")
}

func TestAWorktreeOfAnEncryptedRepository(t *testing.T) {
	rig.Need(t, "git-crypt", "git-crypt")
	b := witnessBox(t)
	b.Write(".gitattributes", "secret filter=git-crypt diff=git-crypt\n")
	b.Write("secret", "a word\n")
	b.Run("sh", "-c", "git-crypt init && git add -A && git commit -qm secret")
	b.Write(".git/hooks/post-checkout", "#!/bin/sh\nrecord hook\n")
	b.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "w")
	wantDir(b, "hook", ".parley/worktrees/w")

	worktree := b.In(".parley/worktrees/w")
	rig.Contains(t, worktree.Read("secret"), "a word")
	worktree.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "inner")
	worktree.Write("secret", "another word\n")
	worktree.Parley("commit", "-m", "m", "secret")
	rig.Contains(t, b.Run("git", "cat-file", "blob", "parley/w:secret"), "GITCRYPT")
	b.Parley("unit", "close", "w")
	// The keys outlive a worktree that they were copied from.
	b.In(".parley/worktrees/inner").Run("sh", "-c", "rm secret && git checkout secret && grep 'a word' secret")
	b.Parley("unit", "close", "inner")
	b.Run("test", "-s", ".git/git-crypt/keys/default")
}

func TestAFilterThatFailsIsNamed(t *testing.T) {
	b := witnessBox(t)
	b.Write(".gitattributes", "README filter=vault\n")
	b.Run("sh", "-c", `git add -A && git commit -qm m && git config filter.vault.clean cat &&
		git config filter.vault.smudge false && git config filter.vault.required true`)
	b.Exits(1, rig.Stderr("vault", "hint: install or unlock the filter"), "parley", "unit", "spawn", "--harness", "bot", "--worktree")
	if left := b.Run("sh", "-c", "git branch --list 'parley/*'; ls -d .parley 2>/dev/null; true"); left != "" {
		t.Fatalf("it left %s", left)
	}
}

func TestAChildStartsWhereTheProjectsSettingsApply(t *testing.T) {
	b := witnessBox(t)
	b.Run("git", "add", writeFile(b, "pkg/api/code"), writeFile(b, "pkg/.gemini/settings.json"))
	b.Run("git", "commit", "-qm", "api")
	spawn := []string{"parley", "unit", "spawn", "--harness", "witness", "--handle"}
	b.In("pkg/api").Exits(0, rig.Stderr("so that pkg/.gemini applies"), append(spawn, "a", "--worktree")...)
	wantDir(b, "pane", ".parley/worktrees/a/pkg")

	b.Run("git", "add", writeFile(b, ".claude/settings.json"))
	b.Run("git", "commit", "-qm", "rules")
	rig.Contains(t, b.Read("~/bot.log"), `subdirectory "api"`)
	// A directory's own settings are never dropped for those above it.
	b.Exits(0, rig.Stderr("may not read the repository's .claude/settings.json"), append(spawn, "b", "--worktree", "--cwd", "pkg")...)
	wantDir(b, "pane", ".parley/worktrees/b/pkg")

	b.Run("git", "rm", "-qr", "pkg/.gemini")
	b.Run("git", "commit", "-qm", "no rules of its own")

	b.Write("~/answer.1", "echo fine\n")
	dispatched := b.In("pkg").Run("parley", "dispatch", "--harness", "fake", "--write", "--worktree", "--brief", "b", "--format", "json")
	rig.Contains(t, dispatched, "so that .claude/settings.json applies")
	rig.Contains(t, b.Read("~/prompt.1"), `subdirectory "pkg"`)

	b.Exits(0, rig.Stderr("may not read the repository's .claude/settings.json"), append(spawn, "c", "--cwd", "pkg")...)
	wantDir(b, "pane", "pkg")
}

// The repository only looks like one, so that a git from before reftable can run the test.
func TestASandboxGetsNoBranchesOfAReftableRepository(t *testing.T) {
	b := witnessBox(t)
	b.Write(".git/reftable/tables.list", "")
	b.Write("~/../bin/codex", `#!/bin/sh
[ "$1" = app-server ] && printf '{"id":%s,"result":{}}\n' 0 1 2 && exec cat >/dev/null
[ "$1" = exec ] || exec echo '[]' # It has no MCP servers.
echo "$@" >~/codex.args
echo '{"item":{"type":"agent_message","text":"fine"}}'
echo '{"type":"turn.completed"}'
`)
	result := b.Parley("dispatch", "--harness", "codex", "--write", "--worktree", "--brief", "b")
	rig.Contains(t, result.Text("notes.0"), "but not commit")
	args := recorded(b, "codex.args")
	rig.Contains(t, args, ".git/objects")
	if strings.Contains(args, ".git/ref") {
		t.Fatalf("the sandbox was given branches: %s", args)
	}
}

func TestCommitSeesTheStateOfAReftableRepository(t *testing.T) {
	b := rig.NewBox(t).Using(rig.RecentGit)
	b.With("GIT_DEFAULT_REF_FORMAT=reftable").Repo()
	b.Run("test", "-d", ".git/reftable")
	b.Parley("commit", "-m", "m", writeFile(b, "one"))
	b.Exits(4, rig.Stderr("another branch was checked out"),
		"parley", "commit", "-m", "m", "--postcondition", "run:git -C "+b.Dir+" switch -qc other", writeFile(b, "two"))
	b.Run("git", "revert", "--no-commit", "HEAD")
	b.Exits(4, rig.Stderr("a revert is in progress"), "parley", "commit", "-m", "m", "two")
}
