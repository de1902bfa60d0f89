package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// cryptKeysDir is where, in a checkout's own git directory, git-crypt looks for its keys.
const cryptKeysDir = "git-crypt/keys"

// checkOut makes the worktree and its branch, with the files of its base.
func (r Repo) checkOut(ctx context.Context, w Worktree) error {
	// Tracking would write the repository's config, whose lock others race for.
	add := []string{"worktree", "add", "--quiet", "--no-track", "-b", w.Branch}
	keys := r.cryptKeys()
	if len(keys) == 0 {
		_, err := r.Run(ctx, append(add, w.Path, w.Base)...)
		return err
	}
	// The steps of git worktree add, with the keys put in place before the files.
	if _, err := r.Run(ctx, append(add, "--no-checkout", w.Path, w.Base)...); err != nil {
		return err
	}
	added, err := discover(ctx, w.Path)
	if err != nil {
		return err
	}
	if err := added.linkCryptKeys(keys); err != nil {
		return err
	}
	if _, err := added.Run(ctx, "reset", "--hard", "--quiet", "--no-recurse-submodules"); err != nil {
		return err
	}
	noCommit := strings.Repeat("0", len(w.Base))
	_, err = added.Run(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", noCommit, w.Base, "1")
	return err
}

// cryptKeys lists the keys of a checkout that git-crypt has unlocked.
func (r Repo) cryptKeys() (paths []string) {
	for _, gitDir := range []string{r.Dir, r.Common} {
		dir := filepath.Join(gitDir, cryptKeysDir)
		keys, _ := os.ReadDir(dir) // Having none is usual.
		for _, key := range keys {
			// A unit's own may be links, and it may be closed before its child is.
			if path, err := filepath.EvalSymlinks(filepath.Join(dir, key.Name())); err == nil {
				paths = append(paths, path)
			}
		}
		if len(paths) > 0 {
			return paths
		}
	}
	return nil
}

// linkCryptKeys links each key and not their directory, so that git-crypt lock in this
// checkout deletes only a link.
func (r Repo) linkCryptKeys(keys []string) error {
	dir := filepath.Join(r.Dir, cryptKeysDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, key := range keys {
		if err := os.Symlink(key, filepath.Join(dir, filepath.Base(key))); err != nil {
			return err
		}
	}
	return nil
}

// explainCheckout adds the likely fix to a failure of checkOut.
func explainCheckout(err error) error {
	if strings.Contains(err.Error(), "filter") {
		return fault.New(fault.Failed, "a git filter failed in the new worktree: %w", err).
			WithHint("install or unlock the filter that .gitattributes names, so that git worktree add works; or leave out --worktree")
	}
	return fault.New(fault.Failed, "the worktree could not be made: %w", err).
		WithHint("see that git worktree add and any post-checkout hook work in this repository; or leave out --worktree")
}
