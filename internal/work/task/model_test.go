package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

// model keeps no Waiting: it works that out each time from the dependencies.
type model struct {
	ids    []string
	after  map[string][]string
	states map[string]State
}

func (m *model) add(id string, after []string) {
	m.ids = append(m.ids, id)
	m.after[id] = after
	m.states[id] = Ready
}

func (m *model) waits(id string) bool {
	return slices.ContainsFunc(m.after[id], func(needed string) bool {
		if m.states[needed] == Dropped {
			return m.waits(needed)
		}
		return m.states[needed] != Landed
	})
}

func (m *model) state(id string) State {
	if m.states[id] == Ready && m.waits(id) {
		return Waiting
	}
	return m.states[id]
}

// earlier picks some of the tasks so far, by the bits of a number.
func (m *model) earlier(bits int) (ids []string) {
	for i, id := range m.ids {
		if bits>>i&1 == 1 {
			ids = append(ids, id)
		}
	}
	return ids
}

// stepFrom picks a step that a task can take, and gives the state that follows.
func stepFrom(state State, choice int) (Step, State) {
	switch {
	case state.IsFinished():
		return "", state
	case state == Waiting || choice%4 == 0:
		return StepDropped, Dropped
	case state == Ready:
		return StepClaimed, Working
	case state == Stuck:
		return StepRetried, Ready
	case choice%4 == 1:
		return StepStuck, Stuck
	}
	return StepLanded, Landed
}

func TestStatesFollowTheModel(t *testing.T) {
	const (
		runs     = 12
		imported = 6
		moves    = 24
	)
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		for seed := range runs {
			p := newProject(t, h)
			m := &model{after: map[string][]string{}, states: map[string]State{}}
			draws := rapid.SliceOfN(rapid.IntRange(0, 1<<16), imported+moves, imported+moves).Example(seed)
			var file strings.Builder
			for i, draw := range draws[:imported] {
				id := fmt.Sprint("p", i)
				m.add(id, m.earlier(draw))
				fmt.Fprintf(&file, "## %s: Work\nafter: %s\n", id, cmp.Or(strings.Join(m.after[id], ", "), "none"))
			}
			_, err := p.importFile(t, "plan", file.String(), "")
			rig.Must(t, err)
			for i, draw := range draws[imported:] {
				if i%6 == 5 {
					_, err = p.importFile(t, "plan", file.String(), "")
				} else {
					err = h.WriteNoSync(t.Context(), func(tx *hub.Tx) error { return m.move(tx, p, i, draw) })
				}
				rig.Must(t, err)
				tasks := p.list(t)
				if len(tasks) != len(m.ids) {
					t.Fatalf("seed %d, move %d: there are %d tasks, want %d", seed, i, len(tasks), len(m.ids))
				}
				for _, stored := range tasks {
					if want := m.state(stored.ID); stored.State != want {
						t.Fatalf("seed %d, move %d: %s is %s, want %s, in %+v", seed, i, stored.ID, stored.State, want, m)
					}
				}
			}
			if problems := problemsAfter(t, h); len(problems) > 0 {
				t.Fatalf("seed %d: %q", seed, problems)
			}
		}
	})
}

// move adds a task or takes a step with one, in both the hub and the model.
func (m *model) move(tx *hub.Tx, p project, number, draw int) error {
	if number%6 == 2 {
		id := fmt.Sprint("n", number)
		m.add(id, m.earlier(draw))
		_, err := Add(tx, p.repository, id, Spec{Title: "Work", After: m.after[id]})
		return err
	}
	id := m.ids[(draw+number)%len(m.ids)]
	step, state := stepFrom(m.state(id), draw/len(m.ids)+number)
	m.states[id] = state
	t, err := Find(tx, p.repository, id)
	if err != nil {
		return err
	}
	return p.take(tx, t, step)
}
