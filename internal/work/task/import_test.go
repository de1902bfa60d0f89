package task

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/plan"
)

// project is a new repository in a hub, with a unit to hold its tasks.
type project struct {
	hub        *hub.Hub
	root       string
	repository git.Identity
	holder     unit.Unit
}

func newProject(t *testing.T, h *hub.Hub) project {
	p := project{hub: h, root: t.TempDir(), holder: unit.Unit{Kind: unit.Script}}
	rig.Must(t, os.Mkdir(filepath.Join(p.root, ".git"), 0o700))
	rig.Must(t, os.WriteFile(filepath.Join(p.root, ".git", "HEAD"), nil, 0o600))
	p.repository = git.Identify(p.root)
	rig.Must(t, h.WriteNoSync(t.Context(), func(tx *hub.Tx) error {
		id, err := tx.NextID("unit")
		if err != nil {
			return err
		}
		return lifecycle.Enrol(tx, &p.holder, fmt.Sprint("w", id), unit.Registered)
	}))
	return p
}

func (p project) importFile(t *testing.T, name, content, tag string) (imported Imported, err error) {
	path := filepath.Join(p.root, name)
	rig.Must(t, os.WriteFile(path, []byte(content), 0o600))
	read, err := plan.Read(path, plan.Options{Tag: tag})
	rig.Must(t, err)
	err = p.hub.WriteNoSync(t.Context(), func(tx *hub.Tx) (err error) {
		imported, err = Import{Repository: p.repository, Path: name, Root: p.root, Plan: read}.Store(tx)
		return err
	})
	return imported, err
}

// take does one thing to a task.
func (p project) take(tx *hub.Tx, t Task, step Step) (err error) {
	switch step {
	case StepClaimed:
		err = t.Claim(tx, Claim{Holder: p.holder})
	case StepLanded:
		_, err = t.Land(tx, "main", "sha")
	case StepDropped:
		_, err = t.Drop(tx, "")
	case StepStuck:
		err = t.GiveUp(tx, "", "")
	case StepRetried:
		err = t.Retry(tx, "me", RetryOptions{})
	}
	return err
}

func (p project) list(t *testing.T) (tasks []Task) {
	rig.Must(t, p.hub.Read(t.Context(), func(tx *hub.Tx) (err error) {
		tasks, err = List(tx, p.repository, Filter{All: true})
		return err
	}))
	return tasks
}

