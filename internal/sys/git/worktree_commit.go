package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// maxHookOutput is how much of a failed commit's output is kept, in bytes.
const maxHookOutput = 4000

// commitTimeout bounds CommitAll, which runs the user's hooks.
const commitTimeout = 10 * time.Minute

// Committed is what CommitAll has done.
type Committed struct {
	// Head is the tip of the worktree's branch.
	Head string
	// Withheld are the changed files that were left uncommitted on purpose.
	Withheld []string
}

// CommitAll commits the worktree's changes to its branch, as git add --all and git commit would,
// with the user's hooks. It concludes a merge whose conflict markers are gone. It leaves out the
// paths that withholds names, and whatever Rescue leaves out.
func (w Worktree) CommitAll(ctx context.Context, message string, withholds func(path string) bool) (Committed, error) {
	return w.commitAll(ctx, message, withholds, func(_ context.Context, r Repo) (Repo, error) { return r, nil })
}

// commitAll runs its commands in the Repo that restrict gives.
func (w Worktree) commitAll(
	ctx context.Context, message string, withholds func(path string) bool, restrict func(context.Context, Repo) (Repo, error),
) (Committed, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commitTimeout, fmt.Errorf("it did not finish in %s", commitTimeout))
	defer cancel()
	r, release, err := w.openLocked(ctx)
	if err != nil {
		return Committed{}, err
	}
	defer release()
	r, err = restrict(ctx, r)
	if err != nil {
		return Committed{}, err
	}
	s, err := r.readStatus(ctx)
	if err != nil {
		return Committed{}, err
	}
	if s.branch != w.Branch {
		return Committed{}, fault.New(fault.Refused, "the worktree is not on its branch, %s", w.Branch).
			WithHint("finish or abort any rebase, and then run: git switch -C %s", w.Branch)
	}
	isMerging := r.isMerging()
	if len(s.changes) == 0 && !isMerging {
		return Committed{Head: s.head}, nil
	}
	if err := r.requireResolved(ctx); err != nil {
		return Committed{}, err
	}

	committed := Committed{Head: s.head}
	tree, err := w.stageAll(ctx, r, s.head, func(path string) bool {
		isWithheld := withholds(path)
		if isWithheld && !slices.Contains(committed.Withheld, path) {
			committed.Withheld = append(committed.Withheld, path)
		}
		return isWithheld
	})
	if err != nil {
		return Committed{}, err
	}
	headTree, err := r.Run(ctx, "rev-parse", s.head+"^{tree}")
	if err != nil || (tree == headTree && !isMerging) {
		return committed, err
	}
	if output, err := r.runWithHooks(ctx, "commit", "--quiet", "--message", message); err != nil {
		return Committed{}, fmt.Errorf("git commit failed (%w): %s", err, output)
	}
	committed.Head, err = r.Resolve(ctx, w.branchRef())
	return committed, err
}

// CommitsUpTo lists the newest commits from the worktree's base to head, each as its short name and subject.
func (w Worktree) CommitsUpTo(ctx context.Context, head string, limit int) ([]string, error) {
	listed, err := w.mainRepo().Run(ctx, "rev-list", "--oneline", "--first-parent", fmt.Sprintf("--max-count=%d", limit),
		"--end-of-options", w.Base+".."+head, "--")
	if err != nil {
		return nil, err
	}
	commits := []string{}
	for line := range strings.Lines(listed) {
		commits = append(commits, text.Line(line, 200))
	}
	return commits, nil
}

