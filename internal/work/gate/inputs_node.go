package gate

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/text"
)

var (
	// patchName matches the package in NAME+1.0.patch and @SCOPE+NAME+1.0.patch, as patch-package names them.
	patchName = text.Pattern(`^((?:@[^+]+\+)?[^+]+)\+.*\.patch$`)
	// simpleRange matches a version, alone or after ^, ~ or >=.
	simpleRange = text.Pattern(`^(\^|~|>=|)(\d+\.\d+\.\d+)$`)
)

func isPrismaSchema(path string) bool { return filepath.Ext(path) == ".prisma" }

func patchedModule(path string) string {
	if filepath.Base(filepath.Dir(path)) != "patches" {
		return ""
	}
	match := patchName().FindStringSubmatch(filepath.Base(path))
	if match == nil {
		return ""
	}
	return strings.Replace(match[1], "+", "/", 1)
}

// findModules looks in a node_modules, which serves the packages beside it and below.
func (i installation) findModules(found unsuited) {
	i.paths = slices.DeleteFunc(slices.Clone(i.paths), func(input string) bool {
		_, isServed := within(filepath.Dir(i.to), filepath.Join(i.root, input))
		return !isServed
	})
	i.findUnlockedModules(found)
	for _, input := range i.paths {
		users, committed := i.read(input)
		if head, isEdited := i.atHead[input]; isEdited && filepath.Base(input) == manifestFile {
			for _, path := range i.outdatedModules(filepath.Dir(input), parseManifest(head).declared(), parseManifest(committed).declared()) {
				found[path] = notAsAskedBy(input)
			}
		}
		if bytes.Equal(users, committed) {
			continue
		}
		var paths []string
		switch {
		case isPrismaSchema(input):
			paths = files.Glob(i.from, ".prisma", ".pnpm/@prisma+client*/node_modules/.prisma")
		case patchedModule(input) != "":
			paths = []string{filepath.Join(i.from, patchedModule(input))}
		case filepath.Base(input) == manifestFile:
			paths = i.undeclaredModules(filepath.Dir(input), parseManifest(users).declared(), parseManifest(committed).declared())
		}
		for _, path := range paths {
			found[path] = fromOtherFile(input)
		}
	}
}

// undeclaredModules gives those that a manifest of the user's has added, or has at another version.
func (i installation) undeclaredModules(dir string, users, committed map[string]string) []string {
	var paths []string
	for name, version := range users {
		committedVersion, isDeclared := committed[name]
		if version == committedVersion || i.hasVersion(name, committedVersion) || i.commitHasModule(name) {
			continue
		}
		if i.serves(dir, name) && (isDeclared || !i.isHoisted(name)) {
			paths = append(paths, filepath.Join(i.from, name))
		}
	}
	return paths
}

// outdatedModules gives those that the commit no longer declares, or declares at a version that has not been installed.
func (i installation) outdatedModules(dir string, before, committed map[string]string) []string {
	var paths []string
	dropped := map[string]string{}
	for name, version := range before {
		declared, isDeclared := committed[name]
		path := filepath.Join(i.from, name)
		if !isDeclared {
			dropped[name] = version
		} else if declared != version && i.serves(dir, name) && rangeExcludes(declared, manifestIn(path).Version) {
			paths = append(paths, path)
		}
	}
	return append(paths, i.undeclaredModules(dir, dropped, committed)...)
}

// serves reports whether the package in dir gets a module from this node_modules, and not from its own.
func (i installation) serves(dir, name string) bool {
	return filepath.Join(i.root, dir, nodeModules) == i.to || !files.Exists(filepath.Join(i.tree, dir, nodeModules, name))
}

// rangeExcludes reports whether a simpleRange is known not to allow a version.
func rangeExcludes(declared, version string) bool {
	operator, lowest := parseRange(declared)
	_, installed := parseRange(version)
	if lowest == nil || installed == nil {
		return false
	}
	fixed := len(lowest) // how many of the numbers have to be the same
	switch operator {
	case ">=":
		fixed = 0
	case "~":
		fixed = 2
	case "^":
		fixed = slices.IndexFunc(lowest, func(n int) bool { return n > 0 }) + 1
	}
	return slices.Compare(installed, lowest) < 0 || !slices.Equal(installed[:fixed], lowest[:fixed])
}

func parseRange(declared string) (operator string, numbers []int) {
	match := simpleRange().FindStringSubmatch(declared)
	if match == nil {
		return "", nil
	}
	return match[1], versionNumbers(match[2])
}

// findUnlockedModules compares each installed package with the lockfiles. A link leads to one of
// them, or to a package of the repository's own.
func (i installation) findUnlockedModules(found unsuited) {
	locks := i.readLocks(nodeModules)
	if len(locks) == 0 {
		return
	}
	for dirs := append(files.Glob(i.from, ".pnpm/*/"+nodeModules), i.from); len(dirs) > 0; dirs = dirs[1:] {
		for _, name := range packagesIn(dirs[0]) {
			path := filepath.Join(dirs[0], name)
			installed := manifestIn(path)
			if input := locks.refusing(name, installed.Version); input != "" {
				found[path] = notAsAskedBy(input)
			}
			if !installed.bundles() { // What it bundles comes with its own version, and few lockfiles list that.
				dirs = append(dirs, filepath.Join(path, nodeModules))
			}
		}
	}
}

// packagesIn names the directories of a node_modules that may be packages. It leaves out links.
func packagesIn(modules string) []string {
	entries, _ := os.ReadDir(modules) // Most packages have none.
	var names []string
	for _, entry := range entries {
		switch {
		case !entry.IsDir() || strings.HasPrefix(entry.Name(), "."):
		case strings.HasPrefix(entry.Name(), "@"):
			for _, name := range packagesIn(filepath.Join(modules, entry.Name())) {
				names = append(names, entry.Name()+"/"+name)
			}
		default:
			names = append(names, entry.Name())
		}
	}
	return names
}

// hasVersion reports whether a module is installed at the very version that a declaration names.
func (i installation) hasVersion(name, declared string) bool {
	installed := manifestIn(filepath.Join(i.from, name)).Version
	return installed != "" && installed == strings.TrimLeft(declared, "^~>=")
}

// commitHasModule reports whether some package of the commit is that module, or declares it as the user does.
func (i installation) commitHasModule(name string) bool {
	return slices.ContainsFunc(i.paths, func(input string) bool {
		if filepath.Base(input) != manifestFile {
			return false
		}
		users, committed := i.read(input)
		m := parseManifest(committed)
		version, isDeclared := m.declared()[name]
		return m.Name == name || isDeclared && version == parseManifest(users).declared()[name]
	})
}

// isHoisted reports whether a module would be there for another that needs it. pnpm's links never are.
func (i installation) isHoisted(name string) bool {
	if _, err := os.Readlink(filepath.Join(i.from, name)); err == nil {
		return false
	}
	return slices.ContainsFunc(files.Glob(i.from, "*/"+manifestFile, "@*/*/"+manifestFile), func(path string) bool {
		if files.RealPath(path) != path { // It is one of the user's own packages.
			return false
		}
		var needs struct{ Dependencies, OptionalDependencies, PeerDependencies map[string]string }
		_ = json.Unmarshal([]byte(files.ReadLine(path)), &needs) // What can be read of it is enough.
		return needs.Dependencies[name]+needs.OptionalDependencies[name]+needs.PeerDependencies[name] != ""
	})
}
