package land

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"

	"github.com/parley/parley/internal/lists"
)

// namesLanded matches the trailer that names a landed commit.
var namesLanded = text.Pattern(`(?m)^` + landedTrailer + `: ([0-9a-f]{40,64})$`)

// landed gives the commit that parley made this one to land, if it did. The trailer comes last,
// after the messages that a squash keeps.
func (e logEntry) landed() string {
	found := namesLanded().FindAllStringSubmatch(e.detail, -1)
	if len(found) == 0 {
		return ""
	}
	return found[len(found)-1][1]
}

// brings reports whether parley made this commit to land another.
func (e logEntry) brings(commit string) bool {
	return strings.Contains(e.detail, landedTrailer+": "+commit)
}

// findSquashed lists the commits that parley has landed as a squash, still in force, and that have any
// of a branch's commits in their history. A merge from where the branch parted would bring back what
// either has since taken out.
func (t *Target) findSquashed(ctx context.Context, tip, commit string, commits []logEntry) ([]string, error) {
	landings, err := t.log(ctx, "%B", "--no-merges", "--fixed-strings", "--grep="+landedTrailer, commit+".."+tip, "--")
	if err != nil {
		return nil, err
	}
	landings = slices.DeleteFunc(landings, func(e logEntry) bool { return e.landed() == "" || len(e.parents) == 0 })
	if len(landings) == 0 {
		return nil, nil
	}
	isShared, err := t.findSharers(ctx, tip, landings, commits)
	if err != nil {
		return nil, err
	}
	var squashed []string
	for _, landing := range landings {
		if !isShared[landing.landed()] {
			continue
		}
		isUndone, err := t.isUndone(ctx, tip, landing.id, span{start: landing.parents[0], end: landing.id})
		if err != nil {
			return nil, err
		}
		if !isUndone {
			squashed = append(squashed, landing.landed())
		}
	}
	return lists.Union(squashed), nil
}

// findSharers gives a set that holds each landed commit that is one of commits, or is built on one.
func (t *Target) findSharers(ctx context.Context, tip string, landings, commits []logEntry) (map[string]bool, error) {
	revisions := []string{"^" + tip}
	for _, landing := range landings {
		revisions = append(revisions, landing.landed())
	}
	history, err := t.Repo.Feed(ctx, lines(revisions), "rev-list", "--ignore-missing", "--parents", "--topo-order", "--reverse", "--stdin")
	if err != nil {
		return nil, err
	}
	isShared := lists.Set(idsOf(commits))
	for line := range strings.Lines(history) {
		ids := strings.Fields(line)
		if slices.ContainsFunc(ids, func(id string) bool { return isShared[id] }) {
			isShared[ids[0]] = true
		}
	}
	return isShared, nil
}
