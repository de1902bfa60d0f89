package wake

import (
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// The most new messages that hooks show.
const (
	maxShown      = 40 // of a unit's own, over as many hooks as that takes
	maxOwnerShown = 8
)

// Backlog is what a unit has yet to be told.
type Backlog struct {
	// Orders were queued while it was busy.
	Orders []Order
	// OmittedOrders is how many of the last orders there was no room for. They stay queued.
	OmittedOrders int
	// News is of its own mailbox, and then of the owners'.
	News []mail.News

	unit unit.Unit
}

// LoadBacklog gathers a unit's backlog. A root session that a person types into is told of
// each owner's mail, unless another has claimed that owner or onlyOwner names another owner.
// Of the mail that was sent from other repositories, it gets only a count.
func LoadBacklog(tx *hub.Tx, u unit.Unit, onlyOwner string) (Backlog, error) {
	own, err := mail.NewsFor(tx, u.ID, u, maxShown)
	if err != nil {
		return Backlog{}, err
	}
	orders, err := queuedOrders(tx, u.ID)
	if err != nil {
		return Backlog{}, err
	}
	backlog := Backlog{Orders: orders, News: []mail.News{own}, unit: u}
	if !seesOwnersMail(u) {
		return backlog, nil
	}
	owners, err := unit.Owners(tx)
	if err != nil {
		return Backlog{}, err
	}
	chosen, _ := unit.OwnerChoice{Env: onlyOwner}.Pick(owners) // A wrong name chooses none.
	for _, owner := range owners {
		isWanted := onlyOwner == "" || owner.ID == chosen.ID || owner.Claimant == u.ID
		if !isWanted {
			continue
		}
		news, err := ownersNews(tx, u, owner)
		if err != nil {
			return Backlog{}, err
		}
		backlog.News = append(backlog.News, news...)
	}
	return backlog, nil
}

func seesOwnersMail(u unit.Unit) bool { return u.IsRoot() && u.Attended }

// ownersNews is what a root session is told of one owner's mail, if anything. Another session's
// claim takes all the mail that the claimant may be shown.
func ownersNews(tx *hub.Tx, root, owner unit.Unit) ([]mail.News, error) {
	claimant, err := unit.Claimant(tx, owner)
	if err != nil {
		return nil, err
	}
	here := root.FindRepository(tx)
	if claimant.ID == 0 || claimant.ID == root.ID {
		news, err := mail.NewsWithin(tx, git.Within(here), root.ID, owner, maxOwnerShown)
		return []mail.News{news}, err
	}
	if git.Within(claimant.FindRepository(tx)).Includes(here) {
		return nil, nil
	}
	news, err := mail.NewsWithin(tx, git.OnlyWithin(here), root.ID, owner, maxOwnerShown)
	news.Elsewhere = 0
	return []mail.News{news}, err
}

// isWorthATurn reports whether any of it is the unit's to act on. An owner's mail is so
// only for the session that has claimed that owner.
func (b Backlog) isWorthATurn() bool {
	return len(b.Orders) > 0 || slices.ContainsFunc(b.News, func(news mail.News) bool {
		isItsOwn := news.Box.ID == b.unit.ID || news.Box.Claimant == b.unit.ID
		mayHoldMore := len(news.Messages) >= maxShown
		return isItsOwn && (mayHoldMore || slices.ContainsFunc(news.Messages, needsATurn))
	})
}

// needsATurn is false for a message that can wait until the unit's model runs anyway.
func needsATurn(m mail.Message) bool { return m.Notice != mail.Overlap }

// HoldTurn reports whether the end of a turn is to be held back for the backlog. If it is
// held for mail, that counts against the budget.
func (b Backlog) HoldTurn(tx *hub.Tx) (bool, error) {
	if len(b.Orders) > 0 {
		return true, nil
	}
	if !b.isWorthATurn() {
		return false, nil
	}
	if allowed, err := checkBudget(tx, b.unit); !allowed {
		return false, err
	}
	held := attempt{unit: b.unit.ID, kind: heldTurn, token: newToken()}
	return true, held.insert(tx, tx.Now)
}
