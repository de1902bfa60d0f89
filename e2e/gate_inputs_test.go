package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestTheGateLacksWhatAForgottenManifestInstalled(t *testing.T) {
	t.Parallel()
	rig.Need(t, "npm", "npm")
	const install = "npm install --offline --no-audit --no-fund --no-package-lock --no-update-notifier --silent"
	b := rig.NewBox(t)
	b.Write(".gitignore", "node_modules\n")
	b.Write("package.json", `{"name":"app"}`)
	b.Write("~/package/package.json", `{"name":"dep","version":"1.0.0"}`)
	b.Write("~/package/index.js", "")
	b.Repo().Run("sh", "-ec", "tar -C ~ -czf ~/dep.tgz package")
	b.Write("package.json", `{"name":"app","dependencies":{"dep":"file:`+b.Path("~/dep.tgz")+`"}}`)
	b.Run("sh", "-c", install)
	b.Write("app.js", `require("dep")`)
	wantHelperIsNeeded(b, install, "node app.js", "app.js", "package.json")
}

func TestTheGateLeavesOutOnlyWhatCameFromUncommittedFiles(t *testing.T) {
	t.Parallel()
	const site = ".venv/lib/python3.11/site-packages/"
	b := rig.NewBox(t)
	b.Write(".gitignore", "node_modules\n.venv\n")
	b.Write("package.json", `{"dependencies":{"same":"1","raised":"1","@s/patched":"1"}}`)
	b.Write("web/package.json", `{"name":"web","dependencies":{"sibling":"1"}}`)
	b.Write("prisma/schema.prisma", "old")
	b.Write("requirements.txt", "kept\nraised==1\n")
	b.Repo()
	b.Write("package.json", `{"dependencies":{"same":"1","raised":"2","@s/patched":"1","added":"1","hoisted":"1","sibling":"1","web":"*"}}`)
	b.Write("example/package.json", `{"dependencies":{"same":"2"}}`)
	b.Write("prisma/schema.prisma", "new")
	b.Write("patches/@s+patched+1.0.0.patch", "new")
	b.Write("requirements.txt", "kept\nNew-One\nindirect\nraised==2\n")
	b.Write(site+"raised-2.dist-info/RECORD", "")
	for _, name := range []string{"raised", "@s/patched", "added", "hoisted", "sibling", "web", ".prisma"} {
		b.Write("node_modules/"+name+"/package.json", "{}")
	}
	b.Write("node_modules/same/package.json", `{"dependencies":{"hoisted":"1"}}`)
	b.Write(".venv/pyvenv.cfg", "")
	b.Write(site+"kept-1.dist-info/METADATA", "Requires-Dist: indirect>=1\nRequires-Dist: new-one; extra == 'x'\n")
	b.Write(site+"kept-1.dist-info/RECORD", "space/kept.py,,\n")
	b.Write(site+"indirect-1.dist-info/RECORD", "indirect.py,,\n")
	b.Write(site+"new_one-1.dist-info/RECORD", "new/a.py,,\nspace/new.py,,\n../../../bin/new,,\n")
	for _, path := range []string{"space/kept.py", "indirect.py", "new/a.py", "space/new.py", "../../../bin/new"} {
		b.Write(site+path, "")
	}
	const (
		kept    = "node_modules/same node_modules/hoisted node_modules/sibling node_modules/web " + site + "space/kept.py " + site + "indirect.py"
		leftOut = "node_modules/raised node_modules/added node_modules/@s/patched node_modules/.prisma .venv/bin/new " +
			site + "new " + site + "space/new.py " + site + "raised-2.dist-info"
	)
	b.Parley("commit", "-m", "m", "--postcondition", "run:ls -d "+kept,
		"--postcondition", "run:! ls -d "+leftOut+" 2>/dev/null | grep .", writeFile(b, "one"))
	b.Exits(5, rig.Stderr(".prisma (it comes from your prisma/schema.prisma", "new_one-1.dist-info (it comes from your requirements.txt"),
		"parley", "commit", "-m", "m", "--postcondition", "run:false", writeFile(b, "two"))
	b.Parley("commit", "-m", "m", "--postcondition", "run:ls -d "+kept+" "+leftOut,
		"package.json", "prisma/schema.prisma", "patches/@s+patched+1.0.0.patch", "requirements.txt")
}

func TestTheGateRedirectsImportsWhenACommandSetsPythonPath(t *testing.T) {
	t.Parallel()
	rig.Need(t, "/usr/bin/python3", "python3")
	b := rig.NewBox(t)
	b.Write(".gitignore", "__pycache__\n")
	b.Write("src/app.py", "")
	b.Repo().Run("sh", "-ec", `d=$(/usr/bin/python3 -m site --user-site); mkdir -p $d; echo $PWD/src >$d/app.pth; touch $d/dep.py`)
	b.Write("src/app.py", "import dep, helper\n")
	b.Write("src/helper.py", "")
	const check = "PYTHONPATH=. /usr/bin/python3 -c 'import app'"
	b.Run("sh", "-c", check)
	b.Exits(5, rig.Stderr("No module named 'helper'"), "parley", "commit", "-m", "m", "--postcondition", "run:"+check, "src/app.py")
	b.Parley("commit", "-m", "m", "--postcondition", "run:"+check, "src/app.py", "src/helper.py")
}

