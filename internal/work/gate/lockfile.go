package gate

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/text"
)

// composerRecord lists what Composer has installed in its vendor directory.
const composerRecord = "composer/installed.json"

// pins are the exact versions that a file asks for, by package.
type pins map[string][]string

// add records a package whose version is not a number, such as one from git, as having none.
func (p pins) add(name, version string) {
	version = strings.TrimPrefix(version, "v")
	if version != "" && '0' <= version[0] && version[0] <= '9' {
		p[name] = append(p[name], version)
	} else {
		p[name] = append(p[name], anyVersion)
	}
}

const anyVersion = "*"

var trailingZeros = text.Pattern(`(\.0)+$`)

// exclude reports whether a package is pinned, and only at other versions.
func (p pins) exclude(name, installed string) bool {
	release := releaseOf(installed)
	return len(p[name]) > 0 && !slices.ContainsFunc(p[name], func(version string) bool {
		if isWildcard := strings.HasSuffix(version, "."); isWildcard {
			return strings.HasPrefix(release+".", version)
		}
		isSame := trailingZeros().ReplaceAllString(release, "") == trailingZeros().ReplaceAllString(releaseOf(version), "")
		return isSame || version == anyVersion
	})
}

func releaseOf(version string) string {
	release, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), "+")
	return release
}

// lockFormat is a kind of file that pins versions.
type lockFormat struct {
	// describes is what marks the directory that it is installed into.
	describes string
	parse     func(content string) pins
	// isPartial is set if the file need not name all that is installed.
	isPartial bool
}

// lockFormatOf gives the zero lockFormat for any other file.
func lockFormatOf(path string) lockFormat {
	switch filepath.Base(path) {
	case "package-lock.json", "npm-shrinkwrap.json":
		return lockFormat{describes: nodeModules, parse: parseNpmLock}
	case "yarn.lock":
		return lockFormat{describes: nodeModules, parse: parseYarnLock}
	case "pnpm-lock.yaml":
		return lockFormat{describes: nodeModules, parse: func(content string) pins { return pinsMatching(pnpmEntry(), content) }}
	case "bun.lock":
		return lockFormat{describes: nodeModules, parse: func(content string) pins { return pinsMatching(bunEntry(), content) }}
	case "uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock":
		return lockFormat{describes: venvMark, parse: parsePythonLock}
	case "composer.lock":
		return lockFormat{describes: composerRecord, parse: parseComposerLock}
	}
	if isPythonManifest(path) {
		return lockFormat{describes: venvMark, parse: parsePins, isPartial: true}
	}
	return lockFormat{}
}

var (
	pnpmEntry   = text.Pattern(`(?m)^  '?/?((?:@[^/\s]+/)?[^@/\s']+)[@/]([^\s(_':]+)`)
	bunEntry    = text.Pattern(`(?m)^ +"(?:[^"]*?/)??((?:@[^/"]+/)?[^/"]+)": \["@?[^@"]+@([^"]+)"`)
	yarnEntry   = text.Pattern(`(?m)^(?:\? )?(\S.*)\n?:\r?\n(?: +name .*\n)? +version:? "?([^"\s]+)`)
	yarnName    = text.Pattern(`(?:^|, )"?(@?[^@"]+)@`)
	tomlEntry   = text.Pattern(`(?m)^name = "([^"]+)"\s+version = "([^"]+)"`)
	pipenvEntry = text.Pattern(`"([\w.-]+)": \{[^{}]*"version": "==([^"]+)"`)
)

// pinsMatching takes a name and a version from each match.
func pinsMatching(entry *regexp.Regexp, content string) pins {
	p := pins{}
	for _, match := range entry.FindAllStringSubmatch(content, -1) {
		p.add(match[1], match[2])
	}
	return p
}

func parsePythonLock(content string) pins {
	p := pins{}
	for _, entry := range []*regexp.Regexp{tomlEntry(), pipenvEntry()} {
		for name, versions := range pinsMatching(entry, content) {
			p[distributionName(name)] = versions
		}
	}
	return p
}

