//go:build agents

// Package agents tests parley against the real agent CLIs and a scripted model.
package agents

import (
	"os"
	"strconv"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(m.Run, rig.InstallAgents, rig.Older.Install, rig.RecentTmux.Install, rig.RecentGit.Install, rig.RecentNtfy.Install))
}

func isFullRun() bool { return os.Getenv("PARLEY_REPEATS") == "full" }

// repeats is the number of tries that the docs report if PARLEY_REPEATS is "full",
// and else a few.
func repeats(full int) int {
	if isFullRun() {
		return full
	}
	return 3
}

// eachAgent runs a test with each real CLI, in a repository that it trusts. The recent
// tmux passes on all that a terminal says of itself.
func eachAgent(t *testing.T, test func(t *testing.T, name string, b *rig.Box, m *rig.Model)) {
	for _, name := range rig.Agents {
		t.Run(name, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().Using(rig.RecentTmux).WithAgents(name)
			test(t, name, b, m)
		})
	}
}

func numbered(word string, i int) string { return word + "-" + strconv.Itoa(i) + "-end" }

// typeInto submits a prompt as a person would.
func typeInto(b *rig.Box, pane, prompt string) {
	b.T.Helper()
	b.Run("tmux", "set-buffer", "--", prompt, ";", "paste-buffer", "-p", "-t", pane)
	b.Sees(pane, prompt[:min(len(prompt), 40)])
	b.Run("sh", "-c", "sleep 0.3; tmux send-keys -t $0 Enter", pane)
}
