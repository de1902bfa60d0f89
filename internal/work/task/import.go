package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/plan"
)

// maxCycle is how many characters of a cycle an error shows.
const maxCycle = 400

// Import is a plan that has been read, and is to be stored.
type Import struct {
	Repository git.Identity
	// Path is the same each time that the file is imported. With Tag, it names the plan.
	Path string
	Tag  string
	Plan plan.Plan
}

// Imported is what an import has done.
type Imported struct {
	// Tasks are those of the file, as they now stand.
	Tasks   []Task
	Added   int
	Updated int
	// Notes say what the person may not expect.
	Notes []string

	// given are the tasks whose checks are those in the file.
	given []Task
}

// TrustChecks records that the file's checks were given on this machine. It is not called for a dry run.
func (i Imported) TrustChecks() error {
	for _, t := range i.given {
		if err := t.trustChecks(); err != nil {
			return err
		}
	}
	return nil
}

// importer is one run of Import.Store.
type importer struct {
	Import
	tx     *hub.Tx
	planID int64
	// tasks holds all of the repository's, by id, as they are to be.
	tasks map[string]*Task
	// changed are those that are new or updated, in the file's order.
	changed []*Task
	lastOld Key
	result  Imported
}

// Store adds the plan's new tasks, and updates those that have not started. It drops any that
// have not started and that the file no longer has open.
func (i Import) Store(tx *hub.Tx) (Imported, error) {
	im := importer{Import: i, tx: tx, tasks: map[string]*Task{}, result: Imported{Notes: i.Plan.Notes}}
	for _, step := range []func() error{im.load, im.merge, im.checkGraph, im.save, im.dropMissing, im.describe} {
		if err := step(); err != nil {
			return Imported{}, err
		}
	}
	return im.result, nil
}

func (im *importer) load() error {
	existing, err := List(im.tx, im.Repository, Filter{All: true})
	if err != nil {
		return err
	}
	for i, t := range existing {
		im.tasks[t.ID] = &existing[i]
	}
	next, err := im.tx.NextID("task")
	if err != nil {
		return err
	}
	im.lastOld = Key(next - 1)

	context := strings.TrimSpace(im.Plan.Title + "\n\n" + im.Plan.Context)
	source := strings.TrimSpace(im.Path + " " + im.Tag)
	args := hub.Args{source}
	query := `SELECT id FROM plan WHERE source = $1 AND ` + inRepository(im.Repository, &args)
	found, err := hub.Found(im.tx.Row(query, args...).Scan(&im.planID))
	if err != nil {
		return err
	}
	if found {
		return im.tx.Exec(`UPDATE plan SET context = $2 WHERE id = $1`, im.planID, context)
	}
	im.planID, err = insertPlan(im.tx, im.Repository, source, context)
	return err
}

// merge works out what each of the file's tasks is to be. It stores nothing.
func (im *importer) merge() error {
	for _, read := range im.Plan.Tasks {
		spec := Spec{Title: read.Title, Brief: read.Brief, After: read.After, Checks: read.Checks, Harness: read.Harness, Agent: read.Agent}
		if err := spec.Check(); err != nil {
			return fmt.Errorf("%s: %w", read.Place, err)
		}
		t := im.tasks[read.ID]
		if t == nil {
			im.result.Added++
			t = &Task{Key: im.lastOld + Key(im.result.Added), ID: read.ID, Repository: im.Repository, State: Waiting}
			im.tasks[read.ID] = t
		} else if isUpdated, err := im.compare(t, spec, read.Place); err != nil {
			return err
		} else if !isUpdated {
			continue
		}
		t.Spec = spec
		t.plan = im.planID
		im.changed = append(im.changed, t)
	}
	return nil
}

