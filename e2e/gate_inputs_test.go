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

func TestTheGateLacksWhatWasWrittenInsideAnInstalledModule(t *testing.T) {
	t.Parallel()
	rig.Need(t, "npm", "npm")
	const install = "npm install --offline --no-audit --no-fund --no-update-notifier --silent "
	b := rig.NewBox(t)
	b.Write(".gitignore", "node_modules\n")
	b.Write(".worktreeinclude", "node_modules/wanted\n")
	b.Write("package.json", `{"name":"app"}`)
	b.Write("patches/patched+1.0.0.patch", "diff --git a/node_modules/patched/index.js b/node_modules/patched/index.js\n")
	b.Write("~/package/index.js", "#!/usr/bin/env node\r\n") // npm changes this line, and renames the next file.
	b.Write("~/package/.gitignore", "x")
	for _, name := range []string{"same", "edited", "pruned", "extended", "patched", "wanted", "built", "later"} {
		script := ""
		if name == "built" {
			script = `,"scripts":{"install":"touch output"}`
		}
		b.Write("~/package/package.json", `{"name":"`+name+`","version":"1.0.0","bin":"index.js"`+script+`}`)
		b.Run("sh", "-ec", "tar -C ~ -czf ~/"+name+".tgz package")
	}
	b.Run("sh", "-ec", install+"~/same.tgz ~/edited.tgz ~/pruned.tgz ~/extended.tgz ~/patched.tgz ~/wanted.tgz ~/built.tgz")
	b.Repo()
	wantInGate(b, "node_modules/edited node_modules/pruned", "none", writeFile(b, "one"))

	for _, path := range []string{"edited/index.js", "extended/client.js", "patched/index.js", "wanted/index.js"} {
		b.Write("node_modules/"+path, "// by hand\n")
	}
	b.Run("sh", "-ec", "rm node_modules/pruned/.npmignore; "+install+"~/later.tgz") // A later install mends nothing.
	wantInGate(b, "node_modules/same node_modules/extended/index.js node_modules/patched node_modules/wanted node_modules/built/output",
		"node_modules/edited node_modules/pruned node_modules/extended/client.js", "package.json", "package-lock.json")
	b.Exits(5, rig.Stderr("node_modules/edited (it has been changed", "extended/client.js (it was added"),
		"parley", "commit", "-m", "m", "--postcondition", "run:grep hand node_modules/edited/index.js", writeFile(b, "two"))
	b.Parley("commit", "-m", "m", "--postcondition", "run:"+install+"&& grep env node_modules/edited/index.js", "two")
}

// editedModuleBox has a module that npm installed for the workspace web, and that has since been changed.
func editedModuleBox(t *testing.T) *rig.Box {
	rig.Need(t, "npm", "npm")
	b := rig.NewBox(t)
	b.Write(".gitignore", "node_modules\n")
	b.Write("package.json", `{"workspaces":["web"]}`)
	b.Write("web/package.json", `{"name":"web"}`)
	b.Write("~/package/package.json", `{"name":"dep","version":"1.0.0"}`)
	b.Write("~/package/index.js", "")
	b.Run("sh", "-ec", "tar -C ~ -czf ~/dep.tgz package; "+
		"npm install --offline --no-audit --no-fund --no-update-notifier --silent --install-strategy nested -w web ~/dep.tgz")
	b.Write("web/node_modules/dep/index.js", "// changed\n")
	return b.Repo()
}

func TestAWorkspacesPatchAccountsForAChangeInItsModule(t *testing.T) {
	t.Parallel()
	b := editedModuleBox(t)
	wantInGate(b, "web", "web/node_modules/dep", writeFile(b, "one"))
	b.Write("web/patches/dep+1.0.0.patch", "diff --git a/node_modules/dep/index.js b/node_modules/dep/index.js\n")
	wantInGate(b, "web/node_modules/dep", "none", "web/patches/dep+1.0.0.patch")
}

func TestNpmsRecordIsDisregardedOnceAnotherToolHasInstalled(t *testing.T) {
	t.Parallel()
	b := editedModuleBox(t)
	b.Write("node_modules/.modules.yaml", "")
	wantInGate(b, "web/node_modules/dep", "none", writeFile(b, "one"))
}

