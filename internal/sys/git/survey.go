package git

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// maxSurveys is how many worktrees are looked at at once.
const maxSurveys = 4

// Standing is how a worktree stands, by itself and against its target.
type Standing struct {
	Summary
	// Target is a short branch name. It is empty if the worktree is compared with a detached HEAD.
	Target string
	// Uncommitted are the files that have been changed or added, and not committed.
	Uncommitted []string
	// Comparison is nil if git could not make it.
	Comparison *Comparison
}

// Touched lists the files of the worktree's own work that is not on its target, in order.
func (s Standing) Touched() []string {
	files := slices.Clone(s.Uncommitted)
	if s.Comparison != nil && !s.Comparison.Merged {
		files = append(files, s.Comparison.OwnFiles...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Survey says how each worktree stands, or gives nil for one that is zero or that git cannot
// read. It runs no program that a repository or its config names, and adds nothing to a
// repository. It keeps its answers in cacheDir, if it can write there.
func Survey(ctx context.Context, worktrees []Worktree, cacheDir string) []*Standing {
	standings := make([]*Standing, len(worktrees))
	branchesOf := map[string]func() (branchTips, error){}
	var surveys errgroup.Group
	surveys.SetLimit(maxSurveys)
	for i, w := range worktrees {
		if w.IsZero() {
			continue
		}
		if branchesOf[w.Common] == nil {
			branchesOf[w.Common] = sync.OnceValues(func() (branchTips, error) { return w.mainRepo().Inert().branchTips(ctx) })
		}
		branches := branchesOf[w.Common]
		surveys.Go(func() error {
			if tips, err := branches(); err == nil {
				standings[i] = w.survey(ctx, tips, surveyCache(cacheDir))
			}
			return nil
		})
	}
	_ = surveys.Wait() // None fails.
	return standings
}

func (w Worktree) survey(ctx context.Context, tips branchTips, cache surveyCache) *Standing {
	known := cache.load(w)
	now := known
	if !known.Checkout.isCurrent(w, tips) {
		checkout, err := w.readCheckout(ctx)
		if err != nil {
			return nil
		}
		now.Checkout = checkout
	}
	standing := &Standing{Summary: now.Checkout.Summary, Uncommitted: now.Checkout.Uncommitted}
	target := w.findTarget(ctx, tips)
	standing.Target = target.name
	now.Compared = comparedCommits{Head: standing.Head, Branch: standing.Branch, Target: target.commit, Base: w.Base}
	if now.Compared != known.Compared || known.Comparison == nil {
		now.Comparison = nil
		if comparison, err := w.mainRepo().Inert().compare(ctx, now.Compared, w.Common); err == nil {
			now.Comparison = &comparison
		}
	}
	standing.Comparison = now.Comparison
	if now.Checkout.Stamp != known.Checkout.Stamp || now.Comparison != known.Comparison {
		cache.store(w, now)
	}
	return standing
}

// branchTips gives the commit of each branch, by its short name.
type branchTips map[string]string

func (r Repo) branchTips(ctx context.Context) (branchTips, error) {
	out, err := r.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads/")
	if err != nil {
		return nil, err
	}
	tips := branchTips{}
	for line := range strings.SplitSeq(out, "\n") {
		if commit, name, found := strings.Cut(line, " "); found {
			tips[name] = commit
		}
	}
	return tips, nil
}

// target is what a worktree is compared with. It is zero if there is nothing.
type target struct{ name, commit string }

// findTarget gives the recorded target. If there is none, or that branch has gone, it gives what
// the checkout that the worktree was made from has now, or else the main checkout.
func (w Worktree) findTarget(ctx context.Context, tips branchTips) target {
	if commit, found := tips[w.Target]; found {
		return target{name: w.Target, commit: commit}
	}
	r := w.mainRepo()
	if findCommonDir(w.From) == findCommonDir(w.Common) && exists(w.From) {
		r = Repo{Root: w.From}
	}
	out, err := r.Inert().Run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	lines := strings.Split(out, "\n")
	if err != nil || len(lines) < 2 {
		return target{}
	}
	return target{name: shortBranch(lines[1]), commit: lines[0]}
}

// shortBranch gives the short name of a branch's ref, or nothing for any other.
func shortBranch(ref string) string {
	if name, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
		return name
	}
	return ""
}

// targetFor gives the branch that a revision names, or else the checkout's own, if it has one.
func (r Repo) targetFor(ctx context.Context, revision string) string {
	for _, name := range slices.Compact([]string{revision, "HEAD"}) {
		ref, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name)
		if err == nil && shortBranch(ref) != "" {
			return shortBranch(ref)
		}
	}
	return ""
}
