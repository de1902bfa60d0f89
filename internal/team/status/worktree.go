package status

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// maxNamesInCell is how many files or units a table names for one worktree.
const maxNamesInCell = 3

// Worktree is how a unit's worktree stands.
type Worktree struct {
	git.Summary
	// Target is the branch that it is compared with. It is empty for a detached HEAD.
	Target string `json:"target"`
	// Comparison is nil if git could not make it.
	*Comparison
	Overlaps []Overlap `json:"overlaps"`
}

// Comparison is a worktree's commits beside its target.
type Comparison struct {
	Ahead       int  `json:"ahead"`
	Files       int  `json:"files_changed"`
	Insertions  int  `json:"insertions"`
	Deletions   int  `json:"deletions"`
	Merged      bool `json:"merged"`
	Conflicting bool `json:"conflicting"`
	// Conflicts is empty for a viewer who is not shown the repository's file names.
	Conflicts []string `json:"conflicts"`
}

// Overlap is the files that another unit's work touches too.
type Overlap struct {
	Unit string `json:"unit"`
	// Files is empty for a viewer who is not shown the repository's file names.
	Files []string `json:"files"`
}

func (w Worktree) String() string {
	parts := []string{w.Summary.String()}
	switch {
	case w.Comparison == nil:
	case w.Merged:
		parts = append(parts, "merged")
	case w.Ahead > 0:
		parts = append(parts, fmt.Sprintf("%d ahead (%s +%d -%d)", w.Ahead, text.Count(w.Files, "file"), w.Insertions, w.Deletions))
	}
	if w.Comparison != nil && w.Conflicting {
		parts = append(parts, strings.TrimSuffix("conflicts in "+listSome(w.Conflicts, maxNamesInCell), " in "))
	}
	var others []string
	for _, overlap := range w.Overlaps {
		others = append(others, overlap.Unit)
	}
	if len(others) > 0 {
		parts = append(parts, "overlaps "+listSome(others, maxNamesInCell))
	}
	return strings.Join(parts, ", ")
}

// listSome gives up to limit names on one line, and counts the rest.
func listSome(names []string, limit int) string {
	const maxName = 200
	var shown []string
	for _, name := range names[:min(len(names), limit)] {
		shown = append(shown, text.Line(name, maxName))
	}
	if len(names) > limit {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-limit))
	}
	return strings.Join(shown, " ")
}

// Survey is how some units' worktrees stand.
type Survey struct {
	units []unit.Unit
	// standings has nil for a unit with no worktree that git can read on this machine.
	standings []*git.Standing
	pairs     []pair
}

// pair is two units, by their places in a Survey, whose work touches the same files.
type pair struct {
	first, second int
	files         []string
}

// SurveyWorktrees asks git about the units' worktrees on this machine.
func SurveyWorktrees(ctx context.Context, units []unit.Unit) Survey {
	worktrees := make([]git.Worktree, len(units))
	for i, u := range units {
		if !u.Elsewhere() {
			worktrees[i] = u.Worktree
		}
	}
	s := Survey{units: units, standings: git.Survey(ctx, worktrees, filepath.Join(config.CacheDir(), "worktrees"))}
	touched := make([][]string, len(units))
	for i, u := range units {
		isOpen := u.Live() || u.NeedsClosing()
		if s.standings[i] == nil || !isOpen || u.Pending == unit.Closing {
			continue
		}
		touched[i] = s.standings[i].Touched()
		for earlier := range i {
			if units[earlier].Worktree.Common != u.Worktree.Common {
				continue
			}
			if files := shared(touched[earlier], touched[i]); len(files) > 0 {
				s.pairs = append(s.pairs, pair{first: earlier, second: i, files: files})
			}
		}
	}
	return s
}

// shared gives what is in both of two sorted lists.
func shared(a, b []string) []string {
	var both []string
	for _, name := range a {
		if _, found := slices.BinarySearch(b, name); found {
			both = append(both, name)
		}
	}
	return both
}

// AddTo fills in the rows of the surveyed units. It names files only within a scope.
func (s Survey) AddTo(rows []Row, scope git.Scope) {
	namesFor := func(i int, names []string) []string {
		if len(names) == 0 || scope.IsLimited() && !scope.Includes(git.Identify(s.units[i].Worktree.Common)) {
			return []string{}
		}
		return names
	}
	for i, standing := range s.standings {
		if standing == nil {
			continue
		}
		rows[i].Worktree = &Worktree{Summary: standing.Summary, Target: standing.Target, Overlaps: []Overlap{}}
		if c := standing.Comparison; c != nil {
			rows[i].Worktree.Comparison = &Comparison{
				Ahead: c.Ahead, Files: c.Files, Insertions: c.Insertions, Deletions: c.Deletions,
				Merged: c.Merged, Conflicting: len(c.Conflicts) > 0, Conflicts: namesFor(i, c.Conflicts),
			}
		}
	}
	for _, p := range s.pairs {
		first := rows[p.first].Worktree
		second := rows[p.second].Worktree
		files := namesFor(p.first, p.files)
		first.Overlaps = append(first.Overlaps, Overlap{Unit: s.units[p.second].Handle, Files: files})
		second.Overlaps = append(second.Overlaps, Overlap{Unit: s.units[p.first].Handle, Files: files})
	}
}
