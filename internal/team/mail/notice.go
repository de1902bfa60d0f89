package mail

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Notice is a kind of message that parley writes about a unit, in that unit's name.
type Notice string

const (
	// Blocked says that the unit is at a dialog.
	Blocked Notice = "blocked"
	// Limited says that the unit has hit a rate or usage limit.
	Limited Notice = "limited"
	// Exited says that the unit has ended without being closed.
	Exited Notice = "exited"
	// Quiet says that the unit's work ended with no report.
	Quiet Notice = "quiet"
	// Interrupted says that someone other than its parent has stopped the unit's turn.
	Interrupted Notice = "interrupted"
	// Overlap tells another unit that this one's work touches the same files. It wakes nobody.
	Overlap Notice = "overlap"
	// Flooded says that the unit has been woken too often. It goes to the owners.
	Flooded Notice = "flooded"
	// Unwakeable says that the unit's mail waits for a reason that will not clear by itself.
	Unwakeable Notice = "unwakeable"
	// OrderInDoubt says that a turn was cut short before the model was seen to have an order.
	OrderInDoubt Notice = "order-in-doubt"
	// DispatchEnded says that a headless dispatch has ended in the background, while no command waited for it.
	DispatchEnded Notice = "dispatch-ended"
	// JobFailed says that a job's run has failed. It goes to the owners.
	JobFailed Notice = "job-failed"
	// TaskLanded says that a task has landed. The sender of each task notice is whoever recorded it.
	TaskLanded Notice = "task-landed"
	// TaskStuck says that a task needs a person.
	TaskStuck Notice = "task-stuck"
	// TaskDropped says that a task has been withdrawn.
	TaskDropped Notice = "task-dropped"
	// TaskBlocked says that something which only a person can clear, such as their own checkout, keeps a task from landing.
	TaskBlocked Notice = "task-blocked"
)

// Tell sends a notice about a unit to its parent, on the thread of its brief. If it has no
// parent, the notice goes to the owners. So does an obstacle whose parent is a shell, since only a person can clear it.
func Tell(tx *hub.Tx, about unit.Unit, notice Draft) (ID, error) {
	if !about.IsChild() {
		return TellOwners(tx, about, notice)
	}
	parent, err := unit.Load(tx, about.Parent)
	if err != nil {
		return 0, err
	}
	var owners []unit.Unit
	if parent.Kind == unit.Shell && notice.Notice.IsObstacle() {
		owners, err = unit.Owners(tx)
		if err != nil {
			return 0, err
		}
	}
	notice.Thread = about.Thread
	sent, err := Store(tx, Sender{From: about}, append(owners, parent), notice)
	return sent.ID, err
}

// TellOwners sends a notice about a unit to every owner. With no owners it gives the id 0.
func TellOwners(tx *hub.Tx, about unit.Unit, notice Draft) (ID, error) {
	owners, err := unit.Owners(tx)
	if err != nil || len(owners) == 0 {
		return 0, err
	}
	sent, err := Store(tx, Sender{From: about}, owners, notice)
	return sent.ID, err
}

// Withdraw takes back a message that no longer holds, by acking it in its sender's name for
// each recipient who has not. It does nothing if there is no such message.
func Withdraw(tx *hub.Tx, id ID) error {
	var sender unit.ID
	var thread string
	found, err := hub.Found(tx.Row(`SELECT sender, thread FROM message WHERE id = $1`, id).Scan(&sender, &thread))
	if !found {
		return err
	}
	recipients, err := hub.All(tx, hub.Value[unit.ID], `SELECT unit FROM delivery WHERE message = $1 AND acked_at = 0`, id)
	if err != nil {
		return err
	}
	for _, recipient := range recipients {
		if err := addToCounts(tx, recipient, thread, sender, Counts{Unread: -1}); err != nil {
			return err
		}
	}
	if err := closeMessage(tx, id); err != nil {
		return err
	}
	return tx.Exec(`UPDATE delivery SET acked_at = $2, acked_by = $3 WHERE message = $1 AND acked_at = 0`, id, tx.Now, sender)
}
