package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// AddWorktree makes a branch at base and a worktree for it, both named after name.
//
// It calls record once the path and branch are chosen and before anything is made, under a
// lock that keeps other parley commands from choosing them. Wherever parley is killed after
// that, Remove on the recorded Worktree undoes what was done.
//
// If AddWorktree fails it undoes its work as Remove does, and gives the zero Worktree. Only if
// the undoing fails too does it give the recorded Worktree with the error.
func (r Repo) AddWorktree(ctx context.Context, name, base string, record func(Worktree) error) (Worktree, error) {
	if r.named {
		return Worktree{}, fault.New(fault.Usage, "a worktree cannot be made of a checkout that git finds only by GIT_DIR or GIT_WORK_TREE").
			WithHint("run it in an ordinary checkout of %s with those unset, or leave out --worktree", r.Dir)
	}
	lock, err := lockWorktrees(ctx, r.Common)
	if err != nil {
		return Worktree{}, err
	}
	defer lock.Release()
	w, err := r.planWorktree(ctx, name, base)
	if err != nil {
		return Worktree{}, err
	}
	if err := record(w); err != nil {
		return Worktree{}, err
	}
	err = r.Holding(lock).register(ctx, w)
	lock.Release() // The rest is slow, and touches only this worktree.
	if err != nil {
		return w.undoAdd(ctx, err)
	}
	if err := r.populate(ctx, w); err != nil {
		return w.undoAdd(ctx, err)
	}
	return w, nil
}

// planWorktree chooses the first name that no branch or directory has. It makes nothing.
func (r Repo) planWorktree(ctx context.Context, name, base string) (Worktree, error) {
	baseCommit, err := r.Resolve(ctx, base)
	if err != nil {
		return Worktree{}, err
	}
	branches, err := r.branchNames(ctx)
	if err != nil {
		return Worktree{}, err
	}
	branchDir, err := branches.freeDir()
	if err != nil {
		return Worktree{}, err
	}
	include, err := r.readIncludeFile()
	if err != nil {
		return Worktree{}, err
	}
	w := Worktree{Base: baseCommit, From: r.Root, Common: r.Common, Target: r.targetFor(ctx, base), Include: include, ID: rand.Text()}
	name = strings.ReplaceAll(name, ".", "-")
	candidate := name
	for suffix := 2; ; suffix++ {
		w.Path = filepath.Join(r.worktreesHome(), candidate)
		w.Branch = branchDir + "/" + candidate
		if !exists(w.Path) && !branches.taken(w.Branch) {
			return w, nil
		}
		candidate = name + "-" + strconv.Itoa(suffix)
	}
}

// register makes the branch, and a worktree with no files. Each carries the record's ID from
// the moment that it exists: the branch in its reflog, and the worktree in its lock.
func (r Repo) register(ctx context.Context, w Worktree) error {
	home := filepath.Dir(w.Path)
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	// The home may be a symlink to a directory with the user's own .gitignore.
	if ignoreFile := filepath.Join(home, ".gitignore"); readLine(ignoreFile) == "" {
		if err := os.WriteFile(ignoreFile, []byte("*\n"), 0o666); err != nil {
			return err
		}
	}
	const mustNotExist = ""
	_, err := r.Run(ctx, "update-ref", "--create-reflog", "-m", branchCreated+w.ID, w.branchRef(), w.Base, mustNotExist)
	if err != nil {
		return explainCheckout(err)
	}
	_, err = r.Run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", checkingOut+w.ID, w.Path, w.Branch)
	if err != nil {
		return explainCheckout(err)
	}
	return nil
}

// populate gives a registered worktree its files, and then unlocks it to mark it complete.
func (r Repo) populate(ctx context.Context, w Worktree) error {
	added, err := discover(ctx, w.Path)
	if err != nil {
		return err
	}
	admin := adminDir(added.Dir)
	if err := os.WriteFile(admin.file(idFile), []byte(w.ID+"\n"), 0o666); err != nil {
		return err
	}
	if err := r.checkOut(ctx, added, w.Base); err != nil {
		return explainCheckout(err)
	}
	if err := w.copyIncluded(ctx, admin); err != nil {
		return err
	}
	return os.Remove(admin.file(lockedFile))
}

// checkOut takes the last steps of git worktree add one by one. That lets git-crypt's keys
// go in before the files, and makes the process that writes the files parley's own child,
// which an interrupt stops.
func (r Repo) checkOut(ctx context.Context, added Repo, base string) error {
	if err := added.copyCryptKeys(r.unlockedKeys(ctx)); err != nil {
		return err
	}
	if _, err := added.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"); err != nil {
		return err
	}
	// As in git, a relative core.hooksPath starts at the checkout that the worktree is made from.
	hooksDir, err := r.HooksDir(ctx)
	if err != nil {
		return err
	}
	var args []string
	if hooksDir != filepath.Join(r.Common, "hooks") {
		args = []string{"-c", "core.hooksPath=" + hooksDir}
	}
	noCommit := strings.Repeat("0", len(base))
	args = append(args, "hook", "run", "--ignore-missing", "post-checkout", "--", noCommit, base, "1")
	logPath := filepath.Join(added.Dir, "parley-post-checkout.log")
	defer os.Remove(logPath)
	if output, err := added.RunLogged(ctx, logPath, maxStderr, args...); err != nil {
		return fmt.Errorf("the post-checkout hook failed (%w): %s", err, output)
	}
	return nil
}

// undoAdd removes what a failed AddWorktree has made, and gives AddWorktree's results.
func (w Worktree) undoAdd(ctx context.Context, cause error) (Worktree, error) {
	if ctx.Err() != nil {
		cause = context.Cause(ctx)
	}
	removed, err := w.Remove(context.WithoutCancel(ctx))
	cause = removed.Annotate(cause)
	if err != nil {
		return w, errors.Join(cause, err)
	}
	return Worktree{}, cause
}

// explainCheckout adds the likely fix to git's failure to make a worktree.
func explainCheckout(err error) error {
	if strings.Contains(err.Error(), "filter") {
		return fault.New(fault.Failed, "a git filter failed in the new worktree: %w", err).
			WithHint("install or unlock the filter that .gitattributes names, so that git worktree add works; or leave out --worktree")
	}
	return fault.New(fault.Failed, "the worktree could not be made: %w", err).
		WithHint("see that git worktree add and any post-checkout hook work in this repository; or leave out --worktree")
}