func parseYarnLock(content string) pins {
	p := pins{}
	for _, entry := range yarnEntry().FindAllStringSubmatch(content, -1) {
		for _, name := range yarnName().FindAllStringSubmatch(entry[1], -1) {
			p.add(name[1], entry[2])
		}
	}
	return p
}

// npmLock has Packages, by path, or in its first format a tree of Dependencies.
type npmLock struct {
	Packages     map[string]npmPackage
	Dependencies map[string]npmDependency
}

type npmPackage struct {
	Version          string
	Integrity        string
	HasInstallScript bool
}

type npmDependency struct {
	Version      string
	Dependencies map[string]npmDependency
}

func parseNpmLock(content string) pins {
	var lock npmLock
	_ = json.Unmarshal([]byte(content), &lock) // What can be read of it is enough.
	p := pins{}
	for path, entry := range lock.Packages {
		if i := strings.LastIndex(path, nodeModules+"/"); i >= 0 {
			p.add(path[i+len(nodeModules)+1:], entry.Version)
		}
	}
	if lock.Packages == nil {
		p.addTree(lock.Dependencies)
	}
	return p
}

func (p pins) addTree(dependencies map[string]npmDependency) {
	for name, dependency := range dependencies {
		p.add(name, dependency.Version)
		p.addTree(dependency.Dependencies)
	}
}

// parseComposerLock reads a composerRecord too.
func parseComposerLock(content string) pins {
	var lock struct {
		Packages    []struct{ Name, Version string }
		DevPackages []struct{ Name, Version string } `json:"packages-dev"`
	}
	_ = json.Unmarshal([]byte(content), &lock) // What can be read of it is enough.
	p := pins{}
	for _, entry := range slices.Concat(lock.Packages, lock.DevPackages) {
		p.add(entry.Name, entry.Version)
	}
	return p
}

func (i installation) findComposerPackages(found unsuited) {
	locks := i.readLocks(composerRecord)
	for name, versions := range parseComposerLock(files.ReadLine(filepath.Join(i.from, composerRecord))) {
		if input := locks.refusing(name, versions[0]); input != "" {
			found[filepath.Join(i.from, name)] = notAsAskedBy(input)
		}
	}
}

// lock is one of the commit's files that pin versions.
type lock struct {
	lockFormat
	input     string
	committed pins
	// others are the user's and HEAD's, where they differ from the commit's.
	others []pins
}

type locks []lock

// readLocks gives those of the installation's project.
func (i installation) readLocks(describes string) locks {
	dir := i.projectDir(i.root)
	var found locks
	for _, input := range i.paths {
		format := lockFormatOf(input)
		isBeside := filepath.Dir(input) == dir || filepath.Dir(input) == filepath.Join(dir, "requirements")
		if format.describes != describes || !isBeside {
			continue
		}
		users, committed := i.read(input)
		l := lock{lockFormat: format, input: input, committed: format.parse(string(committed))}
		for _, other := range [][]byte{users, i.atHead[input]} {
			if other != nil && !bytes.Equal(other, committed) {
				l.others = append(l.others, format.parse(string(other)))
			}
		}
		if len(committed) > 0 && (!format.isPartial || len(l.others) > 0) {
			found = append(found, l)
		}
	}
	return found
}

// refusing gives the file by which a clone would not have a package at this version, if there is one.
// A file that has just changed its entry decides alone. Otherwise any lockfile may be the one in use.
func (all locks) refusing(name, version string) string {
	refusing := ""
	isAllowed := false
	for _, l := range all {
		hasChanged := slices.ContainsFunc(l.others, func(other pins) bool { return !sameVersions(other[name], l.committed[name]) })
		isLocked := len(l.committed[name]) > 0
		isExcluded := version != "" && l.committed.exclude(name, version)
		switch {
		case hasChanged && (isExcluded || !isLocked && !l.isPartial):
			return l.input
		case l.isPartial:
		case isExcluded:
			refusing = l.input
		case isLocked:
			isAllowed = true
		}
	}
	if isAllowed {
		return ""
	}
	return refusing
}

func sameVersions(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
