package e2e

import (
	"fmt"
	"go/build"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// userState prints the user's files, refs, config and index. It leaves out parley's own files and new objects.
const userState = `find . -path ./.git/objects -prune -o -name 'parley*' -prune -o -type f -exec cksum {} + -o -print | sort`

// gateAgreesWithClone commits some files on a condition, and returns the verdict. It requires
// that verdict from a fresh clone of the same commit, after install. If the commit is refused,
// nothing of the user's may have changed.
func gateAgreesWithClone(b *rig.Box, install, check string, files ...string) bool {
	b.T.Helper()
	const inClone = `rm -rf ~/clone; git clone -q . ~/clone
for f; do if test -e $f; then mkdir -p ~/clone/$(dirname $f); cp $f ~/clone/$f; else rm ~/clone/$f; fi; done
cd ~/clone; git add -A; git commit -qm m
`
	b.Run(append([]string{"sh", "-ec", inClone + install, "sh"}, files...)...)
	clone := b.In(b.Path("~/clone"))
	want := clone.Try("sh", "-c", check).Code == 0 && clone.Try("git", "diff", "--quiet", "HEAD").Code == 0

	before := b.Run("sh", "-c", userState)
	result := b.Try(append([]string{"parley", "commit", "-m", "m", "--postcondition", "run:" + check}, files...)...)
	if want && result.Code != 0 || !want && result.Code != 5 {
		b.T.Fatalf("%q on %v: in a clone it passes: %t, and the gate gave: %s", check, files, want, result)
	}
	if after := b.Run("sh", "-c", userState); !want && after != before {
		b.T.Fatalf("%q changed the user's files from:\n%s\nto:\n%s", check, before, after)
	}
	return want
}

func TestTheGateAgreesWithAFreshClone(t *testing.T) {
	t.Parallel()
	const install = `mkdir -p node_modules/dep; echo 1 >node_modules/dep/f; ln -s "$PWD/d" node_modules/d; echo "$PWD" >node_modules/root`
	tracked := []string{"a", "b", "d/a", "d/e/a"}
	ignored := []string{"out/a", "d/a.log"}
	indirect := []string{"node_modules/dep/f", "node_modules/d/a", "node_modules/d/e/a", "$(cat node_modules/root)/a"}
	checks := []string{"test -e %s", "! test -e %s", "grep -q 1 %s", "git ls-files | grep -qx %s"}
	damage := []string{"true", "echo 1 >%s", "rm -f %s", "echo 1 >%s; git add -A; git stash", "git config a.b c; git tag -f t; : %s"}

	random := rand.New(rand.NewPCG(1, 2))
	pick := func(lists ...[]string) string {
		list := lists[random.IntN(len(lists))]
		return list[random.IntN(len(list))]
	}
	b := rig.NewBox(t)
	b.Write(".gitignore", "node_modules/\nout/\n*.log\n")
	b.Repo().Run("sh", "-ec", install)
	verdicts := map[bool]int{}
	for step := range 30 {
		b.Write(pick(tracked, tracked, ignored), fmt.Sprint(random.IntN(2)))
		if random.IntN(4) == 0 {
			b.Run("rm", "-f", pick(tracked))
		}
		b.Write("step", fmt.Sprint(step))
		named := []string{"step"}
		for _, path := range tracked {
			canName := b.Exists(path) || b.Run("git", "ls-files", path) != ""
			if canName && random.IntN(3) == 0 {
				named = append(named, path)
			}
		}
		check := fmt.Sprintf(pick(checks), pick(tracked, ignored, indirect))
		if random.IntN(2) == 0 {
			check = strings.ReplaceAll(pick(damage), "%s", pick(tracked, indirect)) + "; " + check
		}
		verdicts[gateAgreesWithClone(b, install, check, named...)]++
	}
	if verdicts[true] < 5 || verdicts[false] < 5 {
		t.Fatalf("the verdicts are too one-sided to show anything: %v", verdicts)
	}
}

// wantHelperIsNeeded requires a check that passes for the user to fail without the helper, and to pass with it.
func wantHelperIsNeeded(b *rig.Box, install, check, user, helper string) {
	b.T.Helper()
	b.Run("sh", "-c", check)
	if gateAgreesWithClone(b, install, check, user) {
		b.T.Fatalf("it passed without %s", helper)
	}
	if !gateAgreesWithClone(b, install, check, user, helper) {
		b.T.Fatalf("it failed with %s", helper)
	}
}

func TestTheGateOnAGoModule(t *testing.T) {
	t.Parallel()
	goTool := filepath.Join(build.Default.GOROOT, "bin/go")
	b := rig.NewBox(t).With("GOTOOLCHAIN=local", "GOPROXY=off")
	b.Write("~/.config/go/telemetry/mode", "off")
	b.Write("go.mod", "module app\n")
	b.Write(".gitignore", "go.work\n")
	b.Repo()
	b.Write("go.work", "go 1.18\nuse .\n")
	b.Write("app.go", "package app\n\nvar _ = helper\n")
	b.Write("helper.go", "package app\n\nvar helper int\n")
	wantHelperIsNeeded(b, "", goTool+" build ./...", "app.go", "helper.go")

	b.Write("app.go", "package app\n")
	b.With("GOWORK="+b.Path("go.work")).Parley("commit", "-m", "m", "--postcondition", "run:"+goTool+" build ./...", "app.go")
}

func TestTheGateOnAnNpmWorkspace(t *testing.T) {
	t.Parallel()
	rig.Need(t, "npm", "npm")
	const install = "npm install --offline --no-audit --no-fund --no-package-lock --no-update-notifier --silent"
	const check = `node -e 'require("lib")'`
	b := rig.NewBox(t)
	b.Write(".gitignore", "node_modules\n")
	b.Write("package.json", `{"name":"app","workspaces":["packages/*"]}`)
	b.Write("packages/lib/package.json", `{"name":"lib","version":"1.0.0"}`)
	b.Repo().Run("sh", "-c", install)
	b.Write("packages/lib/index.js", `require("./helper")`)
	b.Write("packages/lib/helper.js", "")
	wantHelperIsNeeded(b, install, check, "packages/lib/index.js", "packages/lib/helper.js")

	// A worktree has no dependencies, or shares the main checkout's, whose links lead there.
	b.Run("git", "worktree", "add", "-q", b.Path("~/linked"))
	linked := b.In(b.Path("~/linked"))
	linked.Parley("commit", "-m", "m", "--postcondition", "run:"+check, writeFile(linked, "new"))
	linked.Run("sh", "-c", "ln -s "+b.Path("node_modules")+" . && rm packages/lib/helper.js && "+check)
	linked.Exits(5, rig.Stderr("Cannot find module './helper'"),
		"parley", "commit", "-m", "m", "--postcondition", "run:"+check, "packages/lib/helper.js")
}

func TestTheGateOnACopiedFileDependency(t *testing.T) {
	t.Parallel()
	rig.Need(t, "npm", "npm")
	installs := map[string]string{
		"npm": "npm install --install-links --offline --no-audit --no-fund --no-package-lock --no-update-notifier --silent",
		"the layout of pnpm": `d=.pnpm/lib@file+packages+lib/node_modules; mkdir -p node_modules/$d
cp -R packages/lib node_modules/$d; ln -s $d/lib node_modules/lib`,
	}
	for name, install := range installs {
		t.Run(name, func(t *testing.T) {
			b := rig.NewBox(t)
			b.Write(".gitignore", "node_modules\n")
			b.Write("package.json", `{"name":"app","dependencies":{"lib":"file:packages/lib"}}`)
			b.Write("packages/lib/package.json", `{"name":"lib","version":"1.0.0"}`)
			b.Repo()
			b.Write("packages/lib/index.js", `require("./helper")`)
			b.Write("packages/lib/helper.js", "")
			b.Run("sh", "-ec", install)
			wantHelperIsNeeded(b, install, `node -e 'require("lib")'`, "packages/lib/index.js", "packages/lib/helper.js")
		})
	}
}

func TestTheGateKnowsTheUpstreamAsACloneDoes(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Run("git", "clone", "-q", ".", b.Path("~/clone"))
	clone := b.In(b.Path("~/clone"))
	clone.Parley("commit", "-m", "m", "--postcondition", "run:git diff --name-only @{upstream} | grep -x new",
		"--postcondition", "run:git symbolic-ref refs/remotes/origin/HEAD", writeFile(clone, "new"))
}

func TestTheGateInAWorktreeOfABareRepository(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Run("git", "clone", "-q", "--bare", ".", b.Path("~/project/.git"))
	b.Run("git", "-C", b.Path("~/project"), "worktree", "add", "-q", "work")
	work := b.In(b.Path("~/project/work"))
	work.Parley("commit", "-m", "m", "--postcondition", "run:test -e new", writeFile(work, "new"))
}

func TestGatesOfOneRepositoryTakeTurns(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t).Repo()
	b.Run("git", "worktree", "add", "-q", b.Path("~/linked"))
	linked := b.In(b.Path("~/linked"))
	const hold = "run:touch ~/started; until grep -q 'waiting for another check' ~/second; do sleep 0.1; done; test -e one -a ! -e two"
	b.Write("~/second", "")
	first := b.Start("parley", "commit", "-m", "m", "--postcondition", hold, writeFile(b, "one"))
	rig.Eventually(t, "the first check starts", func() bool { return b.Exists("~/started") })
	linked.Run("sh", "-c", "parley commit -m m --postcondition 'run:test -e two -a ! -e one' "+writeFile(linked, "two")+" 2>~/second")
	if result := first.Wait(); result.Code != 0 {
		t.Fatalf("the first commit gave: %s", result)
	}
}

