package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/harness"
)

func TestEveryCommandsHelpIsPreapproved(t *testing.T) {
	for _, cmd := range commandsBelow(Root()) {
		if cmd.Name() == "hook" || cmd.Hidden {
			continue
		}
		line := cmd.CommandPath() + " --help "
		begins := func(prefix string) bool { return strings.HasPrefix(line, "parley "+prefix+" ") }
		if !slices.ContainsFunc(harness.AllowedPrefixes(), begins) {
			t.Errorf("%s would need permission: add it to helpOnly in package harness", line)
		}
	}
}