func TestImportingAgain(t *testing.T) {
	const (
		chain     = "# P\n## a: A\n## b: B\n## c: C\n"
		checklist = "# P\n## A\n- [ ] one\n## B\n- [ ] two\n"
		ticked    = "# P\n## A\n- [x] one\n## B\n- [ ] two\n"
		master    = `{"master":{"tasks":[{"id":1,"title":"A"},{"id":2,"title":"B"}]}}`
	)
	claim := []Step{StepClaimed}
	land := []Step{StepClaimed, StepLanded}
	for name, test := range map[string]struct {
		first string
		// steps are taken with the first task.
		steps []Step
		// The second file has the first's name, unless it is moved or copied to another.
		second, movedTo, copiedTo, tag string
		// want is each task's title and state, and said is part of the notes or of the error.
		want, said string
	}{
		"reordered":       {first: chain, second: "# P\n## c: C\n## a: A\n## b: B\n", want: "A:waiting B:waiting C:ready"},
		"a task removed":  {first: chain, second: "# P\n## a: A\n## c: C\n", want: "A:ready B:dropped C:waiting", said: "b is dropped"},
		"dropped by hand": {first: chain, steps: []Step{StepDropped}, second: chain, want: "A:dropped B:ready C:waiting", said: "a was dropped"},
		"an id changed": {
			first: chain, second: "# P\n## z: A\n## b: B\nafter: a\n", want: "A:ready B:waiting C:waiting", said: "no such task",
		},
		"a started check": {
			first: "## a: A\ncheck: false\n", steps: claim, second: "## a: A\ncheck: true\n", want: "A:working", said: "not taken",
		},
		"a started order":  {first: "## a: A\n", steps: claim, second: "## z: Z\n## a: A\n", want: "A:working Z:ready", said: "not taken"},
		"ticked":           {first: checklist, second: ticked, want: "A:dropped B:ready"},
		"ticked too early": {first: checklist, steps: claim, second: ticked, want: "A:working B:waiting", said: "is kept"},
		"the default tag":  {first: master, second: strings.Replace(master, `"B"`, `"C"`, 1), tag: "master", want: "A:ready C:ready"},
		"moved and edited": {
			first: chain, steps: claim, movedTo: "new", second: "# P\n## a: A\n## b: D\n", want: "A:working D:waiting C:dropped",
		},
		"a list moved": {
			first: checklist, steps: land, movedTo: "new", second: checklist, want: "A:landed B:ready", said: "same plan",
		},
		"a list copied": {first: checklist, copiedTo: "new", second: checklist, want: "A:ready B:waiting", said: "same plan"},
		"a plan copied": {first: "## a: A\n", copiedTo: "new", second: "## a: A\n", want: "A:ready", said: "same plan"},
		"a finished list moved": {
			first: "- [ ] A\n", steps: land, movedTo: "new", second: "- [ ] A\n", want: "A:landed", said: "same plan",
		},
		"another list, with the same items": {first: "- [ ] A\n", copiedTo: "new", second: "- [ ] A\n", want: "A:ready A:ready"},
		"a begun list moved and edited": {
			first: checklist, steps: land, movedTo: "new", second: checklist + "more", want: "A:landed B:ready", said: "would be added again",
		},
		"a dropped list moved": {
			first: "- [ ] A\n", steps: []Step{StepDropped}, movedTo: "new", second: "- [ ] A\n", want: "A:dropped A:ready",
		},
		"untitled, moved and edited": {first: "## a: A\n", movedTo: "new", second: "## a: A\n## b: B\n", want: "A:ready B:waiting"},
		"copied, with another check": {
			first: "## A\ncheck: x\n", steps: claim, movedTo: "new", second: "## A\ncheck: y\n", want: "A:working", said: "same plan",
		},
		"ticked beyond a started task": {
			first: checklist + "## C\n- [ ] three\n", steps: claim, second: "# P\n## A\n- [x] one\n## B\n- [x] two\n## C\n- [ ] three\n",
			want: "A:working B:dropped C:waiting",
		},
		"inserted before a dropped task": {
			first: chain, steps: []Step{StepDropped}, second: "# P\n## z: Z\n## a: A\n## b: B\n", want: "A:dropped B:waiting C:dropped Z:ready",
		},
		"another plan's task": {
			first: "# P\n## docs: Docs\n", steps: land, copiedTo: "new", second: "# Q\n## docs: Docs\n", want: "Docs:landed", said: "another plan",
		},
		"written over a finished plan": {
			first: "# P\n## docs: Docs\n", steps: land, second: "# Q\n## x: X\n## docs: Docs\n", want: "Docs:landed", said: "another plan",
		},
		"a finished plan extended": {first: "# P\n## a: A\n", steps: land, second: chain, want: "A:landed B:ready C:waiting"},
	} {
		t.Run(name, func(t *testing.T) {
			hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
				p := newProject(t, h)
				_, err := p.importFile(t, "plan", test.first, "")
				rig.Must(t, err)
				for _, step := range test.steps {
					first := p.list(t)[0]
					rig.Must(t, h.WriteNoSync(t.Context(), func(tx *hub.Tx) error { return p.take(tx, first, step) }))
				}
				if test.movedTo != "" {
					rig.Must(t, os.Remove(filepath.Join(p.root, "plan")))
				}
				imported, err := p.importFile(t, cmp.Or(test.movedTo, test.copiedTo, "plan"), test.second, test.tag)
				said := fmt.Sprint(imported.Notes, err)
				var got []string
				for _, stored := range p.list(t) {
					got = append(got, stored.Title+":"+string(stored.State))
				}
				if strings.Join(got, " ") != test.want || !strings.Contains(said, test.said) || (err != nil && test.said == "") {
					t.Errorf("got %v and %s, want %s and %q", got, said, test.want, test.said)
				}
			})
		})
	}
}

func TestWorkTickedInAnotherPlanIsMet(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		p := newProject(t, h)
		first, err := p.importFile(t, "list", "- [ ] A\n", "")
		rig.Must(t, err)
		later := "## b: B\nafter: " + first.Tasks[0].ID
		_, err = p.importFile(t, "later", later, "")
		rig.Must(t, err)
		_, err = p.importFile(t, "list", "- [x] A\n", "")
		rig.Must(t, err)
		again, err := p.importFile(t, "later", later, "")
		rig.Must(t, err)
		if again.Added+again.Updated != 0 || again.Tasks[0].State != Ready {
			t.Errorf("got %+v", again)
		}
	})
}
