package dispatch

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/masked"
)

// maxOmissions is how many of the files that a copy lacks are named.
const maxOmissions = 20

const readerRules = " You are read-only: do not try to change a file, and put any change that you propose in your answer." +
	" That is a read-only copy, without git's history, ignored files or secrets, and with keys shown as [masked]." +
	" You can read nothing outside it."

// sharedCopy makes the one copy that several readers of the same files need. It is nil for any
// other request. A harness of the user's own might write in its copy, and so shares none.
func (d Dispatcher) sharedCopy(ctx context.Context, r Request) (shared *masked.Copy, err error) {
	readSameFiles := r.Via == Headless && !r.Write && !r.Spawn.Worktree && len(r.Briefs) > 1
	if !readSameFiles {
		return shared, nil
	}
	h, err := harness.Find(d.Config, r.Worker.Harness)
	if err != nil || h.IsCustom() {
		return nil, err
	}
	return copyFor(ctx, r, h, "")
}

// copyFor copies the caller's checkout, or the worktree if one is given.
func copyFor(ctx context.Context, r Request, h harness.Harness, worktree string) (*masked.Copy, error) {
	dir, err := filepath.Abs(r.Spawn.Dir)
	if err != nil {
		return nil, err
	}
	return masked.New(ctx, masked.Options{Dir: dir, Worktree: worktree, AnyFolder: true, Readers: []harness.Harness{h}})
}

// callReader runs the brief in a masked copy.
func (run *oneShot) callReader(ctx context.Context, brief string) (harness.Answer, error) {
	work := run.request.shared
	if work == nil {
		var err error
		work, err = copyFor(ctx, run.request, run.harness, run.worker.Worktree.Path)
		if err != nil {
			return harness.Answer{}, err
		}
		defer work.Remove()
	}
	directions := readerRules
	if work.Subdirectory != "." {
		directions += fmt.Sprintf(" Your work is in %s, where the brief's relative paths begin.", filepath.Join(work.Root, work.Subdirectory))
	}
	if len(work.Omitted) > 0 {
		omitted := strings.Join(masked.Describe(work.Omitted, maxOmissions), ", ")
		directions += " Left out: " + omitted + "."
		run.notes = append(run.notes, "its copy left out: "+omitted)
	}
	if unreachable := work.Unreachable(brief); len(unreachable) > 0 {
		run.notes = append(run.notes, "the brief names files that are not in its copy: "+text.Line(strings.Join(unreachable, ", "), 1000))
	}
	w := run.request.Worker
	return work.Call(ctx, headless.Call{
		Harness: run.harness,
		Job:     harness.Job{Tuning: w.Tuning},
		Limit:   run.request.Timeout,
		OnUsage: run.recordUsage(ctx),
		Prompt:  work.Redirect(w.briefWithRole(brief)) + fmt.Sprintf(oneShotRules, work.Root, directions),
		Env:     append(run.worker.Identity(), run.Hub.Variable()),
	})
}
