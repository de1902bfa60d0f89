package task

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

func TestPruningKeepsAChainOfDroppedTasks(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		p := newProject(t, h)
		for _, file := range [][2]string{
			{"first", "## a: Work\n"},
			{"second", "## b: Work\nafter: a\n"},
			{"third", "## c: Work\nafter: b\n## d: Work\nafter: c\n"},
		} {
			_, err := p.importFile(t, file[0], file[1], "")
			rig.Must(t, err)
		}
		takeAndPrune := func(id string, step Step, want int64) {
			t.Helper()
			rig.Must(t, h.WriteNoSync(t.Context(), func(tx *hub.Tx) error {
				found, err := Find(tx, p.repository, id)
				if err != nil {
					return err
				}
				return p.take(tx, found, step)
			}))
			pruned, err := Prune(t.Context(), h, -time.Hour)
			rig.Must(t, err)
			if problems := problemsAfter(t, h); pruned != want || len(problems) > 0 {
				t.Fatalf("with %s %s, it pruned %d tasks, want %d; problems: %q", id, step, pruned, want, problems)
			}
		}
		takeAndPrune("c", StepDropped, 0)
		takeAndPrune("b", StepDropped, 0)
		takeAndPrune("a", StepLanded, 0)
		takeAndPrune("d", StepClaimed, 0)
		takeAndPrune("d", StepLanded, 4)
	})
}
