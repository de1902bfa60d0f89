package unit

import (
	"os"
	"slices"
	"strings"

	"github.com/parley/parley/internal/harness"
)

// Anonymous is this process's environment without the marks of the agent or
// unit that it runs in.
func Anonymous() []string {
	drop := append(harness.Markers(), EnvUnit, EnvTerminal)
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(drop, name)
	})
}

// Identity is what to add to Anonymous for a program that is to be u.
func (u Unit) Identity() []string {
	return []string{EnvUnit + "=" + u.ID.String(), EnvTerminal + "=" + u.ID.String()}
}