func TestTheGateFindsLFSFilesWhereTheUserKeepsThem(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Run("git", "config", "lfs.storage", b.Path("~/large"))
	b.Run("git", "config", "filter.lfs.smudge", "cat >/dev/null; cat $(git config lfs.storage)/object")
	b.Run("git", "config", "filter.lfs.clean", "cat >/dev/null; echo pointer")
	b.Write("~/large/object", "content")
	b.Write(".gitattributes", "big filter=lfs\n")
	b.Write("big", "content")
	b.Parley("commit", "-m", "m", "--postcondition", "run:grep content big", ".gitattributes", "big")
}

// wantInGate commits files on the condition that the gate has some paths, and lacks the others.
func wantInGate(b *rig.Box, present, absent string, files ...string) {
	b.T.Helper()
	condition := "run:ls -d " + present + " && ! ls -d " + absent + " 2>/dev/null | grep ."
	b.Parley(append([]string{"commit", "-m", "m", "--postcondition", condition}, files...)...)
}

func TestTheGateLacksWhatTheCommitsLockfileDoesNotHave(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	lock := func(packages string) {
		b.Write("package-lock.json", `{"packages":{"node_modules/same":{"version":"1.0.0"},`+packages+`}}`)
	}
	b.Write(".gitignore", "node_modules\n")
	b.Write("package.json", `{"dependencies":{"same":"^1.0.0","dep":"^1.0.0"}}`)
	lock(`"node_modules/dep":{"version":"1.0.0"}`)
	for _, name := range []string{"same", "dep", "new"} {
		b.Write("node_modules/"+name+"/package.json", `{"version":"1.0.0"}`)
	}
	b.Repo()

	b.Write("package.json", `{"dependencies":{"same":"^1.0.0","dep":"^1.0.0","new":"^1.0.0"}}`)
	lock(`"node_modules/dep":{"version":"1.0.0"},"node_modules/new":{"version":"1.0.0"}`)
	wantInGate(b, "node_modules/same node_modules/dep", "node_modules/new", "package.json")
	wantInGate(b, "node_modules/new", "none", "package-lock.json")

	b.Write("package.json", `{"dependencies":{"same":"^1.0.0","dep":"^1.0.0","new":"^2.0.0"}}`)
	wantInGate(b, "node_modules/same node_modules/dep", "node_modules/new", "package.json")

	lock(`"node_modules/dep":{"version":"1.1.0"}`)
	b.Exits(5, rig.Stderr("node_modules/dep (", "package-lock.json"),
		"parley", "commit", "-m", "m", "--postcondition", "run:ls node_modules/dep", "package-lock.json")
}

func TestTheGateLacksWhatAGeneratorPutAmongTheDependencies(t *testing.T) {
	t.Parallel()
	const site = ".venv/lib/python3.11/site-packages/"
	b := rig.NewBox(t)
	b.Write(".gitignore", "node_modules\n.venv\n")
	b.Write(".worktreeinclude", "node_modules/.wanted\n")
	b.Repo()
	b.Write("node_modules/.package-lock.json", `{"packages":{"node_modules/@s/dep":{}}}`)
	b.Write(site+"dep-1.dist-info/RECORD", "dep/a.py,,\n")
	kept := []string{
		"node_modules/@s/dep/package.json", "node_modules/.bin/x", "node_modules/.wanted/x", ".venv/pyvenv.cfg", site + "dep/a.py",
	}
	leftOut := []string{"node_modules/.client/x", "node_modules/@s/client/package.json", site + "client_pb2.py", site + "dep/stubs.py"}
	for _, path := range slices.Concat(kept, leftOut) {
		b.Write(path, "{}")
	}
	wantInGate(b, strings.Join(kept, " "), strings.Join(leftOut, " "), writeFile(b, "one"))
}

func TestTheGateRedirectsAnIsolatedPython(t *testing.T) {
	t.Parallel()
	rig.Need(t, "/usr/bin/python3", "python3")
	b := rig.NewBox(t)
	b.Write(".gitignore", "__pycache__\n")
	b.Write("pyproject.toml", "")
	b.Write("src/app.py", "")
	// Like pyenv's shim, this does not show which environment it starts.
	b.Write("~/../bin/python", "#!/bin/sh\nexec ~/env/bin/python \"$@\"\n")
	b.Repo().Run("sh", "-ec", `/usr/bin/python3 -m venv --without-pip ~/env
		for d in ~/env/lib/*/site-packages; do echo $PWD/src >$d/app.pth; touch $d/dep.py; done`)
	b.Write("src/app.py", "import dep, helper\n")
	b.Write("src/helper.py", "")
	commit := []string{"commit", "-m", "m", "src/app.py", "src/helper.py"}
	for _, check := range []string{"python -I -c 'import app'", "cd / && ~/env/bin/python -I -c 'import app'"} {
		b.Run("sh", "-c", check)
		b.Exits(5, rig.Stderr("No module named 'helper'"), "parley", "commit", "-m", "m", "--postcondition", "run:"+check, "src/app.py")
		commit = append(commit, "--postcondition", "run:"+check)
	}
	b.Parley(commit...)
}
