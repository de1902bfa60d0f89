package task

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/text"
)

// storedPlan is a file that has been imported before.
type storedPlan struct {
	id                        int64
	path, tag, title, context string
}

func scanPlan(row hub.Row) (storedPlan, error) {
	var p storedPlan
	var source, context string
	err := row.Scan(&p.id, &source, &context)
	p.path, p.tag, _ = strings.Cut(source, "\n")
	p.title, p.context, _ = strings.Cut(context, "\n\n")
	return p, err
}

// IsPlanFile reports whether t was imported from the file at a path from the checkout's root.
func (t Task) IsPlanFile(tx *hub.Tx, path string) (bool, error) {
	p, err := scanPlan(tx.Row(`SELECT id, source, context FROM plan WHERE id = $1`, t.plan))
	return p.path == path, err
}

// choosePlan finds the plan that the file is a new version of, or else begins one.
func (im *importer) choosePlan() error {
	var args hub.Args
	query := `SELECT id, source, context FROM plan WHERE source <> '' AND ` + inRepository(im.Repository, &args) + ` ORDER BY id DESC`
	stored, err := hub.All(im.tx, scanPlan, query, args...)
	if err != nil {
		return err
	}
	stored = slices.DeleteFunc(stored, func(p storedPlan) bool { return p.tag != im.Plan.Tag })
	source := im.Path + "\n" + im.Plan.Tag
	context := strings.TrimSpace(im.Plan.Title + "\n\n" + im.Plan.Context)
	index := slices.IndexFunc(stored, im.isInPlace)
	if index < 0 {
		for _, p := range stored {
			if ids := im.idsAsCopyOf(p); ids != nil {
				return im.readAsCopy(p, ids)
			}
		}
		index = slices.IndexFunc(stored, im.wasMoved)
	}
	if index < 0 {
		im.planID, err = insertPlan(im.tx, im.Repository, source, context)
		return err
	}
	im.planID = stored[index].id
	if err := im.requireSameIDs(stored[index]); err != nil {
		return err
	}
	return im.tx.Exec(`UPDATE plan SET source = $2, context = $3 WHERE id = $1`, im.planID, source, context)
}

// isInPlace reports whether the file is p's. Once p has finished, the next plan may be written over it.
func (im *importer) isInPlace(p storedPlan) bool {
	return p.path == im.Path && (p.title == im.Plan.Title || im.isUnfinished(p))
}

func (im *importer) isUnfinished(p storedPlan) bool {
	return slices.ContainsFunc(im.ofPlan(p.id), func(t *Task) bool { return !t.State.IsFinished() })
}

// wasMoved reports whether p's file has gone, and this one has its title, or none, and some of its work.
func (im *importer) wasMoved(p storedPlan) bool {
	return (p.title == im.Plan.Title || im.Plan.IsUntitled) && im.isGone(p) && im.isUnfinished(p) && len(im.twins(p)) > 0
}

func (im *importer) isGone(p storedPlan) bool {
	if filepath.IsAbs(p.path) {
		return !files.Exists(p.path)
	}
	return !files.Exists(filepath.Join(im.Root, p.path))
}

// idsAsCopyOf gives p's id for each of the file's, if the two ask for just the same work, and otherwise nil.
func (im *importer) idsAsCopyOf(p storedPlan) map[string]string {
	if p.context != strings.TrimRightFunc(im.Plan.Context, unicode.IsSpace) {
		return nil
	}
	stored := slices.DeleteFunc(im.ofPlan(p.id), func(t *Task) bool { return t.LeftPlan })
	isWanted := slices.ContainsFunc(stored, func(t *Task) bool { return t.State != Dropped })
	if !isWanted || len(stored) != len(im.Plan.Tasks) {
		return nil
	}
	// With no title, only its name may say what a list is about.
	isRenamed := im.Plan.IsUntitled && (im.isGone(p) || im.isInFile(stored[0].ID))
	if p.title != im.Plan.Title && !isRenamed {
		return nil
	}
	byTitle := map[string][]*Task{}
	for _, t := range stored {
		byTitle[t.Title] = append(byTitle[t.Title], t)
	}
	ids := map[string]string{}
	for _, read := range im.Plan.Tasks {
		if len(byTitle[read.Title]) == 0 {
			return nil
		}
		ids[read.ID] = byTitle[read.Title][0].ID
		byTitle[read.Title] = byTitle[read.Title][1:]
	}
	for _, read := range im.Plan.Tasks {
		spec := specOf(read)
		spec.After = nil
		for _, id := range read.After {
			spec.After = append(spec.After, cmp.Or(ids[id], id))
		}
		t := im.tasks[ids[read.ID]]
		if t.HasStarted() { // A retry may have replaced these.
			spec.Checks = t.Checks
			spec.Harness = t.Harness
		}
		if !spec.Equal(t.Spec) {
			return nil
		}
	}
	return ids
}

// readAsCopy has the file stand for p's tasks. It becomes p's file if that has gone and the ids are the same.
func (im *importer) readAsCopy(p storedPlan, ids map[string]string) error {
	im.isCopy = true
	im.notef("this is the same plan as %s, so nothing is added", text.Line(p.path, 200))
	im.Plan.Tasks = slices.Clone(im.Plan.Tasks)
	keepsIDs := true
	for i, read := range im.Plan.Tasks {
		keepsIDs = keepsIDs && ids[read.ID] == read.ID
		im.Plan.Tasks[i].ID = ids[read.ID]
	}
	if !keepsIDs || !im.isGone(p) {
		return nil
	}
	return im.tx.Exec(`UPDATE plan SET source = $2 WHERE id = $1`, p.id, im.Path+"\n"+p.tag)
}

// twins gives those of p's tasks that have the title and brief of one in the file.
func (im *importer) twins(p storedPlan) []*Task {
	isInFile := map[[2]string]bool{}
	for _, read := range im.Plan.Tasks {
		isInFile[[2]string{read.Title, read.Brief}] = true
	}
	return slices.DeleteFunc(im.ofPlan(p.id), func(t *Task) bool { return !isInFile[[2]string{t.Title, t.Brief}] })
}

// requireSameIDs refuses a move that would have work done twice. An id that parley makes depends on the file's path.
func (im *importer) requireSameIDs(p storedPlan) error {
	if p.path == im.Path {
		return nil
	}
	for _, t := range im.twins(p) {
		if t.HasStarted() && t.State != Dropped && !im.isInFile(t.ID) {
			return fault.New(fault.Conflict, "this plan was imported as %s, and its task %s, which is %s, would be added again under a new id",
				text.Line(p.path, 200), t.ID, t.Row().State).WithHint("move the file back, or mark that task as finished in it")
		}
	}
	return nil
}
