package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
)

// pythonManifests match the names of the files that say what a Python environment has.
var pythonManifests = []string{"pyproject.toml", "*requirements*.txt", "setup.py", "setup.cfg", "Pipfile"}

var (
	// patchName matches the package in NAME+1.0.patch and @SCOPE+NAME+1.0.patch, as patch-package names them.
	patchName     = text.Pattern(`^((?:@[^+]+\+)?[^+]+)\+.*\.patch$`)
	comment       = text.Pattern(`(?m)(^|\s)#.*`)
	pythonWord    = text.Pattern(`[\w.-]+`)
	pin           = text.Pattern(`([\w.-]+) *== *(\d[\w.]*)`)
	trailingZeros = text.Pattern(`(\.0)+$`)
	requirement   = text.Pattern(`(?m)^Requires-Dist: *([\w.-]+)(.*)`)
)

// uncommitted is what was installed or generated, among the user's dependencies, from a file that
// the commit has otherwise. A clone would not have it. Each path maps to that file's, from the root.
type uncommitted map[string]string

// installation is a directory of dependencies, with the files that it was installed from.
type installation struct {
	provision
	// tree is the user's checkout that it was installed for, and root is the gate's.
	tree, root string
	// inputs are the files that an installer may have read, from either root.
	inputs []string
}

func findUncommitted(
	ctx context.Context, root string, user userTrees, tracked map[string]pathKind, provisions []provision,
) (uncommitted, error) {
	found := uncommitted{}
	inputsByTree := map[string][]string{}
	for _, p := range provisions {
		isPython := files.Exists(filepath.Join(p.from, "pyvenv.cfg"))
		if !isPython && filepath.Base(p.to) != nodeModules {
			continue
		}
		tree := user.owner(p.from)
		inputs, isListed := inputsByTree[tree]
		if !isListed {
			var err error
			inputs, err = listInputs(ctx, tree, tracked)
			if err != nil {
				return nil, err
			}
			inputsByTree[tree] = inputs
		}
		i := installation{provision: p, tree: tree, root: root, inputs: inputs}
		if isPython {
			i.findDistributions(found)
		} else {
			i.findModules(found)
		}
	}
	return found, nil
}

// listInputs gives the files that an installer reads, in a checkout of the user's or in the commit.
func listInputs(ctx context.Context, tree string, tracked map[string]pathKind) ([]string, error) {
	paths, err := git.Repo{Root: tree}.List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for path := range tracked {
		paths = append(paths, path)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		isNodeInput := filepath.Base(path) == manifestFile || isPrismaSchema(path) || patchedModule(path) != ""
		return !isNodeInput && !isPythonManifest(path) || strings.Contains(path, nodeModules+"/")
	})
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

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

func isPythonManifest(path string) bool {
	if filepath.Base(filepath.Dir(path)) == "requirements" && filepath.Ext(path) == ".txt" {
		return true
	}
	return slices.ContainsFunc(pythonManifests, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, filepath.Base(path)) // The pattern is well-formed.
		return matches
	})
}

// read gives an input as the user has it and as the commit does. A missing one is empty.
func (i installation) read(input string) (users, committed []byte) {
	users, _ = os.ReadFile(filepath.Join(i.tree, input))
	committed, _ = os.ReadFile(filepath.Join(i.root, input))
	return users, committed
}

func (i installation) glob(patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(i.from), pattern) // The patterns are well-formed.
		for _, match := range matches {
			paths = append(paths, filepath.Join(i.from, match))
		}
	}
	return paths
}

