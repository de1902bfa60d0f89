package notify

import (
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
)

// headStart is how long other machines leave a dialog to its own, which alone can answer it.
const headStart = 15 * time.Second

// view is what the hub says at one moment.
type view struct {
	now time.Time
	// after is how long an item waits before it is notified.
	after time.Duration
	// owner is the person, or zero if the hub does not say which owner they are.
	owner unit.Unit
	items []attention.Item
	// elsewhere has the ids of the dialogs that are on other machines.
	elsewhere map[string]bool
	// claims are nil on a hub that only this machine uses.
	claims claims
}

func readView(tx *hub.Tx, s settings, after time.Duration) (view, error) {
	owners, err := unit.Owners(tx)
	if err != nil {
		return view{}, err
	}
	v := view{now: tx.Now.UTC(), after: after, elsewhere: map[string]bool{}}
	v.owner, _ = unit.OwnerChoice{Flag: s.Owner}.Pick(owners) // The settings are for all of the user's hubs.
	v.items, err = attention.List(tx, attention.Filter{Owner: v.owner.ID})
	if err != nil || !tx.IsOnServer() {
		return v, err
	}
	for _, item := range v.items {
		if item.Kind != attention.Dialog {
			continue
		}
		u, err := unit.Load(tx, item.UnitID)
		if err != nil {
			return view{}, err
		}
		v.elsewhere[item.ID] = u.Elsewhere()
	}
	v.claims, err = readClaims(tx, v.audience())
	return v, err
}

// audience names the person. Two owners may each be told of one item.
func (v view) audience() string { return v.owner.ID.String() }

func (v view) item(id string) (attention.Item, bool) { return findItem(v.items, id) }

func findItem(items []attention.Item, id string) (attention.Item, bool) {
	i := slices.IndexFunc(items, func(item attention.Item) bool { return item.ID == id })
	if i < 0 {
		return attention.Item{}, false
	}
	return items[i], true
}

func (v view) isDue(item attention.Item) bool {
	wait := v.after
	if v.elsewhere[item.ID] {
		wait += headStart
	}
	return !isWithin(wait, item.Since.UTC(), v.now)
}

// isAnothers reports whether another machine has told the person of an item, or is about to.
func (v view) isAnothers(item attention.Item) bool { return v.claims[item.ID].isAnothers(v.now) }

// hasUntold reports whether any item may yet fall to this machine.
func (v view) hasUntold() bool {
	return slices.ContainsFunc(v.items, func(item attention.Item) bool { return !v.claims[item.ID].isFinal() || !v.isAnothers(item) })
}
