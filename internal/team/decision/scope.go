package decision

import (
	"path"
	"strings"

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

// Narrows reports whether s allows nothing but what wider does, or a sub-path of its target.
func (s Scope) Narrows(wider Scope) bool {
	withinTarget := s.Target == wider.Target || isBelow(s.Target, wider.Target)
	withinRevision := wider.Revision == "" || s.Revision == wider.Revision
	return s.Action == wider.Action && withinTarget && withinRevision
}

// isBelow reports whether target is a sub-path of parent, with no "." or ".." in the added part.
func isBelow(target, parent string) bool {
	rest, hasPrefix := strings.CutPrefix(target, strings.TrimSuffix(parent, "/")+"/")
	return hasPrefix && path.Clean("/"+rest) == "/"+strings.TrimSuffix(rest, "/")
}
