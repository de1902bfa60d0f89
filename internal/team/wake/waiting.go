package wake

import (
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// The most new messages that hooks show: a unit's own, over as many firings as it
// takes, and an owner's.
const maxShown, maxOwnerShown = 40, 8

// Waiting is what a unit has yet to be told.
type Waiting struct {
	Orders []Order     // queued while it was busy
	News   []mail.News // of its own mailbox, and then of the owners'

	unit unit.Unit
}

// WaitingFor gathers it. An attended root is told of each owner's mail, unless
// another root has claimed that owner or onlyOwner names another.
func WaitingFor(tx *hub.Tx, u unit.Unit, onlyOwner string) (w Waiting, err error) {
	own, err := mail.NewsFor(tx, u.ID, u, maxShown)
	if w.unit, w.News = u, []mail.News{own}; err != nil {
		return w, err
	}
	w.Orders, err = hub.All(tx, func(row hub.Row) (o Order, err error) {
		err = row.Scan(&o.From, &o.Words)
		return o, err
	}, `SELECT caller, words FROM ring WHERE unit = $1 AND kind = 'queued' ORDER BY made`, u.ID)
	if err != nil || !u.IsRoot() || !u.Attended {
		return w, err
	}
	owners, err := unit.Owners(tx)
	if err != nil {
		return w, err
	}
	chosen, _ := unit.Origin{}.PickOwner(owners, onlyOwner)
	for _, owner := range owners {
		claimant, err := unit.Claimant(tx, owner)
		if err != nil {
			return w, err
		}
		if claimant.ID != u.ID && (claimant.ID != 0 || onlyOwner != "" && chosen.ID != owner.ID) {
			continue
		}
		news, err := mail.NewsFor(tx, u.ID, owner, maxOwnerShown)
		if err != nil {
			return w, err
		}
		w.News = append(w.News, news)
	}
	return w, nil
}

// Rings reports whether any of it is worth a turn.
func (w Waiting) Rings() bool {
	return len(w.Orders) > 0 || slices.ContainsFunc(w.News, func(n mail.News) bool {
		return len(n.Messages) > 0 && (n.Box.ID == w.unit.ID || n.Box.Claimant == w.unit.ID)
	})
}