func TestBunsLockfileExcusesOnlyAModuleThatHasBeenReplaced(t *testing.T) {
	t.Parallel()
	b := editedModuleBox(t)
	wantInGate(b, "web", "web/node_modules/dep", writeFile(b, "bun.lockb"))
	b.Run("sh", "-ec", "cd web/node_modules; cp -R dep new; rm -r dep; mv new dep")
	wantInGate(b, "web/node_modules/dep", "none", writeFile(b, "one"))
}

func TestAModuleThatBunHasUpgradedStaysAfterAChmod(t *testing.T) {
	t.Parallel()
	b := editedModuleBox(t)
	b.Write("web/node_modules/dep/package.json", `{"name":"dep","version":"1.1.0"}`)
	b.Run("sh", "-ec", "rm package-lock.json; chmod -R go-w web node_modules")
	wantInGate(b, "web/node_modules/dep", "none", writeFile(b, "bun.lockb"), "package-lock.json")
}

func TestTheGateLacksAnEditedPythonPackage(t *testing.T) {
	t.Parallel()
	const site = ".venv/lib/python3.11/site-packages/"
	const empty = ",sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n"
	b := rig.NewBox(t)
	b.Write(".gitignore", ".venv\n")
	b.Repo()
	b.Write(".venv/pyvenv.cfg", "")
	b.Write(site+"same-1.dist-info/RECORD", "same.py"+empty+"shared.py,sha256=AAAA,1\n")
	b.Write(site+"other-1.dist-info/RECORD", "shared.py"+empty)
	b.Write(site+"edited-1.dist-info/RECORD", "edited/a.py"+empty)
	b.Write(site+"same.py", "")
	b.Write(site+"shared.py", "")
	b.Write(site+"edited/a.py", "# by hand\n")
	b.Run("sh", "-c", "touch -t 202001010000 "+site+"*/RECORD")
	b.Write(site+"misrecorded.py", "# as in its wheel\n")
	b.Write(site+"misrecorded-1.dist-info/RECORD", "misrecorded.py"+empty)
	wantInGate(b, site+"same.py "+site+"shared.py "+site+"misrecorded.py", site+"edited", writeFile(b, "one"))
}

// editableBox has an editable install in .venv and in ~/env, and a module that imports a file that is not yet committed.
func editableBox(t *testing.T) *rig.Box {
	rig.Need(t, "/usr/bin/python3", "python3")
	b := rig.NewBox(t)
	b.Write(".gitignore", "__pycache__\n.venv\n")
	b.Write("pyproject.toml", "")
	b.Write("src/app.py", "")
	b.Repo().Run("sh", "-ec", `for env in .venv ~/env; do /usr/bin/python3 -m venv --without-pip $env
		for d in $env/lib/*/site-packages; do echo $PWD/src >$d/app.pth; done; done`)
	b.Write("src/app.py", "import helper\n")
	b.Write("src/helper.py", "")
	return b
}

func TestTheGateRedirectsAnIsolatedPythonHoweverItIsNamed(t *testing.T) {
	t.Parallel()
	b := editableBox(t)
	own := b.Path(".venv")
	outside := b.Path("~/env/bin/python")
	b = b.With("PYTHON=" + outside)
	commit := []string{"commit", "-m", "m", "src/app.py", "src/helper.py"}
	for _, python := range []string{
		own + "/bin/python", "'" + own + "/bin/python'", ". " + own + "/bin/activate; python", "V=" + own + "; $V/bin/python",
		outside + " -X dev", "P=" + outside + "; $P", `"$HOME/env/bin/python"`, "$PYTHON",
	} {
		check := python + " -I -c 'import app'"
		b.Run("sh", "-c", check)
		b.Exits(5, rig.Stderr("No module named 'helper'"), "parley", "commit", "-m", "m", "--postcondition", "run:"+check, "src/app.py")
		commit = append(commit, "--postcondition", "run:"+check)
	}
	b.Parley(commit...)
}

func TestTheGateRedirectsAPythonWhosePathHasAnEscapedSpace(t *testing.T) {
	t.Parallel()
	b := editableBox(t)
	b.Run("sh", "-ec", "echo 'my env' >>.gitignore; mv .venv 'my env'")
	check := "run:" + b.Dir + `/my\ env/bin/python -I -c 'import app'`
	b.Exits(5, rig.Stderr("No module named 'helper'"), "parley", "commit", "-m", "m", "--postcondition", check, "src/app.py")
	b.Parley("commit", "-m", "m", "--postcondition", check, "src/app.py", "src/helper.py")
}

