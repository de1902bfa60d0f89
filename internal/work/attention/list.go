package attention

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Filter narrows the list.
type Filter struct {
	// Owner leaves out what belongs to another owner, unless it is zero. What belongs to no
	// owner, such as a root session's dialog, is listed for each.
	Owner unit.ID
	Scope git.Scope
	// NameOwner is for a reader with a mailbox of its own, whose mail commands need --owner.
	NameOwner bool
}

// byUrgency has first what holds up an agent's work.
var byUrgency = []Kind{Dialog, Approval, Question, StuckTask, Obstacle, Crash, FailedJob}

// List gives all that needs the person: the most urgent kind first, and within a kind the oldest.
// Its cost grows with the items and the live units, and not with the hub.
func List(tx *hub.Tx, f Filter) ([]Item, error) {
	s, err := loadState(tx)
	if err != nil {
		return nil, err
	}
	items := []Item{}
	for _, c := range s.candidates() {
		isAnothers := f.Owner != 0 && len(c.owners) > 0 && !slices.Contains(c.owners, f.Owner)
		if isAnothers || !f.Scope.Includes(c.Repository) {
			continue
		}
		needsOwnerFlag := f.NameOwner || s.ownerCount > 1
		if needsOwnerFlag && strings.HasPrefix(c.Next, command("mail")) && len(c.owners) > 0 {
			c.Next += " --owner " + text.Shell(s.units[cmp.Or(f.Owner, c.owners[0])].Handle)
		}
		items = append(items, c.Item)
	}
	slices.SortStableFunc(items, func(a, b Item) int {
		urgency := cmp.Compare(slices.Index(byUrgency, a.Kind), slices.Index(byUrgency, b.Kind))
		return cmp.Or(urgency, cmp.Compare(a.Since, b.Since))
	})
	return items, nil
}
