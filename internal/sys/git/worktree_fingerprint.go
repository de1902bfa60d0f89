package git

import (
	"context"
	"crypto/rand"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path/filepath"
)

// Fingerprint changes with whatever is done in the worktree, to ignored files and inner
// repositories too. If some of its files cannot be read, the fingerprint is random.
func (w Worktree) Fingerprint(ctx context.Context) (string, error) {
	if w.IsZero() {
		return "", nil
	}
	r, err := w.linkedRepo()
	if err != nil {
		return "", err
	}
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	hash := fnv.New128a()
	err = filepath.WalkDir(w.Path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		fmt.Fprintln(hash, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
		return nil
	})
	if err != nil {
		return rand.Text(), context.Cause(ctx)
	}
	return fmt.Sprintf("%s %x", head, hash.Sum(nil)), nil
}

// HasFingerprint reports whether the worktree is known to be as it was when it had a fingerprint.
func (w Worktree) HasFingerprint(ctx context.Context, earlier string) bool {
	now, err := w.Fingerprint(ctx)
	return err == nil && now == earlier
}
