package decision

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// maxScopePart is the most characters of an action, a target or a revision.
const maxScopePart = 500

// Scope is what a decision allows.
type Scope struct {
	Action   string `json:"action"`
	Target   string `json:"target"`
	Revision string `json:"revision,omitempty"` // empty for any
}

func (s Scope) String() string {
	line := s.Action + " " + s.Target
	if s.Revision != "" {
		line += " at " + s.Revision
	}
	return text.Clean(line)
}

// Check refuses a scope that no decision can allow.
func (s Scope) Check() error {
	if strings.TrimSpace(s.Action) == "" || strings.TrimSpace(s.Target) == "" {
		return fault.New(fault.Usage, "a decision is about one action and one target").WithHint("give --action and --target")
	}
	if err := text.Check("the action", s.Action, maxScopePart); err != nil {
		return err
	}
	if err := text.Check("the target", s.Target, maxScopePart); err != nil {
		return err
	}
	return text.Check("the revision", s.Revision, maxScopePart)
}

// Narrows reports whether s allows nothing but what wider does. A target matches exactly,
// unless the wider one ends in a slash.
func (s Scope) Narrows(wider Scope) bool {
	withinTarget := s.Target == wider.Target || isBelow(s.Target, wider.Target)
	withinRevision := wider.Revision == "" || s.Revision == wider.Revision
	return s.Action == wider.Action && withinTarget && withinRevision
}

// isBelow reports whether target is a plain path below a directory: one that has no "." or
// "..", and that no shell would split or expand.
func isBelow(target, dir string) bool {
	rest, hasPrefix := strings.CutPrefix(target, dir)
	if !hasPrefix || !strings.HasSuffix(dir, "/") {
		return false
	}
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+@", r)
	}
	isClean := rest != "/" && path.Clean("/"+rest) == "/"+strings.TrimSuffix(rest, "/")
	return isClean && !strings.ContainsFunc(rest, isSpecial)
}

// linkBelow gives the first symbolic link on the way from a wider target down to s's, as seen
// from a directory, or nothing. A link may lead anywhere.
func (s Scope) linkBelow(wider Scope, dir string) string {
	if filepath.IsAbs(s.Target) {
		dir = ""
	}
	way := wider.Target
	for name := range strings.FieldsFuncSeq(strings.TrimPrefix(s.Target, wider.Target), func(r rune) bool { return r == '/' }) {
		way = filepath.Join(way, name)
		if _, err := os.Readlink(filepath.Join(dir, way)); err == nil {
			return way
		}
	}
	return ""
}
