package land

import (
	"context"
	"io"
	"slices"
	"strings"
)

// logEntry is a commit, as the listings of this package give it.
type logEntry struct {
	id      string
	parents []string
	detail  string
}

// log lists commits, newest first, each with the detail that a placeholder of git log gives.
func (t *Target) log(ctx context.Context, detail string, args ...string) ([]logEntry, error) {
	fixed := []string{"--literal-pathspecs", "-c", "log.follow=false", "log", "--no-show-signature", "-z", "--format=%H %P%n" + detail}
	records, err := t.Repo.List(ctx, slices.Concat(fixed, args)...)
	if err != nil {
		return nil, err
	}
	var entries []logEntry
	for _, record := range records {
		header, rest, _ := strings.Cut(record, "\n")
		ids := strings.Fields(header)
		entries = append(entries, logEntry{id: ids[0], parents: ids[1:], detail: strings.TrimSpace(rest)})
	}
	return entries, nil
}

func idsOf(commits []logEntry) []string {
	ids := make([]string, len(commits))
	for i, e := range commits {
		ids[i] = e.id
	}
	return ids
}

// revList lists the commits that the revisions select. It passes over any that git has pruned.
func (t *Target) revList(ctx context.Context, revisions []string, flags ...string) ([]string, error) {
	args := slices.Concat([]string{"--literal-pathspecs", "rev-list", "--ignore-missing"}, flags, []string{"--stdin"})
	output, err := t.Repo.Feed(ctx, lines(revisions), args...)
	return strings.Fields(output), err
}

// lines is the input for a git command that takes one item on each line.
func lines(items []string) io.Reader { return strings.NewReader(strings.Join(items, "\n") + "\n") }

// change is a path that differs between two trees. A rename is a deletion and an addition.
type change struct {
	path      string
	isAdded   bool
	isDeleted bool
	// isRetyped is set if it becomes another of a file, a link and a submodule.
	isRetyped bool
}

func (t *Target) changes(ctx context.Context, from, to string) ([]change, error) {
	fields, err := t.Repo.List(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none", from, to, "--")
	if err != nil {
		return nil, err
	}
	var changes []change
	for pair := range slices.Chunk(fields, 2) {
		changes = append(changes, change{path: pair[1], isAdded: pair[0] == "A", isDeleted: pair[0] == "D", isRetyped: pair[0] == "T"})
	}
	return changes, nil
}

func pathsOf(changes []change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.path
	}
	return paths
}
