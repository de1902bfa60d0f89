package dispatch

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
)

// maxListedCommits is how many of a worker's commits its result lists.
const maxListedCommits = 20

// What a writer is told about committing.
const (
	commitForYou = " You have a worktree and a branch of your own. Stay on that branch, and do not push. You need not commit: " +
		"whatever you leave is committed for you, but for ignored and secret-like files, so delete any scratch files."
	commitYourself = "\n\nYou have a worktree and a branch of your own. Commit your work there before you report, and do not push. " +
		"If you cannot commit, say so in your report."
)

// Work is what a worker has left in its worktree.
type Work struct {
	git.Summary
	// Commits are the newest that it has made, each as its short name and subject. They are nil if git could not list them.
	Commits []string `json:"commits"`
}

func (w *Work) listCommits(ctx context.Context, worktree git.Worktree) {
	if !worktree.IsZero() && w.Head != "" {
		w.Commits, _ = worktree.CommitsUpTo(ctx, w.Head, maxListedCommits)
	}
}

// commitLeftovers commits what a headless writer has left in its worktree. Most cannot do that
// themselves, as nobody is there to approve a command.
func (run *oneShot) commitLeftovers(ctx context.Context, result *Result) {
	committed, err := run.worker.Worktree.CommitUnreviewed(ctx, run.request.name.Brief, secret.IsSuggestedByName)
	if err != nil {
		result.Notes = append(result.Notes, "its changes could not be committed: "+err.Error())
		return
	}
	if len(committed.Withheld) > 0 {
		withheld := text.Line(strings.Join(committed.Withheld, ", "), 1000)
		result.Notes = append(result.Notes, "left uncommitted, as they may hold secrets: "+withheld)
	}
}

// describeWork says where a one-shot unit's changes are, and how to see them.
func (run *oneShot) describeWork(ctx context.Context, result *Result) {
	worktree := run.worker.Worktree
	switch {
	case !worktree.IsZero():
		summary, _ := worktree.Summary(ctx) // Even after an error it has the path.
		result.Worktree = &Work{Summary: summary}
		result.Worktree.listCommits(ctx, worktree)
		result.suggestNext(run.worker)
	case run.request.Write && run.request.Spawn.Worktree:
		result.Changes = "it changed nothing, so its worktree has been removed"
	case run.request.Write:
		result.Changes = "it worked in " + run.worker.Dir + ", where parley has committed nothing"
	}
}
