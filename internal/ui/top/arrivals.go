package top

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/work/attention"
)

// arrivals tracks the items that have come since the dashboard opened.
type arrivals struct {
	// loads counts the snapshots, and firstLoad has for each item the one that brought it.
	loads     int
	firstLoad map[string]int
	// unseen has the ids of those that have yet to be on the screen.
	unseen map[string]bool
}

// admit sorts the latest arrivals to the top, and reports whether any has just come. The others
// keep their order of urgency.
func (a *arrivals) admit(items []attention.Item) (hasNew bool) {
	a.loads++
	firstLoad := map[string]int{}
	unseen := map[string]bool{}
	for _, item := range items {
		firstLoad[item.ID] = cmp.Or(a.firstLoad[item.ID], a.loads)
		isNew := a.loads > 1 && firstLoad[item.ID] == a.loads
		if isNew || a.unseen[item.ID] {
			unseen[item.ID] = true
		}
		hasNew = hasNew || isNew
	}
	a.firstLoad = firstLoad
	a.unseen = unseen
	slices.SortStableFunc(items, func(x, y attention.Item) int { return cmp.Compare(firstLoad[y.ID], firstLoad[x.ID]) })
	return hasNew
}

// banner names the latest item that has not been on the screen, or is empty.
func (a *arrivals) banner(s *app.Snapshot) string {
	i := slices.IndexFunc(s.Needs, func(item attention.Item) bool { return a.unseen[item.ID] })
	if i < 0 {
		return ""
	}
	item := s.Needs[i]
	return fmt.Sprintf("● %d new in Needs you: %s %s %s", len(a.unseen), kindLabel(item).text, item.About(), item.Summary)
}
