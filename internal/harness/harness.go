// Package harness knows the agent CLIs: how to tell that one is running, read
// its hooks and its screen, start it and set it up. A harness returns plans and
// reads what it is given; other packages carry the plans out.
//
// Each harness is one file. Start with claude.go.
package harness

import (
	"strings"

	"github.com/parley/parley/internal/fault"
)

// Harness describes one agent CLI.
type Harness struct {
	Name  string // the short name: "claude"
	Title string // as its maker writes it: "Claude Code"
	Hooks Hooks
}

// Builtin lists the harnesses that need no configuration.
func Builtin() []Harness {
	return []Harness{claude()}
}

// Find returns the harness with either spelling of this name.
func Find(name string) (Harness, error) {
	var known []string
	for _, h := range Builtin() {
		if h.Name == ShortName(name) {
			return h, nil
		}
		known = append(known, h.Name)
	}
	return Harness{}, fault.New(fault.Usage, "unknown harness %q", name).
		WithHint("use one of: %s", strings.Join(known, ", "))
}
