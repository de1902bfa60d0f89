package wake

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// The budget keeps two agents from thanking each other for ever.
const (
	maxRings     = 20
	budgetWindow = 10 * time.Minute
)

// Receipt is what a sender is told: the message is stored, and this is how far
// each doorbell got.
type Receipt struct {
	ID         mail.ID   `json:"id"`
	Thread     string    `json:"thread"`
	Deliveries []Outcome `json:"deliveries"`
	Repeated   bool      `json:"repeated,omitempty"`
}

// Announce rings a stored message's recipients, all at once. Whatever happens,
// the send stands.
func (w Waker) Announce(ctx context.Context, sent mail.Sent) Receipt {
	receipt := Receipt{sent.ID, sent.Thread, make([]Outcome, len(sent.To)), sent.Repeated}
	if len(sent.To) == 1 {
		receipt.Deliveries[0] = w.announce(ctx, sent, sent.To[0])
		return receipt
	}
	var bells sync.WaitGroup
	for i, u := range sent.To {
		bells.Go(func() { receipt.Deliveries[i] = w.announce(ctx, sent, u) })
	}
	bells.Wait()
	return receipt
}

func (w Waker) announce(ctx context.Context, sent mail.Sent, to unit.Unit) Outcome {
	var err, unnotified error
	rung := to
	if to.Kind == unit.Owner && !sent.Quiet && !sent.Repeated {
		unnotified = w.notifyOwner(ctx, to)
		if to.Claimant != 0 {
			rung, err = w.get(ctx, to.Claimant)
		}
	}
	switch {
	case err != nil:
	case to.Kind != unit.Script && !to.Live():
		err = errExited
	case sent.Repeated:
		err = skipped("it was sent before")
	case sent.Quiet:
		err = skipped("--no-nudge")
	case rung.ID == sent.Author:
		err = skipped("it is the sender")
	default:
		err = w.deliver(ctx, rung, ring{unit: rung.ID, kind: bell, since: sent.SentAt})
	}
	if errors.Is(err, errMerged) {
		err = nil
	}
	o := outcome(rung, err)
	o.To = to.Handle
	if w.needsWatcher(rung, o, sent.SentAt) {
		_ = w.Background("--for", rung.ID.String(), "--until-rung") // Its next hook will do otherwise.
	}
	switch {
	case unnotified != nil:
		o.Warning = unnotified.Error()
	case sent.Action != "" && w.Caller.Self.ID == 0:
		o.Warning = w.Caller.Name() + " cannot hold a decision, so this cannot be approved; a job gets a handle from: parley run --handle NAME -- COMMAND"
	case errors.Is(err, errExited) && rung.ID == to.ID:
		o.Warning = to.Handle + " has exited; the mail is kept for it"
	case o.Status == Deferred, o.Status == Failed, o.Fix != "":
		o.Warning = fmt.Sprintf("the mail is stored, but %s was not woken: %s", rung.Handle, o.Reason)
		if o.Fix != "" {
			o.Warning += "; " + o.Fix
		}
	}
	return o
}

// needsWatcher reports whether a process has to stay and see a doorbell through. A turn
// that is interrupted or vetoed ends with no hook. A child has its own watcher, and
// earlier mail has started one.
func (w Waker) needsWatcher(u unit.Unit, o Outcome, sentAt hub.Time) bool {
	isFirst := u.Due == 0 || u.Due == sentAt
	if u.Parent != 0 || !isFirst {
		return false
	}
	return o.Fix != "" || o.Status != Skipped && w.target(u).hasScreen()
}

var errMerged = errors.New("another doorbell woke it for this mail too")

// admit says why a bell should not be rung now, if there is a reason.
func (r ring) admit(tx *hub.Tx, u unit.Unit) (refusal, err error) {
	waiting, err := WaitingFor(tx, u, "")
	if err != nil {
		return nil, err
	}
	taken, err := hub.Value[hub.Time](tx.Row(`SELECT coalesce(max(taken), 0) FROM ring WHERE unit = $1 AND kind = 'bell'`, u.ID))
	if err != nil {
		return nil, err
	}
	if !waiting.Rings() || !u.Hooked && u.Due == 0 {
		refusal = skipped("it has seen the mail already")
		if taken != 0 && taken >= r.since {
			refusal = errMerged
		}
		_, err = unit.Update(tx, u.ID, func(u *unit.Unit) { u.Due = 0 })
		return refusal, err
	}
	if ok, err := withinBudget(tx, u); err != nil || !ok {
		refusal = passing(fmt.Sprintf("it has been rung %d times in %v minutes, so its mail waits", maxRings, budgetWindow.Minutes()))
		return refusal, errors.Join(err, postpone(tx, u.ID, budgetWindow/maxRings))
	}
	return nil, nil
}

// MayHold reports whether the end of a turn may be held back for what is waiting,
// and if so counts that as a ring.
func (w Waiting) MayHold(tx *hub.Tx) (bool, error) {
	if len(w.Orders) > 0 || !w.Rings() {
		return len(w.Orders) > 0, nil
	}
	if ok, err := withinBudget(tx, w.unit); !ok {
		return false, err
	}
	return true, ring{unit: w.unit.ID, kind: hold, token: newToken()}.insert(tx, tx.Now)
}

// withinBudget reports whether u may be rung again. The first time that it may
// not, the owners are told.
func withinBudget(tx *hub.Tx, u unit.Unit) (bool, error) {
	var rings, told int
	err := tx.Row(`SELECT count(*) FILTER (WHERE kind IN ('bell', 'hold')), count(*) FILTER (WHERE kind = 'excess')
		FROM ring WHERE unit = $1 AND made > $2`, u.ID, tx.Now.Add(-budgetWindow)).Scan(&rings, &told)
	if err != nil || rings < maxRings || told > 0 {
		return err == nil && rings < maxRings, err
	}
	owners, err := unit.Owners(tx)
	if err == nil && len(owners) > 0 {
		_, err = mail.Store(tx, mail.Sender{From: u}, owners, mail.Draft{
			Subject: u.Handle + " is being woken too often", Request: mail.Request{Notice: mail.Flooded},
			Body: fmt.Sprintf("It was rung %d times in %v minutes, so its mail now waits. Two agents may be answering each other in a loop.",
				rings, budgetWindow.Minutes()),
		})
	}
	if err == nil {
		err = event.Log(tx, u.Author(), event.BudgetExceeded, event.Data{"budget": "doorbells", "limit": maxRings, "used": rings})
	}
	if err != nil {
		return false, err
	}
	return false, ring{unit: u.ID, kind: excess, token: newToken()}.insert(tx, tx.Now)
}
