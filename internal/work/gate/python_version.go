package gate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

var (
	environmentVersion = text.Pattern(`(?m)^version(?:_info)? *= *(\d+\.\d+(?:\.\d+)?)`)
	setupCfgRequires   = text.Pattern(`(?m)^python_requires *[=:] *(.*)`)
	setupPyRequires    = text.Pattern(`(?m)^[^#\n]*\bpython_requires *= *["']([^"']*)`)
	// versionClause matches a clause in Python's syntax or Poetry's.
	versionClause = text.Pattern(`([<>=!~^]*) *(\d+(?:\.\d+)*)(\.[*xX])?[\w.]*`)
	alternatives  = text.Pattern(`\|\|?`)
)

// requiredPython gives the range of versions that the project in a directory allows, if it says.
func requiredPython(dir string) string {
	var project struct {
		Project struct {
			Requires string `toml:"requires-python"`
		}
		Tool struct {
			Poetry struct{ Dependencies map[string]any }
		}
	}
	_ = toml.Unmarshal([]byte(files.ReadLine(filepath.Join(dir, "pyproject.toml"))), &project) // What can be read of it is enough.
	poetry, _ := project.Tool.Poetry.Dependencies["python"].(string)
	required := cmp.Or(project.Project.Requires, poetry)
	for _, match := range [][]string{
		setupCfgRequires().FindStringSubmatch(files.ReadLine(filepath.Join(dir, "setup.cfg"))),
		setupPyRequires().FindStringSubmatch(files.ReadLine(filepath.Join(dir, "setup.py"))),
	} {
		if match != nil {
			required = cmp.Or(required, match[1])
		}
	}
	return required
}

// wrongPython says why the commit's project in dir cannot be installed in a version of Python, or gives nothing.
func wrongPython(dir, version string) string {
	required := requiredPython(dir)
	if version == "" || allowsPython(required, version) {
		return ""
	}
	return fmt.Sprintf("it has Python %s, and the commit requires %s; make a new environment, or make one in the command", version, required)
}

// wrongEnvironment is wrongPython for a virtual environment and its project.
func (c *Checkout) wrongEnvironment(p provision) string {
	match := environmentVersion().FindStringSubmatch(files.ReadLine(filepath.Join(p.from, venvMark)))
	if match == nil {
		return ""
	}
	return wrongPython(filepath.Join(c.Root(), p.projectDir(c.Root())), match[1])
}

// allowsPython takes a version with no third number for any release of it. A range that setup.py has yet to format allows all.
func allowsPython(required, version string) bool {
	const maxRelease = 99
	if strings.ContainsAny(required, "{%") {
		return true
	}
	installed := versionNumbers(version)
	if len(installed) > 2 {
		return rangeAllows(required, installed)
	}
	for release := range maxRelease {
		if rangeAllows(required, append(installed, release)) {
			return true
		}
	}
	return false
}

func rangeAllows(required string, version []int) bool {
	return slices.ContainsFunc(alternatives().Split(required, -1), func(alternative string) bool {
		return !slices.ContainsFunc(versionClause().FindAllStringSubmatch(alternative, -1), func(clause []string) bool {
			return !clauseAllows(clause, version)
		})
	})
}

// clauseAllows takes a match of versionClause. It allows any version under an operator that it does not know.
func clauseAllows(clause []string, version []int) bool {
	bound := versionNumbers(clause[2])
	padded := append(slices.Clone(bound), 0, 0)[:len(version)]
	order := slices.Compare(version, padded)
	shares := func(count int) bool {
		count = min(count, len(version))
		return slices.Equal(version[:count], padded[:count])
	}
	isWildcard := clause[3] != ""
	isEqual := order == 0 || isWildcard && shares(len(bound))
	switch clause[1] {
	case "", "==":
		return isEqual
	case "!=":
		return !isEqual
	case ">=":
		return order >= 0
	case ">":
		return order > 0
	case "<=":
		return order <= 0
	case "<":
		return order < 0
	case "~=":
		return order >= 0 && shares(len(bound)-1)
	case "~":
		return order >= 0 && shares(min(len(bound), 2))
	case "^":
		return order >= 0 && shares(1)
	}
	return true
}

// withoutWrongPythons has each program of an active environment that is left out fail with the
// reason. PATH would otherwise supply another, which is no more likely to suit. If a command makes
// the environment again, its programs come first.
func (c *Checkout) withoutWrongPythons(env proc.Env, provisions []provision) (proc.Env, error) {
	path := filepath.SplitList(env.Get("PATH"))
	for _, p := range provisions {
		reason := c.wrongEnvironment(p)
		position := slices.Index(path, filepath.Join(p.to, "bin"))
		if reason == "" || position < 0 {
			continue
		}
		dir := filepath.Join(c.store.file("python"), "refused-"+shortHash(p.from))
		for _, program := range files.Glob(p.from, "bin/*") {
			if err := writeRefusal(filepath.Join(dir, filepath.Base(program)), p.from, reason); err != nil {
				return nil, err
			}
		}
		path = slices.Insert(path, position+1, dir)
		env = env.With("PATH", strings.Join(path, ":"))
	}
	return env, nil
}

// writeRefusal writes a program that says why another was left out, and fails.
func writeRefusal(path, leftOut, reason string) error {
	message := fmt.Sprintf("parley left out %s (%s)", leftOut, reason)
	if err := writeFile(path, "#!/bin/sh\necho "+text.Shell(message)+" >&2\nexit 1\n"); err != nil {
		return err
	}
	return os.Chmod(path, 0o700)
}

func versionNumbers(version string) []int {
	var numbers []int
	for digits := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(digits) // Its callers' patterns allow only digits.
		numbers = append(numbers, n)
	}
	return numbers
}