// PendingTree is the tree that CommitAll would commit. It leaves the index as it is.
func (w Worktree) PendingTree(ctx context.Context, withholds func(path string) bool) (string, error) {
	r, release, err := w.openLocked(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	scratch, err := r.NewScratchDir(ctx)
	if err != nil {
		return "", err
	}
	defer scratch.Remove()
	r, err = r.Scratch(scratch.Path)
	if err != nil {
		return "", err
	}
	return w.stageAll(ctx, r, head, withholds)
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7,}|>{7,}) `)

// requireResolved refuses the files that git could not merge, while they have its markers.
func (r Repo) requireResolved(ctx context.Context) error {
	paths, err := r.unmergedPaths(ctx)
	if err != nil {
		return err
	}
	for _, path := range paths {
		content, _ := os.ReadFile(filepath.Join(r.Root, path)) // One that was deleted has no markers.
		if conflictMarker.Match(content) {
			return fault.New(fault.Refused, "%s still has conflict markers", path).
				WithHint("edit each file that conflicts, so that it keeps both sides' work and has no markers")
		}
	}
	return nil
}

func (r Repo) unmergedPaths(ctx context.Context) ([]string, error) {
	paths, err := r.List(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules=dirty", "--diff-filter=U")
	return slices.Compact(paths), err
}

func (r Repo) runWithHooks(ctx context.Context, args ...string) (string, error) {
	logPath := filepath.Join(r.Dir, "parley-hooks.log")
	defer os.Remove(logPath)
	return r.RunLogged(ctx, logPath, maxHookOutput, args...)
}

func (r Repo) isMerging() bool {
	return exists(filepath.Join(r.Dir, "MERGE_HEAD"))
}

// stageAll brings the index up to date with the files, and gives its tree.
func (w Worktree) stageAll(ctx context.Context, r Repo, head string, withholds func(string) bool) (string, error) {
	if err := r.unstage(ctx, head, withholds); err != nil {
		return "", err
	}
	scratch, err := r.NewScratchDir(ctx)
	if err != nil {
		return "", err
	}
	defer scratch.Remove()
	rules, err := w.newRescueRules(ctx, r, scratch, head)
	if err != nil {
		return "", err
	}
	rules.withholds = withholds
	return rules.treeOnDisk(ctx)
}

// unstage takes the staged changes that withholds names out of the index. A merge stages the
// other side's changes too, so in one it takes out only the files that neither side has.
func (r Repo) unstage(ctx context.Context, head string, withholds func(string) bool) error {
	staged := func(kinds, since string) ([]string, error) {
		return r.List(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter="+kinds, since, "--")
	}
	paths, err := staged("AMT", head)
	if err != nil {
		return err
	}
	if r.isMerging() {
		for _, side := range []string{head, "MERGE_HEAD"} {
			added, err := staged("A", side)
			if err != nil {
				return err
			}
			slices.Sort(added)
			paths = slices.DeleteFunc(paths, func(path string) bool {
				_, isAdded := slices.BinarySearch(added, path)
				return !isAdded
			})
		}
	}
	return r.resetPaths(ctx, head, slices.DeleteFunc(paths, func(path string) bool { return !withholds(path) }))
}

// BeginMerge merges a commit into the worktree's branch. If they conflict, it leaves the merge in
// progress, with its markers in the files, and gives their paths.
func (w Worktree) BeginMerge(ctx context.Context, commit, message string) (conflicts []string, err error) {
	r, release, err := w.openLocked(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	var mergeErr error
	if !r.isMerging() {
		output, err := r.runWithHooks(ctx, "merge", "--quiet", "--ff", "--no-edit", "--no-autostash", "--message", message, commit)
		if err == nil {
			return nil, nil
		}
		mergeErr = fmt.Errorf("git merge failed (%w): %s", err, output)
	}
	conflicts, err = r.unmergedPaths(ctx)
	if len(conflicts) > 0 {
		return conflicts, nil
	}
	return nil, errors.Join(mergeErr, err)
}

// RemoveStaleLocks deletes the lock files that git left in the worktree, or on its branch, when it
// was killed. The caller knows that whatever worked there had ended by a time.
func (w Worktree) RemoveStaleLocks(ended time.Time) {
	state, admin, err := w.inspect()
	if err != nil || state != stateComplete || strings.Contains(w.Branch, "..") {
		return
	}
	for _, path := range []string{admin.file("index.lock"), admin.file("HEAD.lock"), filepath.Join(w.Common, w.branchRef()+".lock")} {
		if info, err := os.Lstat(path); err == nil && !info.ModTime().After(ended) {
			os.Remove(path)
		}
	}
}

// Rebase moves the commits that the worktree's branch has made since base onto another commit, and
// gives the branch's new tip. If they do not apply there, it leaves the branch as it was.
func (w Worktree) Rebase(ctx context.Context, base, onto string) (string, error) {
	r, release, err := w.openLocked(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	output, err := r.runWithHooks(ctx, "rebase", "--quiet", "--no-autostash", "--no-update-refs", "--onto", onto, base, w.Branch)
	if err != nil {
		_, _ = r.Run(context.WithoutCancel(ctx), "rebase", "--abort") // It may not have begun.
		return "", fmt.Errorf("git rebase failed (%w): %s", err, output)
	}
	return r.Resolve(ctx, w.branchRef())
}