func TestTheGateOnAnEditablePythonProject(t *testing.T) {
	t.Parallel()
	rig.Need(t, "/usr/bin/pip3", "python3-pip")
	const project = `[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "app"
version = "1"
scripts = {app = "app:main"}
`
	const install = "python3 -m venv --without-pip --system-site-packages $VENV; " +
		"$VENV/bin/python -m pip install -q --no-index --no-build-isolation --no-deps -e ."
	// setuptools writes a path file for the first layout, and a finder for the second.
	for _, dir := range []string{"src/app", "app"} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			module := filepath.Join(dir, "__init__.py")
			b := rig.NewBox(t)
			b.Write(".gitignore", ".venv/\n__pycache__/\n*.egg-info/\n")
			b.Write("pyproject.toml", project)
			b.Write(module, "")
			b.Repo()
			outside := b.Path("~/venv")
			b.With("VENV=.venv").Run("sh", "-ec", install+"; cp -a .venv "+outside)
			b.Write(module, "from .helper import main\n")
			b.Write(dir+"/helper.py", "def main(): pass\n")

			active := b.With("VIRTUAL_ENV="+outside, "PATH="+outside+"/bin:"+rig.Tools())
			for check, caller := range map[string]*rig.Box{
				".venv/bin/app": b,
				". .venv/bin/activate; python -I -c 'import app'":  b,
				"python -I -c 'import app'":                        active,
				"cd /; " + outside + "/bin/python -c 'import app'": b,
			} {
				caller.Run("sh", "-c", check)
				caller.Exits(5, rig.Stderr("No module named 'app.helper'"), "parley", "commit", "-m", "m", "--postcondition", "run:"+check, module)
			}
			active.Parley("commit", "-m", "m", "--postcondition", "run:.venv/bin/app", "--postcondition", "run:python -I -c 'import app'",
				"--postcondition", "run:cd /; "+outside+"/bin/python -c 'import app'", module, dir+"/helper.py")
		})
	}
}

