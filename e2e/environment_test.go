package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

// witnesses are harnesses that write down where they were started, and with what.
const witnesses = `
[harness.witness]
interactive = ["sh", "-c", "record pane; exec bot"]
headless = ["sh", "-c", "record headless; echo fine"]
ready = '^bot> $'
`

// witnessBox is a repository in which record NAME writes the files ~/NAME.env, .dir and .branch.
func witnessBox(t *testing.T) *rig.Box {
	t.Helper()
	rig.Need(t, "tmux", "tmux")
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns+witnesses)
	b.Write("~/../bin/record", "#!/bin/sh\nenv >~/$1.env; pwd -P >~/$1.dir; git branch --show-current >~/$1.branch 2>&1; true\n")
	return b
}

func recorded(b *rig.Box, file string) string { return strings.TrimSpace(b.Read("~/" + file)) }

// wantEnv checks a recorded environment. NAME=VALUE has to be in it, and NAME alone must not be.
func wantEnv(b *rig.Box, name string, wanted ...string) {
	b.T.Helper()
	env := proc.Env(strings.Split(recorded(b, name+".env"), "\n"))
	if env.Get("HOME") != b.Home {
		b.T.Fatalf("%s recorded no environment: %q", name, env)
	}
	for _, entry := range wanted {
		variable, want, wantSet := strings.Cut(entry, "=")
		got, isSet := env.Lookup(variable)
		if isSet != wantSet || got != want {
			b.T.Errorf("%s: %s is %q (set: %v), want %q (set: %v)", name, variable, got, isSet, want, wantSet)
		}
	}
}

// shellNamed is a shell that the process tree shows under another program's name.
func shellNamed(b *rig.Box, name string) string {
	b.T.Helper()
	shell, err := exec.LookPath("bash")
	rig.Must(b.T, err)
	path := b.Path("~/" + name)
	b.Run("ln", "-s", shell, path)
	return path
}

const everyKindOfChild = `set -e
parley unit register --handle lead
parley unit spawn --harness witness --handle w --worktree --setup 'record setup'
tmux show-environment -g >~/server.env
parley dispatch --harness witness --via headless --brief b
parley run --handle job -- record job
echo more >>README
parley commit -m m --postcondition 'run:record gate' README
`

func TestChildrenGetTheUsersEnvironment(t *testing.T) {
	b := witnessBox(t).With("PAGER=most", "GH_PAGER=cat")
	b.Write("~/children", everyKindOfChild)
	b.Run(shellNamed(b, "codex"), "-c",
		"CODEX_THREAD_ID=t1 CODEX_VERSION=1 NO_COLOR=1 PAGER=cat GH_PAGER=cat TERM=dumb GIT_PAGER=less sh ~/children; exit $?")
	for _, child := range []string{"pane", "setup", "server", "headless", "job", "gate"} {
		wantEnv(b, child, "NO_COLOR", "CODEX_VERSION", "PAGER=most", "GH_PAGER=cat", "GIT_PAGER=less")
	}
	wantEnv(b, "headless", "TERM=xterm-256color", "CODEX_THREAD_ID")
}

func TestAPersonsOwnVariablesReachAChild(t *testing.T) {
	own := []string{
		"NO_COLOR=1",
		"PAGER=cat",
		"GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=Me",
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=a.b",
		"GIT_CONFIG_VALUE_0=c",
	}
	b := witnessBox(t)
	b.With(own...).Parley("unit", "spawn", "--harness", "witness")
	wantEnv(b, "pane", own...)
}

