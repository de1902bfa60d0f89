package dispatch

import (
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// snapshot is a worker in a pane and its mail, at one moment.
type snapshot struct {
	worker unit.Unit
	// unread is the worker's oldest message on its thread that its parent has not acked.
	unread mail.Message
	// standing is set if nothing is unread, and the worker's last message is still its answer.
	standing mail.Message
}

func (s snapshot) hasOutcome() bool {
	return s.unread.ID != 0 || s.standing.ID != 0 || s.worker.State() == unit.Exited
}

func (s snapshot) unreadDelivery() delivery {
	return delivery{mailbox: s.worker.Parent, message: s.unread.ID}
}

// awaitWorker waits until a worker has a message to collect, or has ended. It does not rely on
// the supervisor to notice the end, since a reboot ends that too.
func (d Dispatcher) awaitWorker(ctx context.Context, id unit.ID) (snapshot, error) {
	var reconciled unit.Unit // Reconciling may fail, so it is tried once for each state of the worker.
	for {
		var seen snapshot
		var hubIsBehind bool
		err := d.Hub.Wait(ctx, func(tx *hub.Tx) (ready bool, err error) {
			seen, err = takeSnapshot(tx, id)
			if err != nil {
				return false, err
			}
			hasOutcome := seen.hasOutcome()
			hubIsBehind = seen.worker != reconciled && spawn.NeedsReconciling(seen.worker)
			return hasOutcome || hubIsBehind, nil
		})
		if err != nil {
			return snapshot{}, err
		}
		if hubIsBehind {
			d.reconcile(context.WithoutCancel(ctx), seen.worker)
			reconciled = seen.worker
			continue
		}
		// A limited worker will carry on, so its notice is no outcome.
		if seen.unread.Notice != mail.Limited && !isOutdatedNotice(seen.unread.Notice, seen.worker.State()) {
			return seen, nil
		}
		if err := d.ack(ctx, seen.unreadDelivery()); err != nil {
			return snapshot{}, err
		}
	}
}

func (d Dispatcher) reconcile(ctx context.Context, worker unit.Unit) {
	if err := d.Reconcile(ctx, worker); err != nil {
		d.Log.Warn("cannot reconcile a worker", logfile.Unit(worker.ID, worker.Handle), "error", err)
	}
}

// takeSnapshot reads the mailbox of the worker's parent, whoever the caller is.
func takeSnapshot(tx *hub.Tx, id unit.ID) (snapshot, error) {
	worker, err := unit.Load(tx, id)
	if err != nil {
		return snapshot{}, err
	}
	unread, err := mail.NextUnread(tx, worker.Parent, worker.Thread, worker.ID)
	if err != nil || unread.ID != 0 {
		return snapshot{worker: worker, unread: unread}, err
	}
	standing, err := standingMessage(tx, worker)
	return snapshot{worker: worker, standing: standing}, err
}

// standingMessage is the worker's last message if it has had nothing to do since, and
// otherwise the zero Message.
func standingMessage(tx *hub.Tx, worker unit.Unit) (mail.Message, error) {
	last, answered, err := mail.LastWord(tx, worker)
	if err != nil || last.ID == 0 || answered || !isFinalMessage(last.Request, worker) {
		return mail.Message{}, err
	}
	woken, err := wake.WokenSince(tx, worker.ID, last.SentAt)
	if err != nil || woken {
		return mail.Message{}, err
	}
	return last, nil
}

// isFinalMessage reports whether nothing will follow a worker's last message unless the worker is
// woken. A paused worker is not idle: its background tasks or its children may bring it back.
func isFinalMessage(last mail.Request, worker unit.Unit) bool {
	isIdle := worker.State() == unit.Idle
	if last.Report {
		return isIdle || worker.State() == unit.Exited || worker.State() == unit.Limited
	}
	// Only hooks can tell a turn's end from a redraw.
	turnHasEnded := isIdle && worker.Hooked
	return turnHasEnded && (last.Notice == "" || last.Notice == mail.Quiet)
}

// isOutdatedNotice reports whether a notice tells of a state that the worker has left. Such a
// notice is normally withdrawn, but not if it was sent while the hub was of format 1.
func isOutdatedNotice(notice mail.Notice, state unit.State) bool {
	switch notice {
	case mail.Blocked:
		return state != unit.Blocked
	case mail.Exited:
		return state != unit.Exited
	}
	return false
}
