package unit

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/text"
)

// ShellAddress returns the return address with this name, user@host. Its ID is zero until
// it has been saved.
func ShellAddress(tx *hub.Tx, name string) (Unit, error) {
	u, err := Holder(tx, name)
	if err != nil || u.ID != 0 {
		return u, err
	}
	u, _ = Step(Unit{Kind: Shell, Handle: name, folded: text.Fold(name)}, Input{Trigger: Registered, At: tx.Now})
	return u, nil
}

// RequestWake marks a unit as due to be woken now, unless it is marked already. Because
// the mark is stored with the mail, it outlasts a sender that cannot wake the unit.
func RequestWake(tx *hub.Tx, id ID) error {
	return tx.Exec(`UPDATE unit SET wake_at = $2 WHERE id = $1 AND handle_status = 'held' AND wake_at = 0`, id, tx.Now)
}

// PostponeWake moves a unit's wake-up to another time, if it has one.
func PostponeWake(tx *hub.Tx, id ID, until hub.Time) error {
	return tx.Exec(`UPDATE unit SET wake_at = $2 WHERE id = $1 AND wake_at <> 0`, id, until)
}

// CancelWake removes the mark that RequestWake made.
func CancelWake(tx *hub.Tx, id ID) error {
	return tx.Exec(`UPDATE unit SET wake_at = 0 WHERE id = $1`, id)
}

// OweReport records that a child has had a message from its parent.
func OweReport(tx *hub.Tx, child ID) error {
	return tx.Exec(`UPDATE unit SET owes_report = TRUE WHERE id = $1`, child)
}

// MarkReported records that a child has answered its parent.
func MarkReported(tx *hub.Tx, child ID) error {
	return tx.Exec(`UPDATE unit SET owes_report = FALSE WHERE id = $1`, child)
}

// TakeOrder records that u has been given a nudge. That adds to its brief, if it has one, so
// it owes a report again.
func (u *Unit) TakeOrder() { u.OwesReport = u.OwesReport || u.Thread != "" }
