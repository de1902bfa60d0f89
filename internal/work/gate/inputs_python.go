package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/deps"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/text"
)

// venvMark is the file at the top of a virtual environment.
const venvMark = "pyvenv.cfg"

// pythonManifests match the names of the files that say what a Python environment has.
var pythonManifests = []string{"pyproject.toml", "*requirements*.txt", "setup.py", "setup.cfg", "Pipfile"}

var (
	comment     = text.Pattern(`(?m)(^|\s)#.*`)
	pythonWord  = text.Pattern(`[\w.-]+`)
	pin         = text.Pattern(`([\w.-]+) *== *(\d[\w.]*)`)
	requirement = text.Pattern(`(?m)^Requires-Dist: *([\w.-]+)(.*)`)
)

func isPythonManifest(path string) bool {
	if filepath.Base(filepath.Dir(path)) == "requirements" && filepath.Ext(path) == ".txt" {
		return true
	}
	return slices.ContainsFunc(pythonManifests, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, filepath.Base(path)) // The pattern is well-formed.
		return matches
	})
}

// parsePins reads the == of a Python manifest.
func parsePins(content string) pins {
	p := pins{}
	for _, match := range pin().FindAllStringSubmatch(content, -1) {
		name := distributionName(match[1])
		p[name] = append(p[name], match[2])
	}
	return p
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
	for _, input := range i.paths {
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
// the commit pins or locks at another version.
func (i installation) findDistributions(found unsuited) {
	added, edited := i.comparePythonManifests()
	locks := i.readLocks(venvMark)
	if len(edited) == 0 && len(locks) == 0 {
		return
	}
	distributions := files.Glob(i.from, deps.Distributions)
	if len(added) > 0 {
		for _, name := range indirectRequirements(distributions) {
			delete(added, name)
		}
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
		var reason string
		if input != "" {
			reason = fromOtherFile(input)
		} else if lock := locks.refusing(name, version); lock != "" && !isFromDirectory(distribution) {
			reason = notAsAskedBy(lock)
		} else {
			continue
		}
		found.addDistribution(distribution, distributions, reason)
	}
}

// addDistribution leaves out one of an environment's distributions, with its files.
func (u unsuited) addDistribution(distribution string, all []string, reason string) {
	u.add(distribution, reason)
	for _, path := range ownPaths(distribution, all) {
		u.add(filepath.Join(filepath.Dir(distribution), path), "")
	}
}

func isFromDirectory(distribution string) bool {
	return strings.Contains(files.ReadLine(filepath.Join(distribution, "direct_url.json")), "dir_info")
}

// ownPaths gives a distribution's files, and the directories that it shares with no other,
// since Python imports even an empty one.
func ownPaths(distribution string, all []string) []string {
	shared := map[string]bool{"..": true}
	for _, other := range all {
		if other == distribution {
			continue
		}
		for path := range deps.Recorded(other) {
			top, _, _ := strings.Cut(path, "/")
			shared[top] = true
		}
	}
	var paths []string
	for path := range deps.Recorded(distribution) {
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
		if isFromDirectory(distribution) {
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