func TestTheGateFindsAPythonWhosePathHasASpace(t *testing.T) {
	t.Parallel()
	b := editableBox(t)
	b.Run("sh", "-ec", "mv ~/env ~/'my env'")
	absolute := b.Path("~/my") + `\ env/bin/python`
	commit := []string{"commit", "-m", "m", "src/app.py", "src/helper.py"}
	quoted := "'" + b.Path("~/my env/bin/python") + "'"
	for _, python := range []string{`~/my\ env/bin/python`, `$HOME/my\ env/bin/python`, `"$HOME/my env/bin/python"`, absolute, quoted} {
		check := "run:" + python + " -I -c 'import app'"
		b.Exits(5, rig.Stderr("No module named 'helper'"), "parley", "commit", "-m", "m", "--postcondition", check, "src/app.py")
		commit = append(commit, "--postcondition", check)
	}
	for _, python := range []string{absolute, quoted} {
		b.Write("check.sh", python+" -I -c 'import app'\n")
		b.Exits(5, rig.Stderr("working tree: check.sh has"), "parley", "commit", "-m", "m", "--postcondition", "run:sh check.sh", "check.sh")
	}
	b.Parley(commit...)
}

func TestTheGateFindsAPythonAmongEscapedQuotesAndParentheses(t *testing.T) {
	t.Parallel()
	b := editableBox(t)
	b.Run("sh", "-ec", "cp -a ~/env ~/'env (work)'")
	commit := []string{"commit", "-m", "m", "src/app.py", "src/helper.py"}
	for _, python := range []string{`\"$HOME/env/bin/python\"`, `\"$HOME/env (work)/bin/python\"`, `~/env\ \(work\)/bin/python`} {
		check := `run:sh -c "` + python + ` -I -c 'import app'"`
		b.Exits(5, rig.Stderr("No module named 'helper'"), "parley", "commit", "-m", "m", "--postcondition", check, "src/app.py")
		b.Write("check.sh", strings.TrimPrefix(check, "run:"))
		b.Exits(5, rig.Stderr("working tree: check.sh has"), "parley", "commit", "-m", "m", "--postcondition", "run:sh check.sh", "check.sh")
		commit = append(commit, "--postcondition", check)
	}
	b.Parley(commit...)
}

func TestTheGateRefusesAScriptThatIsolatesTheUsersPython(t *testing.T) {
	t.Parallel()
	b := editableBox(t)
	commit := []string{"parley", "commit", "-m", "m", "--postcondition", "run:sh check.sh", "check.sh", "src/app.py"}
	b.Write("check.sh", b.Path(".venv/bin/python")+" -I -c 'import app'\n")
	b.Exits(5, rig.Stderr("would import your working tree: check.sh has"), commit...)
	b.Write("check.sh", b.Path(".venv/bin/python")+" -c 'import app' && $PWD/.venv/bin/python -I -c 'import app'\n")
	b.Exits(5, rig.Stderr("No module named 'helper'"), commit...)
	b.Write("docs/notes.md", "I run `"+b.Path(".venv/bin/python")+" -I`.\n")
	b.Run(append(commit, "src/helper.py", "docs/notes.md")...)
}

func TestTheGateLacksAPythonThatTheCommitDoesNotAllow(t *testing.T) {
	t.Parallel()
	b := editableBox(t)
	b.Run("sh", "-ec", "/usr/bin/python3 -m venv --without-pip ~/plain")
	activate := func(env string) *rig.Box {
		return b.With("VIRTUAL_ENV="+b.Path(env), "PATH="+b.Path(env)+"/bin:"+rig.Tools())
	}
	commit := func(python string) []string {
		return []string{"parley", "commit", "-m", "m", "--postcondition", "run:" + python + " -c pass", "pyproject.toml"}
	}
	b.Write("pyproject.toml", "[project]\nrequires-python = '>=3.1'\n")
	activate(".venv").Run(commit("python3")...)

	b.Write("pyproject.toml", "[project]\nrequires-python = '>=3.99'\n")
	refusal := rig.Stderr("the commit requires >=3.99")
	for _, python := range []string{".venv/bin/python", b.Path(".venv/bin/python"), "~/env/bin/python"} {
		b.Exits(5, refusal, commit(python)...)
	}
	for _, env := range []string{".venv", "~/env", "~/plain"} {
		activate(env).Exits(5, refusal, commit("python3")...)
	}
	activate(".venv").Run(commit("/usr/bin/python3 -m venv --without-pip .venv && python3")...)
}