func TestTheGateLeavesOutAnInstalledCopyOfTheProject(t *testing.T) {
	t.Parallel()
	rig.Need(t, "/usr/bin/pip3", "python3-pip")
	b := rig.NewBox(t)
	b.Write(".gitignore", ".venv/\n")
	b.Write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\n")
	b.Repo()
	b.Write("src/app/__init__.py", "")
	const check = ".venv/bin/python -c 'import app'"
	b.Run("sh", "-ec", "python3 -m venv --without-pip --system-site-packages .venv; "+
		".venv/bin/python -m pip install -q --no-index --no-build-isolation --no-deps .; "+check)
	b.Exits(5, rig.Stderr("No module named 'app'", "pip install -e"),
		"parley", "commit", "-m", "m", "--postcondition", "run:"+check, writeFile(b, "new"))
}

func TestTheGateDecryptsAsTheCheckoutDoes(t *testing.T) {
	b, worktree := cryptBox(t)
	b.Parley("commit", "-m", "m", "--postcondition", "run:grep 'a word' secret", writeFile(b, "one"))
	worktree.Run("git-crypt", "lock")
	worktree.Parley("commit", "-m", "m", "--postcondition", "run:grep GITCRYPT secret", writeFile(worktree, "two"))
}

func TestTheGateDeletesTheCheckoutOfARepositoryThatIsGone(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Run("git", "clone", "-q", ".", b.Path("~/gone"))
	gone := b.In(b.Path("~/gone"))
	gone.Parley("commit", "-m", "m", "--postcondition", "run:true", writeFile(gone, "theirs"))
	b.Run("rm", "-rf", gone.Dir)
	b.Parley("commit", "-m", "m", "--postcondition", "run:true", writeFile(b, "mine"))
	kept := b.Run("sh", "-c", "cd ~/.cache/parley/gate; cat */work/checkout/mine; ls | grep -c .")
	if kept != "the file mine\n1" {
		t.Fatalf("the cache has: %s", kept)
	}
}

func TestSparsCommandsRunOnWhatIsUnderReview(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("~/.config/parley/config.toml", "[harness.doubter]\nheadless = ['sh', '-c', 'cat >/dev/null; echo No.']\n")
	b.Write("result", "0 tests failed\n")
	b.Repo().Run("sh", "-ec", "git switch -qc fix; echo 10 tests failed >result; git commit -qam m; git switch -q main")
	b.Write("new", "not yet committed\n")
	before := b.Run("sh", "-c", userState+"; git count-objects")
	verdict := func(diff, command, shows string) []string {
		ticket := b.Parley("spar", "--with", "doubter", "--rounds", "1", diff).Text("ticket")
		return []string{"parley", "spar", "verdict", "hold", "--ticket", ticket, "--reason", "r", "--cite-run", command, "--shows", shows}
	}
	b.Run(verdict("--diff=main...fix", "cat result", "10 tests failed")...)
	b.Exits(5, rig.Stderr("does not hold that text"), verdict("--diff=main...fix", "cat result", "0 tests failed")...)
	b.Exits(5, rig.Stderr("too short"), verdict("--diff", "cat result", "failed")...)
	b.Exits(5, rig.Stderr("changed files that are under review: new"), verdict("--diff", "echo all is well | tee new", "all is well")...)
	b.Run(verdict("--diff", "git show HEAD:new", "not yet committed")...)
	if after := b.Run("sh", "-c", userState+"; git count-objects"); after != before {
		t.Fatalf("the repository has changed from:\n%s\nto:\n%s", before, after)
	}
}