func TestOverridesAreRemovedWhenTheHostCannotBeSeen(t *testing.T) {
	b := witnessBox(t)
	b.With("GEMINI_CLI=1", "PAGER=cat", "NO_COLOR=1", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=3",
		"GIT_CONFIG_KEY_0=core.hooksPath", "GIT_CONFIG_VALUE_0=", "GIT_CONFIG_KEY_1=a.b", "GIT_CONFIG_VALUE_1=c",
		"GIT_CONFIG_KEY_2=credential.helper", "GIT_CONFIG_VALUE_2=",
	).Parley("commit", "-m", "m", "--postcondition", "run:record gate", writeFile(b, "new"))
	// Gemini CLI does not set NO_COLOR, so that is the person's.
	wantEnv(b, "gate", "PAGER", "GIT_CONFIG_NOSYSTEM", "NO_COLOR=1", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=a.b", "GIT_CONFIG_KEY_1")
}

func writeFile(b *rig.Box, name string) string {
	b.Write(name, "the file "+name+"\n")
	return name
}

func TestDispatchFromAHookLeavesTheCommitAlone(t *testing.T) {
	b := witnessBox(t).With("GIT_AUTHOR_NAME=Me")
	b.Write(".git/hooks/pre-commit", `#!/bin/sh
set -e
parley dispatch --harness witness --worktree --setup 'record setup' --brief b
parley run --handle job -- record job
`)
	b.Write("README", "mine\n")
	b.Run("git", "-c", "a.b=c", "commit", "-qam", "mine")
	if kept := b.Run("git", "show", "HEAD:README"); kept != "mine" {
		t.Fatalf("the commit has %q", kept)
	}
	for _, child := range []string{"headless", "setup"} {
		wantEnv(b, child, "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_AUTHOR_DATE", "GIT_AUTHOR_EMAIL", "GIT_EDITOR", "GIT_CONFIG_PARAMETERS",
			"GIT_AUTHOR_NAME=Me")
	}
	wantEnv(b, "job", "GIT_INDEX_FILE="+b.Path(".git/index.lock"))
}

func TestSpawnFromGit(t *testing.T) {
	const spawn = "parley unit spawn --harness witness --handle w --worktree"
	for name, command := range map[string]string{
		"hook":                 "git commit -q --allow-empty -m m",
		"hook of a worktree":   "git worktree add -q ../linked && cd ../linked && git commit -q --allow-empty -m m",
		"rebase with a script": "git -c core.hooksPath=/dev/null rebase -q --root --exec '" + spawn + "'",
	} {
		t.Run(name, func(t *testing.T) {
			b := witnessBox(t)
			b.Write(".git/hooks/post-commit", "#!/bin/sh\n"+spawn+"\n")
			b.Run("sh", "-c", command)
			wantEnv(b, "pane", "GIT_DIR", "GIT_INDEX_FILE", "GIT_REFLOG_ACTION", "GIT_AUTHOR_DATE")
			if branch := recorded(b, "pane.branch"); branch != "parley/w" {
				t.Fatalf("the child's git is on %q", branch)
			}
			b.Parley("unit", "close", "w")
		})
	}
}

func TestCommitFromAHookOfAnotherRepository(t *testing.T) {
	b := witnessBox(t)
	b.Write("~/notes/log", "one\n")
	notes := b.In("~/notes").Repo()
	notes.Write("log", "two\n")
	b.Run("git", "worktree", "add", "-q", "../linked")
	b.Write(".git/hooks/post-commit", "#!/bin/sh\ncd ~/notes && parley commit -m logged log\n")
	b.In("../linked").Run("git", "commit", "-q", "--allow-empty", "-m", "mine", "--author", "Other <other@example.org>")
	if last := notes.Run("git", "log", "-1", "--format=%s by %an"); last != "logged by Other" {
		t.Errorf("the other repository's last commit is %q", last)
	}
	if last := b.Run("git", "log", "-1", "--format=%s", "linked"); last != "mine" {
		t.Errorf("the hook's own branch is at %q", last)
	}
}

func TestARepositoryNamedByVariables(t *testing.T) {
	b := witnessBox(t)
	b.Run("git", "init", "-q", "--bare", b.Path("~/dotfiles.git"))
	named := b.With("GIT_DIR="+b.Path("~/dotfiles.git"), "GIT_WORK_TREE="+b.Home)
	home := named.In(b.Home)
	home.Parley("commit", "-m", "dotfiles", writeFile(home, "rc"))
	rig.Contains(t, home.Run("git", "show", "HEAD:rc"), "the file rc")
	home.Exits(2, rig.Stderr("GIT_DIR", "leave out --worktree"), "parley", "unit", "spawn", "--harness", "bot", "--worktree")

	// In another checkout it is not clear which is meant.
	b.Run("git", "init", "-q", b.Path("~/other"))
	for repository, confused := range map[string]*rig.Box{"dotfiles.git": named, "other/.git": b.With("GIT_DIR=" + b.Path("~/other/.git"))} {
		confused.Exits(2, rig.Stderr(repository, "unset GIT_DIR"), "parley", "commit", "-m", "m", writeFile(b, "new"))
		confused.Exits(2, rig.Stderr(repository, "unset GIT_DIR"), "parley", "unit", "spawn", "--harness", "bot")
	}
	b.With("GIT_DIR=.git").Parley("commit", "-m", "m", "new")
}

// A program that clears its environment looks as macOS's own programs do.
func TestACallEndsChildrenWhoseEnvironmentIsHidden(t *testing.T) {
	rig.Need(t, "setsid", "util-linux")
	for name, c := range map[string]struct{ script, verdict string }{
		"at its time limit":    {"sleep 60", "timed-out"},
		"when it has answered": {"sleep 1.5; echo fine", "fine"},
	} {
		t.Run(name, func(t *testing.T) {
			b := witnessBox(t)
			b.Write("~/answer.1", `setsid env -i /bin/sh -c 'echo $$ >$0; exec /bin/sleep 90' ~/pid >/dev/null 2>&1 &`+"\n"+c.script+"\n")
			result := b.Try("parley", "dispatch", "--harness", "fake", "--timeout", "4s", "--brief", "b")
			pid := recorded(b, "pid")
			if pid == "" {
				t.Fatalf("the child never ran: %s", result)
			}
			rig.Contains(t, result.Stdout, c.verdict)
			rig.Eventually(t, "the child has ended", func() bool { return b.Try("sh", "-c", "kill -0 "+pid).Code != 0 })
		})
	}
}

func TestCommitKeepsAnIdentitySetUnderGit(t *testing.T) {
	b := witnessBox(t)
	b.Write(".git/hooks/post-checkout", `#!/bin/sh
GIT_AUTHOR_NAME=ReleaseBot parley commit -m bump --postcondition 'run:record hook' version
`)
	writeFile(b, "version")
	b.Run("git", "checkout", "-qb", "release")
	if last := b.Run("git", "log", "-1", "--format=%s by %an"); last != "bump by ReleaseBot" {
		t.Errorf("the hook's commit is %q", last)
	}
	wantEnv(b, "hook", "GIT_AUTHOR_NAME")

	b.Run("git", "config", "alias.pc", "!parley commit")
	b.Run("git", "-c", "user.email=work@example.org", "pc", "-m", "m", "--postcondition", "run:record alias", writeFile(b, "new"))
	if emails := b.Run("git", "log", "-1", "--format=%ae %ce"); emails != "work@example.org work@example.org" {
		t.Errorf("the alias's commit is by %q", emails)
	}
	wantEnv(b, "alias", "GIT_CONFIG_PARAMETERS")
}

func TestAHookMayLeaveTheRootOfANamedCheckout(t *testing.T) {
	b := witnessBox(t)
	b.Run("git", "add", writeFile(b, "sub/code"))
	b.Run("git", "commit", "-qm", "sub")
	b.Write(".git/hooks/pre-commit", "#!/bin/sh\ncd sub && parley dispatch --harness witness --write --worktree --handle $HANDLE --brief b\n")
	for handle, root := range map[string]string{"relative": ".", "absolute": b.Dir} {
		b.With("HANDLE="+handle).Run("git", "--git-dir="+root+"/.git", "--work-tree="+root, "commit", "-q", "--allow-empty", "-m", "m")
		wantDir(b, "headless", ".parley/worktrees/"+handle+"/sub")
	}
}
