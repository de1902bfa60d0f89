package harness

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
)

// everyFile is the pattern for a rule whose files parley cannot work out.
const everyFile = "*"

// Reading is a session's request to read a file.
type Reading struct {
	// Paths are the file's absolute paths: as it was named, and with its links resolved.
	Paths []string
	// Dir is where the session works.
	Dir string
	// args are the harness's own arguments.
	args []string
}

// MayDeny reports whether the host's own rules may keep its model from reading a file. It errs
// towards yes, so that a command which init has pre-approved is no way round those rules.
func (h Host) MayDeny(r Reading) bool {
	for _, builtin := range Builtin() {
		if builtin.Name != h.Name || builtin.ReadDenials == nil {
			continue
		}
		process, _ := proc.Find(h.Process().PID()) // A sandbox that hides it enforces the rules itself.
		r.args = process.Args()
		patterns, err := builtin.ReadDenials(r)
		return err != nil || slices.ContainsFunc(patterns, r.mayMatch)
	}
	return false
}

// mayMatch reports whether each part of a pattern matches some part of the file's path. That
// holds for every real match, whichever directory the harness takes the pattern to start from.
func (r Reading) mayMatch(pattern string) bool {
	if strings.ContainsAny(pattern, `{($\`) { // The harness may expand it.
		return true
	}
	var names []string
	for _, file := range r.Paths {
		names = append(names, strings.Split(strings.ToLower(file), "/")...)
	}
	pattern = strings.ReplaceAll(strings.ToLower(pattern), "[!", "[^")
	for part := range strings.SplitSeq(pattern, "/") {
		isAnchor := slices.Contains([]string{"", ".", "..", "~"}, part)
		matches := func(name string) bool {
			isMatch, err := path.Match(part, name)
			return isMatch || err != nil
		}
		if !isAnchor && !slices.ContainsFunc(names, matches) {
			return false
		}
	}
	return true
}

// dirs lists the directories whose settings may apply: those above the file, and above the session.
func (r Reading) dirs() []string {
	var dirs []string
	for _, start := range append([]string{filepath.Join(r.Dir, "file")}, r.Paths...) {
		for dir := filepath.Dir(start); !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// readPatterns gives the patterns of the rules that concern reading, such as Read(./.env).
func readPatterns(rules []string) []string {
	var patterns []string
	for _, rule := range rules {
		tool, pattern, hasPattern := strings.Cut(strings.TrimSpace(rule), "(")
		if !slices.Contains([]string{"read", "view", "*"}, strings.ToLower(tool)) {
			continue
		}
		if !hasPattern {
			pattern = everyFile
		}
		patterns = append(patterns, strings.TrimSuffix(pattern, ")"))
	}
	return patterns
}

// permissionRules are the rules that stop a tool, in the settings of Claude Code or Copilot CLI.
type permissionRules struct{ Deny, Ask []string }

func (p permissionRules) all() []string { return slices.Concat(p.Deny, p.Ask) }
