package digest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
	"github.com/parley/parley/internal/work/task"
)

// Usage is what was used in a period. Each list has the most tokens first.
type Usage struct {
	Total     Sum          `json:"total"`
	Harnesses []HarnessSum `json:"harnesses"`
	// Tasks leaves out what was used for no task.
	Tasks []TaskSum `json:"tasks"`
}

// Sum is the usage of several units.
type Sum struct {
	harness.Usage
	// UnpricedTokens are those of Tokens for which the harness gave no dollars.
	UnpricedTokens int64 `json:"unpriced_tokens"`
}

func (s Sum) with(used harness.Usage) Sum {
	s.Usage = s.Plus(used)
	if used.CostUSD == 0 {
		s.UnpricedTokens += used.Tokens()
	}
	return s
}

// HarnessSum is one harness's part of a Usage.
type HarnessSum struct {
	Harness string `json:"harness"`
	Sum
}

// TaskSum is one task's part of a Usage.
type TaskSum struct {
	Task       string       `json:"task"`
	State      task.State   `json:"state"`
	Repository git.Identity `json:"repository"`
	Sum
}

// UsageSince adds up what the units in a scope have used since a time, whenever they began.
func UsageSince(tx *hub.Tx, start hub.Time, scope git.Scope) (Usage, error) {
	shares, err := sharesIn(tx, start, scope)
	if err != nil {
		return Usage{}, err
	}
	used := Usage{Harnesses: []HarnessSum{}, Tasks: []TaskSum{}}
	byHarness := map[string]Sum{}
	byTask := map[task.Key]Sum{}
	for _, share := range shares {
		used.Total = used.Total.with(share.Usage)
		byHarness[share.Harness] = byHarness[share.Harness].with(share.Usage)
		if key := task.Key(share.Task); key != 0 {
			byTask[key] = byTask[key].with(share.Usage)
		}
	}
	for name, sum := range byHarness {
		used.Harnesses = append(used.Harnesses, HarnessSum{Harness: name, Sum: sum})
	}
	tasks, err := task.ByKey(tx, slices.Collect(maps.Keys(byTask)))
	if err != nil {
		return Usage{}, err
	}
	for _, t := range tasks {
		if scope.Includes(t.Repository) {
			used.Tasks = append(used.Tasks, TaskSum{Task: t.ID, State: t.Row().State, Repository: t.Repository, Sum: byTask[t.Key]})
		}
	}
	slices.SortFunc(used.Harnesses, func(a, b HarnessSum) int {
		return cmp.Or(cmp.Compare(b.Tokens(), a.Tokens()), cmp.Compare(a.Harness, b.Harness))
	})
	slices.SortFunc(used.Tasks, func(a, b TaskSum) int {
		return cmp.Or(cmp.Compare(b.Tokens(), a.Tokens()), cmp.Compare(a.Task, b.Task))
	})
	return used, nil
}

func sharesIn(tx *hub.Tx, start hub.Time, scope git.Scope) ([]usage.Share, error) {
	shares, err := usage.Since(tx, start)
	if err != nil || !scope.IsLimited() {
		return shares, err
	}
	var ids []unit.ID
	for _, share := range shares {
		ids = append(ids, share.Unit)
	}
	byID, err := unit.ByID(tx, ids)
	if err != nil {
		return nil, err
	}
	units := slices.Collect(maps.Values(byID))
	unit.FindRepositories(tx, units)
	isOutside := map[unit.ID]bool{}
	for _, u := range units {
		isOutside[u.ID] = !scope.Includes(u.Repository)
	}
	return slices.DeleteFunc(shares, func(share usage.Share) bool { return isOutside[share.Unit] }), nil
}