// compare reports whether a task that exists is to be updated.
func (im *importer) compare(t *Task, spec Spec, place string) (bool, error) {
	isSameWork := t.Title == spec.Title && t.Brief == spec.Brief
	if t.plan != im.planID && !isSameWork { // With the same work, the file has only been moved.
		return false, fault.New(fault.Conflict, "%s: another plan has a task %s, which is %s: %s", place, t.ID, t.State, text.Line(t.Title, 80)).
			WithHint("give this one another id")
	}
	isOpen := !t.HasStarted() && (t.State != Dropped || t.LeftPlan)
	if !isOpen {
		if !isSameWork || !slices.Equal(t.Checks, spec.Checks) {
			im.notef("%s is %s, so the changes at %s were not taken; for more work, add a task with a new id", t.ID, t.Row().State, place)
		}
		return false, nil
	}
	if t.State == Dropped || !t.Spec.Equal(spec) {
		im.result.Updated++
	}
	t.State = Waiting
	t.Work = Work{}
	return true, nil
}

func (im *importer) notef(format string, args ...any) {
	im.result.Notes = append(im.result.Notes, fmt.Sprintf(format, args...))
}

func (im *importer) checkGraph() error {
	places := map[string]string{}
	for _, read := range im.Plan.Tasks {
		places[read.ID] = read.Place
	}
	for _, t := range im.changed {
		for _, id := range t.After {
			if im.tasks[id] == nil {
				return fault.New(fault.NotFound, "%s: %s comes after %q, and there is no such task", places[t.ID], t.ID, text.Cut(id, 80)).
					WithHint("name a task of this file, or one that parley task list --all shows")
			}
		}
	}
	search := cycleSearch{tasks: im.tasks, visits: map[string]visit{}}
	for _, t := range im.changed {
		cycle := search.from(t.ID)
		if cycle == nil {
			continue
		}
		inFile := cycle[slices.IndexFunc(cycle, func(id string) bool { return places[id] != "" })]
		return fault.New(fault.Usage, "%s: these tasks wait for each other in a cycle: %s",
			places[inFile], text.Cut(strings.Join(cycle, " -> "), maxCycle)).
			WithHint("remove one of those dependencies; in parley's own format, a task with no after line follows the one before it")
	}
	return nil
}

func (im *importer) save() error {
	for _, t := range im.changed {
		if err := im.saveOne(t); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) saveOne(t *Task) error {
	isMet := func(id string) bool { return im.tasks[id].State.IsFinished() }
	t.State = Ready
	for _, id := range t.After {
		if !isMet(id) {
			t.State = Waiting
		}
	}
	if err := im.saveRow(t); err != nil {
		return err
	}
	for _, id := range t.After {
		if err := addDependency(im.tx, t.Key, im.tasks[id].Key); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) saveRow(t *Task) error {
	if t.Key > im.lastOld {
		return insert(im.tx, *t)
	}
	if err := t.Save(im.tx); err != nil {
		return err
	}
	if err := t.saveSpec(im.tx); err != nil {
		return err
	}
	// If it had been dropped, those that depend on it have to wait again.
	err := im.tx.Exec(`UPDATE task SET state = 'waiting'
		WHERE id IN (SELECT task FROM task_dependency WHERE needs = $1) AND state || '' = 'ready' AND unit = 0`, t.Key)
	if err != nil {
		return err
	}
	return im.tx.Exec(`DELETE FROM task_dependency WHERE task = $1`, t.Key)
}

func (im *importer) dropMissing() error {
	missing := maps.Clone(im.tasks)
	for _, read := range im.Plan.Tasks {
		delete(missing, read.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		t := missing[id]
		if t.plan != im.planID || t.HasStarted() || t.State.IsFinished() {
			continue
		}
		t.LeftPlan = true
		if _, err := t.Drop(im.tx, "its plan no longer has it open"); err != nil {
			return err
		}
		im.notef("%s is dropped, as the file no longer has it open", t.ID)
	}
	return nil
}

func (im *importer) describe() error {
	stored, err := List(im.tx, im.Repository, Filter{All: true})
	if err != nil {
		return err
	}
	for i, t := range stored {
		im.tasks[t.ID] = &stored[i]
	}
	for _, read := range im.Plan.Tasks {
		t := *im.tasks[read.ID]
		im.result.Tasks = append(im.result.Tasks, t)
		if slices.Equal(t.Checks, read.Checks) {
			im.result.given = append(im.result.given, t)
		}
	}
	return nil
}
