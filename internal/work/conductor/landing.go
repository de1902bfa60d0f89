package conductor

import (
	"context"
	"maps"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// blockedInterval is how often a landing that the user's edits are in the way of is tried again.
const blockedInterval = 10 * time.Second

// holdKind is why a submitted task is not in the next batch.
type holdKind int

const (
	notHeld holdKind = iota
	// heldBlocked lasts for blockedInterval.
	heldBlocked
	// heldForApproval lasts until the request is answered.
	heldForApproval
	// heldForTarget lasts until the target, which fails its checks by itself, moves.
	heldForTarget
	// heldAlone is for a member of a batch that ended in an error. It is tried in a batch of its own.
	heldAlone
	// heldUntilNextRun lasts until the next run.
	heldUntilNextRun
)

// hold keeps one commit of a task from being landed with the others.
type hold struct {
	kind   holdKind
	commit string
	since  time.Time
	// request is set with heldForApproval, and tip with heldForTarget.
	request mail.ID
	tip     string
}

// landSubmitted starts the next batch, unless one is being checked. It reports whether the
// conductor has to stay, for an approval or for a batch that it has put off.
func (c *conductor) landSubmitted(ctx context.Context, s snapshot, submitted []task.Task) (awaitsApproval bool, err error) {
	if c.jobs.count(landing) > 0 {
		return false, nil
	}
	var batch []task.Task
	for _, t := range submitted {
		kind, err := c.holdOn(ctx, t)
		if err != nil {
			return false, err
		}
		if kind == heldAlone {
			batch = []task.Task{t}
			break
		}
		if kind == notHeld {
			batch = append(batch, t)
		}
		awaitsApproval = awaitsApproval || (kind == heldForApproval && c.waitsForApproval)
	}
	if len(batch) == 0 {
		return awaitsApproval, nil
	}
	if wait := gatherTime(s.now, s.active, batch); wait > 0 {
		c.batchDue = time.Now().Add(wait)
		return true, nil
	}
	l := &batchLanding{conductor: c, tasks: batch, newHolds: map[task.Key]hold{}}
	j := &job{kind: landing, run: l.run, then: l.keepHolds}
	for _, t := range batch {
		j.tasks = append(j.tasks, t.Key)
		delete(c.holds, t.Key)
	}
	c.jobs.start(ctx, j)
	return awaitsApproval, nil
}

// holdOn gives the hold that a task is still under.
func (c *conductor) holdOn(ctx context.Context, t task.Task) (holdKind, error) {
	h := c.holds[t.Key]
	switch {
	case t.Holder.Elsewhere(): // Its commit is in another machine's clone.
		return heldUntilNextRun, nil
	case h.commit != t.Commit, h.kind == heldBlocked && time.Since(h.since) > blockedInterval:
		return notHeld, nil
	case h.kind == heldForTarget && h.tip != c.tip:
		return notHeld, nil
	case h.kind != heldForApproval:
		return h.kind, nil
	}
	isAnswered, err := hub.ReadValue(ctx, c.Hub, func(tx *hub.Tx) (bool, error) { return c.Target.IsAnswered(tx, h.request) })
	if isAnswered {
		return notHeld, err
	}
	return heldForApproval, err
}

// batchLanding is one call of Land.
type batchLanding struct {
	*conductor
	tasks    []task.Task
	newHolds map[task.Key]hold
	// newTip is the target's after the last landing, if there was one.
	newTip string
}

func (l *batchLanding) keepHolds() {
	maps.Copy(l.holds, l.newHolds)
	if l.newTip != "" {
		l.tip = l.newTip
	}
}

func (l *batchLanding) hold(t task.Task, h hold) {
	h.commit = t.Commit
	h.since = time.Now()
	l.newHolds[t.Key] = h
}

func (l *batchLanding) run(ctx context.Context) error {
	admitted, err := l.admit(ctx)
	if err != nil || len(admitted) == 0 {
		return err
	}
	if err := l.logIntent(ctx, "land on "+l.Target.Branch, admitted...); err != nil {
		return err
	}
	var candidates []land.Candidate
	for _, t := range admitted {
		candidates = append(candidates, candidate(t, t.Commit))
	}
	isDecided := make([]bool, len(admitted))
	var recordErr error
	landErr := l.Target.Land(ctx, candidates, func(i int, result land.Result) error {
		isDecided[i] = true
		recordErr = l.actOn(ctx, admitted[i], candidates[i], result)
		return recordErr
	})
	if landErr == nil || recordErr != nil || ctx.Err() != nil {
		return landErr
	}

	// No worker is to blame for an error. One branch may yet be its cause, so each is tried alone.
	for i, t := range admitted {
		if !isDecided[i] {
			l.hold(t, hold{kind: heldAlone})
		}
	}
	if len(admitted) > 1 || isDecided[0] {
		return nil
	}
	return l.leaveSubmitted(ctx, admitted[0], "it could not be checked: "+landErr.Error())
}

// actOn records a result, and keeps the task out of the next batches if it has to wait.
func (l *batchLanding) actOn(ctx context.Context, t task.Task, c land.Candidate, result land.Result) error {
	if result.RemovedCommit != "" && t.Conducted { // It joins the next batch.
		return l.rebase(ctx, t, result.RemovedCommit)
	}
	failingTip := l.findFailingTip(ctx, t, result)
	switch {
	case result.Status == land.Landed:
		l.newTip = result.SHA
	case result.Status == land.Blocked:
		l.hold(t, hold{kind: heldBlocked})
	case result.Status == land.NeedsApproval:
		l.hold(t, hold{kind: heldForApproval, request: result.Request})
	case failingTip != "" && l.waitsForTarget(t):
		l.hold(t, hold{kind: heldForTarget, tip: failingTip})
	}
	return l.record(ctx, t, c, result, failingTip != "")
}

func (l *batchLanding) leaveSubmitted(ctx context.Context, t task.Task, reason string) error {
	l.hold(t, hold{kind: heldUntilNextRun})
	return l.change(ctx, t, func(ch *change) error {
		ch.sayf("%s", reason)
		told := ch.task.Reason
		ch.task.SetReason(reason)
		if ch.task.Reason == told {
			return nil
		}
		return ch.tellOwnerOfState(mail.TaskBlocked, "Task "+t.ID+" cannot land yet", ch.task.Reason)
	})
}