// findModules looks in a node_modules, which serves the packages beside it and below.
func (i installation) findModules(found uncommitted) {
	i.inputs = slices.DeleteFunc(slices.Clone(i.inputs), func(input string) bool {
		_, isServed := within(filepath.Dir(i.to), filepath.Join(i.root, input))
		return !isServed
	})
	for _, input := range i.inputs {
		users, committed := i.read(input)
		if bytes.Equal(users, committed) {
			continue
		}
		var paths []string
		switch {
		case isPrismaSchema(input):
			paths = i.glob(".prisma", ".pnpm/@prisma+client*/node_modules/.prisma")
		case patchedModule(input) != "":
			paths = []string{filepath.Join(i.from, patchedModule(input))}
		case filepath.Base(input) == manifestFile:
			paths = i.undeclaredModules(filepath.Dir(input), parseManifest(users).declared(), parseManifest(committed).declared())
		}
		for _, path := range paths {
			found[path] = input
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
		isBeside := filepath.Join(i.root, dir, nodeModules) == i.to
		if isInstalledNearer := !isBeside && files.Exists(filepath.Join(i.tree, dir, nodeModules, name)); isInstalledNearer {
			continue
		}
		if isDeclared || !i.isHoisted(name) {
			paths = append(paths, filepath.Join(i.from, name))
		}
	}
	return paths
}

// hasVersion reports whether a module is installed at the very version that a declaration names.
func (i installation) hasVersion(name, declared string) bool {
	installed := parseManifest([]byte(files.ReadLine(filepath.Join(i.from, name, manifestFile)))).Version
	return installed != "" && installed == strings.TrimLeft(declared, "^~>=")
}

// commitHasModule reports whether some package of the commit is that module, or declares it as the user does.
func (i installation) commitHasModule(name string) bool {
	return slices.ContainsFunc(i.inputs, func(input string) bool {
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
	return slices.ContainsFunc(i.glob("*/"+manifestFile, "@*/*/"+manifestFile), func(path string) bool {
		if files.RealPath(path) != path { // It is one of the user's own packages.
			return false
		}
		var needs struct{ Dependencies, OptionalDependencies, PeerDependencies map[string]string }
		_ = json.Unmarshal([]byte(files.ReadLine(path)), &needs) // What can be read of it is enough.
		return needs.Dependencies[name]+needs.OptionalDependencies[name]+needs.PeerDependencies[name] != ""
	})
}

// pins are the exact versions that a manifest asks for, by distribution.
type pins map[string][]string

func parsePins(content string) pins {
	p := pins{}
	for _, match := range pin().FindAllStringSubmatch(content, -1) {
		name := distributionName(match[1])
		p[name] = append(p[name], match[2])
	}
	return p
}

// exclude reports whether a distribution is pinned, and only at other versions.
func (p pins) exclude(name, installed string) bool {
	release, _, _ := strings.Cut(installed, "+")
	return len(p[name]) > 0 && !slices.ContainsFunc(p[name], func(version string) bool {
		if isWildcard := strings.HasSuffix(version, "."); isWildcard {
			return strings.HasPrefix(release+".", version)
		}
		return trailingZeros().ReplaceAllString(release, "") == trailingZeros().ReplaceAllString(version, "")
	})
}

// editedPins are those of a manifest that the user has otherwise than the commit.
type editedPins struct {
	input            string
	users, committed pins
}

// comparePythonManifests gives the words that only the user's have, each with its file, and
// the pins of those that differ.
func (i installation) comparePythonManifests() (added map[string]string, edited []editedPins) {
	added = map[string]string{}
	var wanted []string
	for _, input := range i.inputs {
		if !isPythonManifest(input) {
			continue
		}
		usersFile, committedFile := i.read(input)
		users := comment().ReplaceAllString(string(usersFile), "")
		committed := comment().ReplaceAllString(string(committedFile), "")
		wanted = append(wanted, pythonWord().FindAllString(committed, -1)...)
		if users == committed {
			continue
		}
		for _, word := range pythonWord().FindAllString(users, -1) {
			added[distributionName(word)] = input
		}
		edited = append(edited, editedPins{input: input, users: parsePins(users), committed: parsePins(committed)})
	}
	for _, word := range wanted {
		delete(added, distributionName(word))
	}
	return added, edited
}

// findDistributions looks in a Python environment for what only the user's manifests name, or
// the commit's pin at another version.
func (i installation) findDistributions(found uncommitted) {
	added, edited := i.comparePythonManifests()
	if len(edited) == 0 {
		return
	}
	distributions := i.glob("lib/*/site-packages/*.dist-info")
	for _, name := range indirectRequirements(distributions) {
		delete(added, name)
	}
	for _, distribution := range distributions {
		name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(distribution), ".dist-info"), "-")
		name = distributionName(name)
		input := added[name]
		for _, e := range edited {
			// If the user's pin excludes it too, it was installed from some other file.
			if e.committed.exclude(name, version) && !e.users.exclude(name, version) {
				input = e.input
			}
		}
		if input == "" {
			continue
		}
		for _, path := range ownPaths(distribution, distributions) {
			found[filepath.Join(filepath.Dir(distribution), path)] = input
		}
	}
}

// ownPaths gives a distribution's files, and the directories that it shares with no other,
// since Python imports even an empty one.
func ownPaths(distribution string, all []string) []string {
	shared := map[string]bool{"..": true}
	for _, other := range all {
		if other == distribution {
			continue
		}
		for _, path := range installedFiles(other) {
			top, _, _ := strings.Cut(path, "/")
			shared[top] = true
		}
	}
	paths := []string{filepath.Base(distribution)}
	for _, path := range installedFiles(distribution) {
		if top, _, _ := strings.Cut(path, "/"); !shared[top] {
			path = top
		}
		paths = append(paths, path)
	}
	return paths
}

// indirectRequirements names what the distributions need, apart from their extras. One that was
// installed from a directory has the user's manifest, and does not count.
func indirectRequirements(distributions []string) []string {
	names := []string{"pip", "setuptools"} // An environment is made with these.
	for _, distribution := range distributions {
		if strings.Contains(files.ReadLine(filepath.Join(distribution, "direct_url.json")), "dir_info") {
			continue
		}
		for _, match := range requirement().FindAllStringSubmatch(files.ReadLine(filepath.Join(distribution, "METADATA")), -1) {
			if !strings.Contains(match[2], "extra") {
				names = append(names, distributionName(match[1]))
			}
		}
	}
	return names
}

func distributionName(word string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(word))
}

// withoutUncommitted leaves out of a directory's names what a clone would not have.
func (m *mirror) withoutUncommitted(dir string, names []string) []string {
	if len(m.uncommitted) == 0 {
		return names
	}
	return slices.DeleteFunc(names, func(name string) bool {
		path := filepath.Join(dir, name)
		input, isUncommitted := m.uncommitted[path]
		isPartOfDistribution := isPythonManifest(input) && !strings.HasSuffix(name, ".dist-info")
		if isUncommitted && !isPartOfDistribution {
			m.note(path, fmt.Errorf("it comes from your %s, which is not the commit's; commit that file, or install in the command", input))
		}
		return isUncommitted
	})
}
