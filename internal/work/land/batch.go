package land

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
)

// maxRestarts bounds how often in a row the checks are run again because the target has changed.
const maxRestarts = 10

// errStale means that what a batch was built on no longer holds.
var errStale = errors.New("the target has changed")

// landing is one call of Land.
type landing struct {
	*Target
	lock    *git.Lock
	items   []*item
	decided func(index int, r Result) error
	// settings are read again for each batch.
	settings Settings
	// removed has the commits that were taken off the target. It is found again for each batch too.
	removed map[string]bool
	// seenTips are the target's in each round, since it may have no reflog.
	seenTips []string
	// signs is git's commit.gpgsign, once that has been read.
	signs    string
	restarts int
}

// item is a candidate on its way to a result.
type item struct {
	Candidate
	index     int
	isDecided bool
	// isAlone keeps it out of batches, after one whose failure could not be put down to a member.
	isAlone    bool
	isReviewed bool

	// These hold for the tip examinedAt.
	examinedAt string
	work       work
	protected  []string
	purpose    purpose
}

// step is an item of a batch, with the commit that has its work and that of all before it.
type step struct {
	item         *item
	commit, tree string
}

// Land calls decided, from one goroutine, as soon as each candidate's result is known. For a
// landing that is after the target has moved. Land mails no worker and closes no unit. After an
// error, the candidates that have no result have not landed.
func (t *Target) Land(ctx context.Context, candidates []Candidate, decided func(index int, r Result) error) error {
	l := &landing{Target: t, decided: decided}
	for i, c := range candidates {
		if err := t.RequireOtherReviewer(c.Worker.Harness, c.Branch); err != nil {
			return err
		}
		l.items = append(l.items, &item{Candidate: c, index: i})
	}
	var err error
	l.lock, err = t.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer l.lock.Release()
	for len(l.undecided()) > 0 {
		err := l.round(ctx)
		if errors.Is(err, errStale) {
			err = l.restart()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stateFile gives the path of one of this package's files in the git directory.
func (t *Target) stateFile(name string) string { return filepath.Join(t.Repo.Common, "parley", name) }

func (t *Target) takeTurn(ctx context.Context) (*git.Lock, error) {
	path := t.stateFile("land.lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, fmt.Errorf("cannot write to the repository, as in a sandbox: %w", err)
	}
	lock, err := git.TakeTurn(ctx, path, func(holder string) {
		t.options.Notify("waiting for another landing in this repository (%s)", holder)
	})
	if errors.Is(err, git.ErrHolderSuspended) {
		return nil, fault.New(fault.Conflict, "another landing in this repository has been suspended").WithHint("resume it with fg, or end it")
	}
	return lock, err
}

func (l *landing) undecided() []*item {
	return slices.DeleteFunc(slices.Clone(l.items), func(it *item) bool { return it.isDecided })
}

// decide fills in what a result leaves out, and hands it over.
func (l *landing) decide(it *item, r Result) error {
	it.isDecided = true
	l.restarts = 0
	r.Branch = it.Branch
	if r.SHA == "" {
		r.SHA = it.Commit
	}
	if r.Files == nil {
		r.Files = append([]string{}, it.work.files...)
	}
	return l.decided(it.index, r)
}

func (l *landing) restart() error {
	l.restarts++
	if l.restarts < maxRestarts {
		l.options.Notify("%s or its checkout has changed meanwhile, so starting again", l.Branch)
		return nil
	}
	reason := fmt.Sprintf("%s changed during each of %d tries", l.Branch, maxRestarts)
	for _, it := range l.undecided() {
		if err := l.decide(it, Result{Status: Blocked, Files: []string{}, Reason: reason}); err != nil {
			return err
		}
	}
	return nil
}

// round examines what is left against the target as it is now, and checks one batch.
func (l *landing) round(ctx context.Context) error {
	var err error
	l.settings, err = l.Settings(ctx)
	if err != nil {
		return err
	}
	for _, it := range l.undecided() {
		if err := l.RequireCheck(l.settings, it.Checks); err != nil {
			return err
		}
	}
	l.removed, err = l.findRemovedCommits(ctx)
	if err != nil {
		return err
	}
	checkout, err := l.findCheckout(ctx)
	if err != nil {
		return err
	}
	for _, it := range l.undecided() {
		if err := l.examine(ctx, it, checkout); err != nil {
			return err
		}
	}
	batch, err := l.assemble(ctx)
	if err != nil || len(batch) == 0 {
		return err
	}
	if batch[0].item.purpose == toLand {
		return l.landOrBisect(ctx, batch)
	}
	return l.checkOnly(ctx, batch)
}

// assemble merges items of the most urgent purpose, one after another. One that does not merge
// with those before it waits for a later round, since they may not land.
func (l *landing) assemble(ctx context.Context) ([]step, error) {
	waiting := l.undecided()
	slices.SortStableFunc(waiting, func(a, b *item) int { return int(a.purpose - b.purpose) })
	var batch []step
	head := step{commit: l.settings.Tip, tree: l.settings.tree}
	for _, it := range waiting {
		if len(batch) > 0 && (it.isAlone || it.purpose != waiting[0].purpose) {
			continue
		}
		next := step{item: it, commit: head.commit, tree: head.tree}
		if it.purpose != toConfirm {
			var err error
			next, err = l.commitOnto(ctx, head, it)
			if err != nil {
				return nil, err
			}
		}
		if next.commit == "" {
			continue
		}
		batch = append(batch, next)
		head = next
		mayChangeRules := it.purpose == toLand && len(it.protected) > 0
		if it.isAlone || mayChangeRules {
			break
		}
	}
	return batch, nil
}

// landOrBisect lands the longest start of a batch that it finds to pass, and fails the item after
// it. What follows that item is left for the next round.
func (l *landing) landOrBisect(ctx context.Context, batch []step) error {
	from := l.settings.Tip
	var failure verdict // of the last step of the batch, once that has failed
	for size := len(batch); size > 0; size = len(batch) / 2 {
		found, err := l.check(ctx, batch[:size])
		if err != nil {
			return err
		}
		if !found.passed() {
			failure = found
			batch = batch[:size]
			continue
		}
		hasMoved, err := l.advance(ctx, from, batch[:size], found)
		if err != nil || !hasMoved {
			return err
		}
		from = batch[size-1].commit
		batch = batch[size:]
	}
	if len(batch) == 0 {
		return nil
	}
	if err := l.requireTip(ctx, from); err != nil {
		return err
	}
	return l.decide(batch[0].item, failure.result())
}

// advance moves the target to the last of the steps, which has passed.
func (l *landing) advance(ctx context.Context, from string, steps []step, passed verdict) (hasMoved bool, err error) {
	for _, s := range steps {
		if err := l.requireStillApproved(ctx, s.item); err != nil {
			return false, err
		}
	}
	err = l.move(ctx, from, steps)
	if fault.Is(err, fault.Conflict) {
		return false, l.splitOrDecide(steps, Result{Status: Blocked, Files: []string{}, Reason: err.Error(), Checks: passed.checks})
	}
	if err != nil {
		return false, err
	}
	return true, l.recordLanded(ctx, steps, passed)
}

// requireStillApproved fails with errStale if an approval has been revoked, or has expired, during the checks.
func (l *landing) requireStillApproved(ctx context.Context, it *item) error {
	answer, err := l.findAnswer(ctx, it)
	if err == nil && (answer.Status != "" || it.purpose != toLand) {
		return errStale
	}
	return err
}

// splitOrDecide gives a result to a batch of one, and has each item of a larger one tried alone.
func (l *landing) splitOrDecide(batch []step, r Result) error {
	if len(batch) == 1 {
		return l.decide(batch[0].item, r)
	}
	for _, s := range batch {
		s.item.isAlone = true
	}
	return nil
}

// checkOnly checks a batch for which the target does not move.
func (l *landing) checkOnly(ctx context.Context, batch []step) error {
	found, err := l.check(ctx, batch)
	if err != nil {
		return err
	}
	if err := l.requireTip(ctx, l.settings.Tip); err != nil {
		return err
	}
	isOnTarget := batch[0].item.purpose == toConfirm
	if !found.passed() {
		result := found.result()
		result.WasMerged = isOnTarget
		return l.splitOrDecide(batch, result)
	}
	if isOnTarget {
		return l.recordLanded(ctx, batch, found)
	}
	for _, s := range batch {
		if err := l.ask(ctx, s.item, found.checks); err != nil {
			return err
		}
	}
	return nil
}

func (l *landing) requireTip(ctx context.Context, expected string) error {
	tip, err := l.Tip(ctx)
	if err == nil && tip != expected {
		return errStale
	}
	return err
}

// recordLanded gives each item its result even after an interrupt, or if the hub fails, since the target has moved.
func (l *landing) recordLanded(ctx context.Context, steps []step, passed verdict) error {
	tip := steps[len(steps)-1].commit
	err := l.service.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		for _, s := range steps {
			if err := l.logLanded(tx, s.item, tip); err != nil {
				return err
			}
		}
		return nil
	})
	for _, s := range steps {
		result := Result{Status: Landed, SHA: tip, WasMerged: s.item.purpose == toConfirm, Checks: passed.checks}
		if result.WasMerged {
			result.Reason = "its work was already on " + l.Branch
		}
		err = errors.Join(err, l.decide(s.item, result))
	}
	return err
}

func (l *landing) logLanded(tx *hub.Tx, it *item, tip string) error {
	author := l.service.Caller.Author()
	if err := l.approvalOf(tx, it.Candidate).Spend(tx, author); err != nil {
		return err
	}
	if err := l.withdrawRequests(tx, it.Candidate); err != nil {
		return err
	}
	data := event.Data{"branch": it.Branch, "onto": l.Branch, "sha": tip, "commit": it.Commit, "was_merged": it.purpose == toConfirm}
	return event.LogTask(tx, author, event.Landed, it.Task, data)
}
