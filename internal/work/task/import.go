package task

import (
	"cmp"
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
	// Path is the same each time that the file is imported: from Root, or absolute.
	Path string
	// Root is the checkout that the import is made in.
	Root string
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
		if err := t.TrustChecks(); err != nil {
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
	// isCopy is set if the file is a stored plan under another name, and so changes nothing.
	isCopy bool
	// tasks holds all of the repository's, by id, as they are to be.
	tasks map[string]*Task
	// places says where each of the file's tasks is.
	places map[string]string
	// changed are those that are new or updated, in the file's order.
	changed []*Task
	lastOld Key
	result  Imported
}

// Store adds the plan's new tasks, and updates those that have not started. It drops any that
// have not started and that the file no longer has open.
func (i Import) Store(tx *hub.Tx) (Imported, error) {
	im := importer{Import: i, tx: tx, tasks: map[string]*Task{}, places: map[string]string{}, result: Imported{Notes: i.Plan.Notes}}
	if err := im.load(); err != nil {
		return Imported{}, err
	}
	if err := im.choosePlan(); err != nil {
		return Imported{}, err
	}
	steps := []func() error{im.merge, im.dropMissing, im.checkGraph, im.save, im.updateOtherPlans, im.describe}
	if im.isCopy {
		steps = []func() error{im.describe}
	}
	for _, step := range steps {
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
	for _, read := range im.Plan.Tasks {
		im.places[read.ID] = read.Place
	}
	next, err := im.tx.NextID("task")
	im.lastOld = Key(next - 1)
	return err
}

// ofPlan gives a plan's tasks, in order.
func (im *importer) ofPlan(id int64) []*Task {
	return slices.DeleteFunc(im.all(), func(t *Task) bool { return t.plan != id })
}

func (im *importer) all() []*Task {
	return slices.SortedFunc(maps.Values(im.tasks), func(a, b *Task) int { return cmp.Compare(a.Key, b.Key) })
}

func (im *importer) isInFile(id string) bool { return im.places[id] != "" }

func (im *importer) isUnknown(id string) bool { return im.tasks[id] == nil && !im.isInFile(id) }

func specOf(read plan.Task) Spec {
	return Spec{Title: read.Title, Brief: read.Brief, After: read.After, Checks: read.Checks, Harness: read.Harness, Agent: read.Agent}
}

// merge works out what each of the file's tasks is to be. It stores nothing.
func (im *importer) merge() error {
	for _, read := range im.Plan.Tasks {
		spec := specOf(read)
		if err := spec.Check(); err != nil {
			return fmt.Errorf("%s: %w", read.Place, err)
		}
		t := im.tasks[read.ID]
		switch {
		case t == nil:
			im.result.Added++
			t = &Task{Key: im.lastOld + Key(im.result.Added), ID: read.ID, Repository: im.Repository, plan: im.planID}
			im.tasks[read.ID] = t
		case t.plan != im.planID:
			return fault.New(fault.Conflict, "%s: another plan has a task %s, which is %s: %s", read.Place, t.ID, t.State, text.Line(t.Title, 80)).
				WithHint("give this one another id; an id that parley makes changes with the file's name")
		case t.State == Dropped && !t.LeftPlan:
			im.notef("%s was dropped, and stays so; to have it done, give it a new id at %s", t.ID, read.Place)
			// It still passes on its place in the order, though what it came after may have been pruned.
			t.After = slices.DeleteFunc(slices.Concat(spec.After, im.stillUnderWay(t, spec)), im.isUnknown)
			im.changed = append(im.changed, t)
			continue
		case t.HasStarted():
			im.noteIgnored(t, spec)
			continue
		default:
			spec.After = slices.Concat(spec.After, im.stillUnderWay(t, spec))
			if t.State == Dropped || !t.Spec.Equal(spec) {
				im.result.Updated++
			}
		}
		t.Spec = spec
		t.State = Waiting
		t.Work = Work{}
		im.changed = append(im.changed, t)
	}
	return nil
}

// stillUnderWay gives the dependencies that t keeps although the file has them as finished. A
// worker ticks its boxes before its work has landed.
func (im *importer) stillUnderWay(t *Task, spec Spec) []string {
	var kept []string
	isSeen := map[string]bool{}
	for queue := slices.Clone(t.After); len(queue) > 0; queue = queue[1:] {
		needed := im.tasks[queue[0]]
		if needed == nil || needed.plan != im.planID || needed.State == Landed || im.isInFile(needed.ID) || isSeen[needed.ID] {
			continue
		}
		isSeen[needed.ID] = true
		if !needed.HasStarted() || needed.State == Dropped {
			queue = append(queue, needed.After...)
		} else if !slices.Contains(spec.After, needed.ID) {
			kept = append(kept, needed.ID)
		}
	}
	return kept
}

// noteIgnored says what the file cannot change about a task.
func (im *importer) noteIgnored(t *Task, spec Spec) {
	if im.stateBeforeStart(spec) == Ready { // It would have begun anyway.
		spec.After = t.After
	}
	if !t.Spec.Equal(spec) {
		im.notef("%s is %s, so the changes at %s were not taken; for more work, add a task with a new id", t.ID, t.Row().State, im.places[t.ID])
	}
}

func (im *importer) notef(format string, args ...any) {
	im.result.Notes = append(im.result.Notes, fmt.Sprintf(format, args...))
}

func (im *importer) checkGraph() error {
	for _, t := range im.changed {
		for _, id := range t.After {
			// A task that has left the file may only have been given another id.
			needed := im.tasks[id]
			if needed == nil || (needed.LeftPlan && needed.plan == im.planID) {
				return fault.New(fault.NotFound, "%s: %s comes after %q, and there is no such task", im.places[t.ID], t.ID, text.Cut(id, 80)).
					WithHint("name a task of this file, or one that another plan has")
			}
		}
	}
	search := cycleSearch{tasks: im.tasks, visits: map[string]visit{}}
	for _, t := range im.changed {
		cycle := search.from(t.ID)
		if cycle == nil {
			continue
		}
		inFile := cycle[max(0, slices.IndexFunc(cycle, im.isInFile))]
		return fault.New(fault.Usage, "%s: these tasks wait for each other in a cycle: %s",
			im.places[inFile], text.Cut(strings.Join(cycle, " -> "), maxCycle)).
			WithHint("remove one of those dependencies; in parley's own format, a task with no after line follows the one before it")
	}
	return nil
}

func (im *importer) dropMissing() error {
	for _, t := range im.ofPlan(im.planID) {
		if im.isInFile(t.ID) || t.State.IsFinished() {
			continue
		}
		if t.HasStarted() {
			im.notef("%s is %s, and is kept though the file no longer has it open; to withdraw it: parley task drop %[1]s", t.ID, t.Row().State)
			continue
		}
		const reason = "its plan no longer has it open"
		t.LeftPlan = true
		t.SetReason(reason)
		if err := t.enter(im.tx, Dropped, StepDropped, reason); err != nil {
			return err
		}
		im.notef("%s is dropped, as the file no longer has it open", t.ID)
	}
	return nil
}

func (im *importer) save() error {
	for _, t := range im.changed {
		if t.State != Dropped {
			t.State = im.stateBeforeStart(t.Spec)
		}
		if err := im.saveRow(t); err != nil {
			return err
		}
		for _, id := range t.After {
			if err := addDependency(im.tx, t.Key, im.tasks[id].Key); err != nil {
				return err
			}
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
	return im.tx.Exec(`DELETE FROM task_dependency WHERE task = $1`, t.Key)
}

// stateBeforeStart is hasToWait for the tasks as they are to be.
func (im *importer) stateBeforeStart(spec Spec) State {
	isSeen := map[string]bool{}
	for queue := slices.Clone(spec.After); len(queue) > 0; queue = queue[1:] {
		needed := im.tasks[queue[0]]
		if needed == nil || needed.State == Landed || isSeen[needed.ID] { // A task is pruned only once it has finished.
			continue
		}
		if needed.State != Dropped {
			return Waiting
		}
		isSeen[needed.ID] = true
		queue = append(queue, needed.After...)
	}
	return Ready
}

// updateOtherPlans brings up to date the tasks of other plans, which may come after one that has left the file or come back.
func (im *importer) updateOtherPlans() error {
	for _, t := range im.all() {
		if t.HasStarted() || t.State.IsFinished() {
			continue
		}
		state := im.stateBeforeStart(t.Spec)
		if state == t.State {
			continue
		}
		t.State = state
		t.Since = im.tx.Now
		if err := t.Save(im.tx); err != nil {
			return err
		}
		im.notef("%s, of another plan, is now %s", t.ID, state)
	}
	return nil
}

func (im *importer) describe() error {
	for _, read := range im.Plan.Tasks {
		t := *im.tasks[read.ID]
		im.result.Tasks = append(im.result.Tasks, t)
		if slices.Equal(t.Checks, read.Checks) {
			im.result.given = append(im.result.given, t)
		}
	}
	return nil
}
