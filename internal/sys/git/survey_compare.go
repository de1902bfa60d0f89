package git

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/text"
)

var (
	// commitID matches a whole id. A worktree's record comes from the hub, so its base may be anything.
	commitID = text.Pattern(`^[0-9a-f]{40,64}$`)
	// madeCommit matches the reflog's message for a new commit that is not a merge.
	madeCommit = text.Pattern(`^(commit|commit \((amend|initial|cherry-pick)\)|cherry-pick|revert|am): `)
)

// comparedCommits are all that a Comparison depends on.
type comparedCommits struct{ Head, Branch, Target, Base string }

// Comparison is a worktree's commits beside its target.
type Comparison struct {
	// Ahead counts the commits that the target lacks.
	Ahead int
	// Files, Insertions and Deletions are the diffstat since the two histories parted.
	Files, Insertions, Deletions int
	// Merged is set if it has work of its own, and the target has all of that work.
	Merged bool
	// Conflicts are the files in which a merge would conflict.
	Conflicts []string
	// OwnFiles are the files of the diffstat, less those that were changed before the worktree was made.
	OwnFiles []string
}

func (r Repo) compare(ctx context.Context, c comparedCommits, common string) (Comparison, error) {
	if !commitID().MatchString(c.Head) || !commitID().MatchString(c.Target) {
		return Comparison{}, errors.New("there is no commit to compare")
	}
	isUntouched := c.Head == c.Base
	if isUntouched && c.Base == c.Target {
		return Comparison{}, nil
	}
	fork, err := r.Run(ctx, "merge-base", c.Target, c.Head)
	if err != nil {
		return Comparison{}, err
	}
	if fork == c.Head {
		hasOwnWork, err := r.hasOwnWork(ctx, c)
		return Comparison{Merged: hasOwnWork}, err
	}
	comparison, err := r.measure(ctx, c, fork)
	if err != nil || fork == c.Target {
		return comparison, err
	}
	merge, err := r.tryMerge(ctx, mergeOf{common: common, fork: fork, target: c.Target, head: c.Head})
	if err != nil {
		return Comparison{}, err
	}
	comparison.Conflicts = merge.conflicts
	comparison.Merged = merge.changesNothing && comparison.Files > 0 // It was squashed, or picked.
	return comparison, nil
}

// hasOwnWork tells a branch whose commits were merged from one that has only followed its
// target. Their histories may be the same, so only the branch's reflog can.
func (r Repo) hasOwnWork(ctx context.Context, c comparedCommits) (bool, error) {
	if c.Head == c.Base || c.Branch == detachedHead {
		return false, nil
	}
	out, err := r.Run(ctx, "log", "--walk-reflogs", "--format=%H %gs", "refs/heads/"+c.Branch, "--")
	if err != nil {
		return false, err
	}
	// The newest entry is first. A rebase carries the commits before it, and a reset may drop them.
	tip := c.Head
	followsRebase := false
	for entry := range strings.SplitSeq(out, "\n") {
		commit, message, _ := strings.Cut(entry, " ")
		if followsRebase {
			tip = commit
		}
		followsRebase = strings.Contains(message, "(finish): ") && !madeCommit().MatchString(message)
		if !madeCommit().MatchString(message) {
			continue
		}
		dropped, err := r.Run(ctx, "rev-list", "-1", commit, "--not", tip, "--")
		if err != nil || dropped == "" {
			return err == nil, err
		}
	}
	return false, nil
}

// measure fills in the counts and the files.
func (r Repo) measure(ctx context.Context, c comparedCommits, fork string) (Comparison, error) {
	count, err := r.Run(ctx, "rev-list", "--count", c.Head, "--not", c.Target, "--")
	if err != nil {
		return Comparison{}, err
	}
	comparison, err := r.diffstat(ctx, fork, c.Head)
	if err != nil {
		return Comparison{}, err
	}
	comparison.Ahead, err = strconv.Atoi(count)
	if err != nil || c.Base == fork || !commitID().MatchString(c.Base) {
		return comparison, err
	}
	sinceBase, err := r.List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", c.Base, c.Head)
	slices.Sort(sinceBase)
	comparison.OwnFiles = slices.DeleteFunc(comparison.OwnFiles, func(path string) bool {
		_, isOwn := slices.BinarySearch(sinceBase, path)
		return !isOwn
	})
	return comparison, err
}

func (r Repo) diffstat(ctx context.Context, from, to string) (Comparison, error) {
	entries, err := r.List(ctx, "diff-tree", "-r", "-z", "-M", "--numstat", "--no-ext-diff", "--no-textconv", from, to)
	var c Comparison
	// An entry is "ADDED\tDELETED\tPATH". A rename has no path there, and its two paths follow.
	pathsToFollow := 0
	for _, entry := range entries {
		if pathsToFollow > 0 {
			c.OwnFiles = append(c.OwnFiles, entry)
			pathsToFollow--
			continue
		}
		added, rest, _ := strings.Cut(entry, "\t")
		deleted, path, _ := strings.Cut(rest, "\t")
		c.Files++
		c.Insertions += countOrZero(added)
		c.Deletions += countOrZero(deleted)
		if path == "" {
			pathsToFollow = 2
		} else {
			c.OwnFiles = append(c.OwnFiles, path)
		}
	}
	return c, err
}

// countOrZero reads a count of lines. A binary file has a dash for one.
func countOrZero(field string) int {
	count, _ := strconv.Atoi(field)
	return count
}
