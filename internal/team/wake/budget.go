package wake

import (
	"fmt"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// The budget keeps two agents from thanking each other for ever.
const (
	maxWakeUps   = 20
	budgetWindow = 10 * time.Minute
)

// admit says why a unit should not be woken now for the mail that was stored at mailAt.
func admit(tx *hub.Tx, u unit.Unit, mailAt hub.Time) (result, error) {
	if u.Recorded() == unit.Limited {
		return admitLimited(tx, u)
	}
	backlog, err := LoadBacklog(tx, u, "")
	if err != nil {
		return proceed, err
	}
	// With no hooks, mail is never marked as shown, so only the mark says what is new.
	wokenAlready := !u.Hooked && u.WakeAt == 0
	if !backlog.isWorthATurn() || wokenAlready {
		return needsNoWakeUp(tx, u.ID, mailAt)
	}
	allowed, err := checkBudget(tx, u)
	if err != nil || allowed {
		return proceed, err
	}
	reason := fmt.Sprintf("it has been woken %d times in %v minutes, so its mail waits", maxWakeUps, budgetWindow.Minutes())
	return tryLater(reason), unit.PostponeWake(tx, u.ID, tx.Now.Add(budgetWindow/maxWakeUps))
}

// needsNoWakeUp gives taken if another process has woken the unit for the same mail.
func needsNoWakeUp(tx *hub.Tx, id unit.ID, mailAt hub.Time) (result, error) {
	if err := unit.CancelWake(tx, id); err != nil {
		return proceed, err
	}
	wokenAt, err := lastWokenForMail(tx, id)
	if err != nil {
		return proceed, err
	}
	if wokenAt != 0 && wokenAt >= mailAt {
		return taken, nil
	}
	return skipped("it has seen the mail already"), nil
}

// checkBudget reports whether u may be woken again. The first time that it may not, the
// owners are told.
func checkBudget(tx *hub.Tx, u unit.Unit) (allowed bool, err error) {
	var used, warnings int
	err = tx.Row(`SELECT count(*) FILTER (WHERE kind IN ($3, $4)), count(*) FILTER (WHERE kind = $5)
		FROM wakeup WHERE unit = $1 AND made > $2`, u.ID, tx.Now.Add(-budgetWindow), forMail, heldTurn, overBudget).Scan(&used, &warnings)
	switch {
	case err != nil:
		return false, err
	case used < maxWakeUps:
		return true, nil
	case warnings > 0:
		return false, nil
	}
	return false, reportOverBudget(tx, u, used)
}

// tellOfFlood does not repeat a notice that nobody has dealt with yet.
func tellOfFlood(tx *hub.Tx, u unit.Unit, used int) error {
	open, err := mail.OpenNotices(tx, mail.Flooded)
	if err != nil || slices.ContainsFunc(open, func(m mail.Message) bool { return m.SenderID == u.ID }) {
		return err
	}
	_, err = mail.TellOwners(tx, u, mail.Draft{
		Subject: u.Handle + " is being woken too often",
		Body: fmt.Sprintf("It was woken %d times in %v minutes, so its mail now waits. Two agents may be answering each other in a loop.",
			used, budgetWindow.Minutes()),
		Request: mail.Request{Notice: mail.Flooded},
	})
	return err
}

func reportOverBudget(tx *hub.Tx, u unit.Unit, used int) error {
	if err := tellOfFlood(tx, u, used); err != nil {
		return err
	}
	data := event.Data{"budget": "doorbells", "limit": maxWakeUps, "used": used}
	if err := event.Log(tx, u.Author(), event.BudgetExceeded, data); err != nil {
		return err
	}
	warning := attempt{unit: u.ID, kind: overBudget, token: newToken()}
	return warning.insert(tx, tx.Now)
}
