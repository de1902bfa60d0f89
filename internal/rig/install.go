package rig

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Release is a set of versions of the agent CLIs, named by the directory of its lock file.
type Release string

// The releases that the tests run.
const (
	Pinned Release = "agents"
	Older  Release = "agents/older" // by about two months
)

//go:embed agents
var lockFiles embed.FS

// programs is the directory that has the release's CLIs, beside the tools. A box has
// them on its PATH only if it asks.
func (r Release) programs(tools string) string { return tools + "-" + path.Base(string(r)) }

// InstallAgents installs the pinned agent CLIs.
func InstallAgents(tools string) error { return Pinned.Install(tools) }

// Install installs the release from npm into the user's cache, once.
func (r Release) Install(tools string) error {
	dir, err := r.cached()
	if err != nil {
		return err
	}
	if err := os.Mkdir(r.programs(tools), 0o755); err != nil {
		return err
	}
	for _, name := range Agents {
		if err := os.Symlink(filepath.Join(dir, "node_modules", npmProgram(name)), filepath.Join(r.programs(tools), name)); err != nil {
			return err
		}
	}
	return nil
}

// InstallBacklog puts Backlog.md among the tools, for the bench.
func InstallBacklog(tools string) error {
	dir, err := Release("agents/backlog").cached()
	if err != nil {
		return err
	}
	return os.Symlink(filepath.Join(dir, "node_modules/.bin/backlog"), filepath.Join(tools, "backlog"))
}

// cached gives the directory that has the release's packages.
func (r Release) cached() (string, error) {
	lock, err := lockFiles.ReadFile(string(r) + "/package-lock.json")
	if err != nil {
		return "", err
	}
	return cached(fmt.Sprintf("agents-%.6x", sha256.Sum256(lock)), r.download)
}

func (r Release) download(dir string) error {
	for _, name := range []string{"package.json", "package-lock.json"} {
		content, err := lockFiles.ReadFile(string(r) + "/" + name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return err
		}
	}
	// It follows the lock file, as npm ci would, but needs no entry there for other platforms.
	npm := exec.Command("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = dir
	if out, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("installing the agent CLIs needs Node.js 20 and npm: %w\n%s", err, out)
	}
	return nil
}

// npmProgram is a CLI's path under node_modules. Two of them would be put in .bin by
// install scripts, which are not run.
func npmProgram(name string) string {
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	switch name {
	case "claude":
		return "@anthropic-ai/claude-code-" + platform + "/claude"
	case "opencode":
		return "opencode-" + platform + "/bin/opencode"
	}
	return ".bin/" + name
}

// Recent is a release of a program that the tests run as well as the system's.
type Recent struct{ name, version string }

// The recent releases come from conda-forge.
var (
	RecentTmux = Recent{name: "tmux", version: "3.6a"}
	RecentGit  = Recent{name: "git", version: "2.56.0"} // which has reftable
	RecentNtfy = Recent{name: "ntfy", version: "2.21.0"}
)

func (r Recent) String() string { return r.name + "-" + r.version }

// Install installs the program into the user's cache, once. Without micromamba it does nothing,
// and Using skips its test.
func (r Recent) Install(tools string) error {
	micromamba, _ := exec.LookPath("micromamba")
	if micromamba == "" {
		return nil
	}
	dir, err := cached(r.String(), func(dir string) error {
		create := exec.Command(micromamba, "create", "--yes", "--quiet", "--channel", "conda-forge",
			"--prefix", filepath.Join(dir, "env"), r.name+"="+r.version)
		if out, err := create.CombinedOutput(); err != nil {
			return fmt.Errorf("installing %s: %w\n%s", r, err, out)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.Symlink(filepath.Join(dir, "env", "bin", r.name), filepath.Join(tools, r.String()))
}

// Using puts a recent program first on the box's PATH.
func (b *Box) Using(r Recent) *Box {
	b.T.Helper()
	Need(b.T, r.String(), "micromamba")
	Must(b.T, os.Symlink(filepath.Join(Tools(), r.String()), b.Path("~/../bin/"+r.name)))
	return b
}

// cached gives a directory in the user's cache, which fill has filled in this run or an
// earlier one.
func cached(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "parley", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	// Two runs that filled it at once would delete each other's files.
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	// An install that was interrupted may have left part of itself.
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(done, nil, 0o644)
}
