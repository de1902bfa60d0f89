package setup

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Remains lists what a removal leaves for the person to delete. It looks for refs in the
// repository of dir, and in those of the spawned units.
func Remains(ctx context.Context, h *hub.Hub, dir string) ([]string, error) {
	units, err := hub.ReadValue(ctx, h, unit.Spawned)
	if err != nil {
		return nil, err
	}
	remains := []string{
		"the hub at " + h.String(),
		"parley's own files in " + config.DataDir() + ", once no agent is running: agents depend on its machine-id",
	}
	checkouts := []string{dir}
	for _, u := range units {
		if !u.Worktree.IsZero() {
			remains = append(remains, "the worktree "+u.Worktree.Path)
		}
		checkout, _, _ := strings.Cut(u.Dir, "/"+git.WorktreesDir+"/")
		checkouts = append(checkouts, checkout)
	}
	return append(remains, ownRefs(ctx, checkouts)...), nil
}
