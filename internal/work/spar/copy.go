package spar

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/secret"
)

// maxCopied is the size in bytes past which a file is no use to a reader.
const maxCopied = 8 << 20

// copyTree fills r.dir with the working tree, or with the tree r.to.
func (r *review) copyTree(ctx context.Context) error {
	if r.to == "" {
		return r.copyWorkingTree(ctx)
	}
	return r.checkOut(ctx)
}

// copyResult is what became of one file of the working tree.
type copyResult struct {
	isLink bool
	// err says why the file was left out.
	err error
}

func (r *review) copyWorkingTree(ctx context.Context) error {
	paths, err := r.repo.List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	paths = r.omitSecrets(paths)
	results, err := r.copyFiles(ctx, paths)
	if err != nil {
		return err
	}
	var links []string
	for i, result := range results {
		if result.err != nil {
			r.omit(paths[i], result.err.Error())
		} else if result.isLink {
			links = append(links, paths[i])
		}
	}
	return r.removeEscapingLinks(links)
}

// copyFiles copies files in parallel, and gives a result for each. It fails only if ctx ends.
func (r *review) copyFiles(ctx context.Context, paths []string) ([]copyResult, error) {
	isRealDir := realDirs(r.repo.Root, paths)
	results := make([]copyResult, len(paths))
	var copiers errgroup.Group
	copiers.SetLimit(runtime.NumCPU())
	for i, path := range paths {
		if !isRealDir[filepath.Dir(path)] {
			continue
		}
		copiers.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			results[i] = r.copyFile(path)
			return nil
		})
	}
	err := copiers.Wait()
	return results, err
}

// realDirs says, for the directory of each path, whether it exists and is reached through no
// symlink. A directory that has been replaced by a symlink could lead out of the tree.
func realDirs(root string, paths []string) map[string]bool {
	isReal := map[string]bool{}
	for _, path := range paths {
		dir := filepath.Dir(path)
		if _, known := isReal[dir]; known {
			continue
		}
		absolute := filepath.Join(root, dir)
		resolved, err := filepath.EvalSymlinks(absolute)
		isReal[dir] = err == nil && resolved == absolute
	}
	return isReal
}

func (r *review) copyFile(path string) copyResult {
	source := filepath.Join(r.repo.Root, path)
	info, err := os.Lstat(source)
	if err != nil { // The file has been deleted, which is no omission.
		return copyResult{}
	}
	isLink := info.Mode().Type() == fs.ModeSymlink
	switch {
	case info.IsDir():
		return copyResult{err: errors.New("a repository of its own")}
	case info.Size() > maxCopied:
		return copyResult{err: errors.New("over 8 MiB")}
	case !info.Mode().IsRegular() && !isLink:
		return copyResult{err: errors.New("not a file")}
	}
	err = git.CopyFile(source, filepath.Join(r.dir, path))
	return copyResult{isLink: isLink, err: err}
}

func (r *review) checkOut(ctx context.Context) error {
	repo := r.repo.WithIndex(filepath.Join(r.scratch, "index"))
	if _, err := repo.Run(ctx, "read-tree", r.to); err != nil {
		return err
	}
	paths, err := repo.List(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	paths = r.omitSecrets(paths)
	if _, err := repo.Feed(ctx, git.Paths(paths), "checkout-index", "-z", "--stdin", "--prefix="+r.dir+"/"); err != nil {
		return err
	}
	return r.removeEscapingLinks(paths)
}

// omitSecrets records the secret-like paths as omitted, and returns each of the others once.
// Git repeats a path that has a merge conflict.
func (r *review) omitSecrets(paths []string) []string {
	var kept []string
	for _, path := range slices.Compact(paths) {
		if secret.IsSuggestedByName(path) {
			r.omit(path, secretLike)
		} else {
			kept = append(kept, path)
		}
	}
	return kept
}

// removeEscapingLinks removes each of the paths that is a symlink to nothing inside the copy.
func (r *review) removeEscapingLinks(paths []string) error {
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if !isSymlink(filepath.Join(r.dir, path)) {
			continue
		}
		if _, err := root.Stat(path); err == nil {
			continue
		}
		r.omit(path, "a link to outside the copy")
		if err := root.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

func isSymlink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
