package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

const (
	// landedTrailer names, in a commit that parley makes, the commit whose work it brings.
	landedTrailer = "Parley-Landed"
	// maxSubject is how much of a title is used in a message, in characters.
	maxSubject = 200
)

var errUnrelated = errors.New("it shares no history with the target")

// merge is what git makes of two commits.
type merge struct {
	tree string
	// isClean can be false with no conflicts, as when a directory was renamed in two ways.
	isClean   bool
	conflicts []string
}

// merge touches no checkout and no ref.
func (t *Target) merge(ctx context.Context, onto, commit string) (merge, error) {
	output, err := t.Repo.With("LC_ALL=C").Run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", onto, commit)
	fields := strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
	switch {
	case ctx.Err() != nil:
		return merge{}, context.Cause(ctx)
	case wasKilled(err):
		return merge{}, err
	case len(fields) > 0: // git prints a tree, and fails, if there are conflicts.
		return merge{tree: fields[0], isClean: err == nil, conflicts: slices.Compact(fields[1:])}, nil
	case err == nil:
		return merge{}, errors.New("git merge-tree gave no tree")
	case strings.Contains(err.Error(), "unrelated histories"):
		return merge{}, errUnrelated
	case strings.Contains(err.Error(), "usage: git merge-tree"):
		return merge{}, fault.New(fault.Unconfirmed, "landing needs git 2.38 or later")
	}
	return merge{}, err
}

// mergeAfter merges a commit as if those that were squashed had been merged.
func (t *Target) mergeAfter(ctx context.Context, onto, commit string, squashed []string) (merge, error) {
	if len(squashed) == 0 {
		return t.merge(ctx, onto, commit)
	}
	grafted, err := t.graft(ctx, onto, append([]string{onto}, squashed...)...)
	if err != nil {
		return merge{}, err
	}
	return t.merge(ctx, grafted, commit)
}

// graft gives a commit's files other parents, and so chooses the base of a merge. No ref ever has the result.
func (t *Target) graft(ctx context.Context, commit string, parents ...string) (string, error) {
	args := []string{"commit-tree", "-m", "graft", commit + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	repo := t.Repo
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} { // Asking again then writes no new object.
		repo = repo.With(role+"_NAME=parley", role+"_EMAIL=parley", role+"_DATE=@0 +0000")
	}
	return repo.Run(ctx, args...)
}

func wasKilled(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited()
}

func (t *Target) treeOf(ctx context.Context, commit string) (string, error) {
	return t.Repo.Run(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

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

// contains reports whether a commit is another, or in its history. One that does not exist is not.
func (t *Target) contains(ctx context.Context, commit, ancestor string) (bool, error) {
	_, err := t.Repo.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit)
	return err == nil, context.Cause(ctx)
}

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

// commitOnto gives the commit that has an item's work on top of head. It is empty if the two
// conflict, or if head has that work already.
func (l *landing) commitOnto(ctx context.Context, head step, it *item) (step, error) {
	tree := it.work.tree
	if head.commit != l.settings.Tip {
		squashed, err := l.findSquashed(ctx, head.commit, it.Commit, it.work.commits)
		if err != nil {
			return step{}, err
		}
		merged, err := l.mergeAfter(ctx, head.commit, it.Commit, squashed)
		if err != nil || !merged.isClean || merged.tree == head.tree {
			return step{}, err
		}
		tree = merged.tree
	}
	if !l.options.Squash && it.work.continues(head.commit, it.Commit) {
		return step{item: it, commit: it.Commit, tree: tree}, nil
	}
	commit, err := l.writeCommit(ctx, head.commit, tree, it)
	return step{item: it, commit: commit, tree: tree}, err
}

// writeCommit uses the identity and the signature that the user's own commit would have.
func (l *landing) writeCommit(ctx context.Context, parent, tree string, it *item) (string, error) {
	repo := l.Repo.AsCaller()
	if l.signs == "" {
		setting, err := repo.Run(ctx, "config", "--type=bool", "--default=false", "commit.gpgsign")
		if err != nil {
			return "", err
		}
		l.signs = setting
	}
	args := []string{"commit-tree", tree, "-p", parent}
	if !l.options.Squash {
		args = append(args, "-p", it.Commit)
	}
	if l.signs == "true" {
		args = append(args, "-S")
	}
	return repo.Feed(ctx, strings.NewReader(l.message(it)), args...)
}

func (l *landing) message(it *item) string {
	title := text.Line(it.Title, maxSubject)
	var paragraphs []string
	if l.options.Squash {
		paragraphs = squashParagraphs(title, it)
	} else {
		paragraphs = []string{fmt.Sprintf("Merge branch '%s' into %s", it.Branch, l.Branch), title}
	}
	trailers := landedTrailer + ": " + it.Commit
	if it.Task != "" {
		trailers = "Parley-Task: " + it.Task + "\n" + trailers
	}
	paragraphs = slices.DeleteFunc(append(paragraphs, trailers), func(paragraph string) bool { return paragraph == "" })
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// squashParagraphs keeps the messages of the commits, since the branch that has them is then deleted.
func squashParagraphs(title string, it *item) []string {
	var messages []string
	for _, commit := range slices.Backward(it.work.commits) {
		if len(commit.parents) == 1 {
			messages = append(messages, commit.detail)
		}
	}
	if title == "" && len(messages) == 1 && messages[0] != "" {
		return messages
	}
	return append([]string{cmp.Or(title, fmt.Sprintf("Squash branch '%s'", it.Branch))}, messages...)
}
