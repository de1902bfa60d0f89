package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/deps"
	"github.com/parley/parley/internal/sys/files"
)

const (
	notInstalled = "no package manager installed it, so it may be made from a file that the commit lacks; generate it in the command"
	// npmRecord lists what npm has installed in a node_modules.
	npmRecord = ".package-lock.json"
	// sitePackages is the pattern for where a Python environment has its packages.
	sitePackages = "lib/*/site-packages"
)

var (
	// otherRecords are what the other package managers leave in a node_modules.
	otherRecords = []string{".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".bun"}
	// knownHiddenDirs are the package managers' own, caches that are never copied, and Prisma's client, which is compared with its schema.
	knownHiddenDirs = []string{".bin", ".pnpm", ".store", ".bun", ".deno", ".cache", ".vite", ".prisma"}
	// environmentModules are written by the tools that make an environment, or are its settings.
	environmentModules = []string{"_virtualenv.py", "sitecustomize.py"}
)

// leaveOutGenerated finds what a generator has put among the dependencies, unless .worktreeinclude names it.
func (c *Checkout) leaveOutGenerated(p provision, found unsuited) {
	var generated []string
	if filepath.Base(p.to) == nodeModules {
		generated = unrecordedModules(p.from)
	} else if p.isPythonEnvironment() {
		for _, site := range files.Glob(p.from, sitePackages) {
			generated = append(generated, unrecordedPython(site)...)
		}
	}
	for _, path := range generated {
		if !c.isIncluded(p, path) {
			found.add(path, notInstalled)
		}
	}
}

// hasOtherRecord reports whether a package manager other than npm has left its record in a node_modules.
func hasOtherRecord(modules string) bool { return len(files.Glob(modules, otherRecords...)) > 0 }

// mayBeBuns goes by the lockfile, since Bun need leave no record. A project may have that and install with npm.
func mayBeBuns(modules string) bool { return len(files.Glob(filepath.Dir(modules), "bun.lock*")) > 0 }

// unrecordedModules gives the directories at the top of a node_modules that its package manager did not make.
func unrecordedModules(modules string) []string {
	byNpm := parseNpmLock(files.ReadLine(filepath.Join(modules, npmRecord)))
	byOther := hasOtherRecord(modules) || mayBeBuns(modules)
	if len(byNpm) == 0 && !byOther {
		return nil
	}
	var paths []string
	for _, name := range packagesIn(modules) {
		path := filepath.Join(modules, name)
		if isPackage := byOther && files.Exists(filepath.Join(path, manifestFile)); !isPackage && byNpm[name] == nil {
			paths = append(paths, path)
		}
	}
	for _, path := range files.Glob(modules, ".*") {
		if info, err := os.Lstat(path); err == nil && info.IsDir() && !slices.Contains(knownHiddenDirs, info.Name()) {
			paths = append(paths, path)
		}
	}
	return paths
}

// unrecordedPython gives the modules in a site-packages that no distribution has a record of.
func unrecordedPython(site string) []string {
	isRecorded := map[string]bool{}
	for _, distribution := range files.Glob(site, "*.dist-info") {
		for path := range deps.Recorded(distribution) {
			isRecorded[filepath.Join(site, path)] = true
		}
	}
	isEgg := map[string]bool{} // The old format records only the packages' names.
	for _, list := range files.Glob(site, "*.egg-info/top_level.txt") {
		for name := range strings.FieldsSeq(files.ReadLine(list)) {
			isEgg[filepath.Join(site, name)] = true
		}
	}
	if len(isRecorded) == 0 {
		return nil
	}
	var paths []string
	_ = filepath.WalkDir(site, func(path string, entry fs.DirEntry, err error) error { // What cannot be read is not copied either.
		module, isSource := strings.CutSuffix(path, ".py")
		if err != nil || entry.Name() == pythonCache || isEgg[module] || filepath.Ext(path) == ".egg" {
			return skipContents(entry, err)
		}
		if isSource && !isRecorded[path] && !slices.Contains(environmentModules, entry.Name()) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
