package e2e

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// The master side of a pseudo-terminal passes for a terminal on Linux alone.
func TestPersonRunsACommandAtARealTerminal(t *testing.T) {
	const word = "it's \"$HOME\"\n*"
	r := rig.NewBox(t).Exits(3, rig.Stderr(word), "person", "sh", "-c", `tty; printf %s "$0" >&2; exit 3`, word)
	isTerminal := strings.HasPrefix(r.Stdout, "/dev/pts/") || strings.HasPrefix(r.Stdout, "/dev/ttys")
	if !isTerminal || strings.Contains(r.Stdout, "ptmx") || r.Stderr != word {
		t.Fatal(r)
	}
}
