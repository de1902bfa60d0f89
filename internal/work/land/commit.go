package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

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

func (l *landing) writeCommit(ctx context.Context, parent, tree string, it *item) (string, error) {
	if l.options.Squash {
		return l.commitTree(ctx, tree, l.message(it), parent)
	}
	return l.commitTree(ctx, tree, l.message(it), parent, it.Commit)
}

// commitTree uses the identity and the signature that the user's own commit would have.
func (l *landing) commitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	repo := l.Repo.AsCaller()
	if l.signs == "" {
		setting, err := repo.Run(ctx, "config", "--type=bool", "--default=false", "commit.gpgsign")
		if err != nil {
			return "", err
		}
		l.signs = setting
	}
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if l.signs == "true" {
		args = append(args, "-S")
	}
	return repo.Feed(ctx, strings.NewReader(message), args...)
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
