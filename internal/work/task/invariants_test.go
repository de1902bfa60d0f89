package task

import (
	"errors"
	"slices"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/archive"
)

// problemsAfter checks the hub as some statements would leave it, and undoes them.
func problemsAfter(t *testing.T, h *hub.Hub, damage ...string) []string {
	t.Helper()
	undo := errors.New("undo")
	var health archive.Health
	err := h.WriteNoSync(t.Context(), func(tx *hub.Tx) (err error) {
		for _, statement := range damage {
			if err := tx.Exec(statement); err != nil {
				return err
			}
		}
		health, err = archive.Check(tx, Invariants()...)
		if err != nil {
			return err
		}
		return undo
	})
	if !errors.Is(err, undo) {
		t.Fatal(err)
	}
	return health.Problems
}

func TestACheckFindsDamagedTasks(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		_, err := newProject(t, h).importFile(t, "plan", "## a: Work\n## b: More\nafter: a\n", "")
		rig.Must(t, err)
		for damage, want := range map[string]string{
			`DELETE FROM plan`: "tasks of no plan: 2",
			`UPDATE task SET unit = 999 WHERE name = 'a'`:       "tasks held by no unit: 1",
			`DELETE FROM task WHERE name = 'b'`:                 "dependencies of no task: 1",
			`INSERT INTO task_history VALUES (999, 1, '{}')`:    "history of no task: 1",
			`UPDATE task SET state = 'landed' WHERE name = 'a'`: "tasks that wait for nothing: 1",
		} {
			if got := problemsAfter(t, h, damage); !slices.Equal(got, []string{want}) {
				t.Errorf("%s: got %q, want %q", damage, got, want)
			}
		}
	})
}
