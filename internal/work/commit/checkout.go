package commit

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/git"
)

// Ignored files are copied up to this many bytes in all, each counting as at least
// minFile, so that a build in the checkout leaves the user's own alone. Past that
// they are linked.
const copyBudget, minFile = 256 << 20, 16 << 10

// differences lists where the working tree is not the tree to be committed, other
// than by what git ignores. forced are those that someone has staged all the same.
func (b *build) differences(ctx context.Context) (all, forced []string, err error) {
	list := func(repo git.Repo, args ...string) (paths []string) {
		if err == nil {
			paths, err = repo.List(ctx, args...)
		}
		return paths
	}
	absent := func(path string) bool {
		_, err := os.Lstat(filepath.Join(b.shared.Root, path))
		return err != nil
	}
	var unwatched []string
	for _, entry := range list(b.repo, "ls-files", "-z", "-v") {
		if tag, path := entry[0], entry[2:]; tag == 'h' || tag != 'H' && !absent(path) { // A sparse checkout leaves files out.
			unwatched = append(unwatched, path)
		}
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err == nil && len(unwatched) > 0 {
			_, err = b.repo.Feed(ctx, git.Paths(unwatched), "update-index", flag, "-z", "--stdin")
		}
	}
	forced = slices.DeleteFunc(list(b.shared, "diff-index", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=A", b.tree), absent)
	all = slices.Concat(forced,
		list(b.repo, "diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none"),
		list(b.repo, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"))
	slices.Sort(all)
	return slices.Compact(all), forced, err
}

// checkout is the tree to be committed in a directory of its own, with what git
// ignores, such as installed dependencies. Its paths are from the root.
type checkout struct {
	from, to string
	scratch  string
	leftOut  map[string]bool // of what git ignores
	spent    int64           // of the budget
}

// fill writes out the index of the repository at a path, and then its submodules'.
func (c *checkout) fill(ctx context.Context, repo git.Repo, at string) error {
	if _, err := repo.Run(ctx, "checkout-index", "--all", "--prefix="+filepath.Join(c.to, at)+"/"); err != nil {
		return err
	}
	// Only the paths that a pattern matches: their directory may hold a file that was left out.
	entries, err := repo.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all", "--ignore-submodules")
	for _, entry := range entries {
		if path, ignored := strings.CutPrefix(entry, "!! "); ignored && err == nil {
			err = c.bring(filepath.Join(at, path))
		}
	}
	submodules, unlisted := repo.Submodules(ctx)
	if err := cmp.Or(err, unlisted); err != nil {
		return err
	}
	for _, s := range submodules {
		inner := git.Repo{Root: filepath.Join(repo.Root, s.Path)}.WithIndex(filepath.Join(c.scratch, s.Commit))
		if _, unfetched := inner.Run(ctx, "read-tree", s.Commit); unfetched != nil {
			continue // It stays empty, as in a new clone.
		}
		if err := c.fill(ctx, inner, filepath.Join(at, s.Path)); err != nil {
			return err
		}
	}
	return nil
}

// bring copies or links an ignored path.
func (c *checkout) bring(top string) error {
	if c.leftOut[top] || c.leftOut[filepath.Dir(top)] {
		return nil
	}
	// However large, it is not linked if it holds a file that was left out, or a link back
	// into the working tree, as a package manager makes for a workspace.
	cost, leaks := c.spent, false
	err := c.walk(top, func(path string, entry fs.DirEntry) error {
		if cost <= copyBudget {
			if info, err := entry.Info(); err == nil {
				cost += max(info.Size(), minFile)
			}
		}
		if target, inside := c.target(path, entry); c.leftOut[path] || inside && !strings.HasPrefix(target+"/", top+"/") {
			leaks = true
			return fs.SkipAll
		}
		return nil
	})
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(filepath.Join(c.to, top)), 0o777)); err != nil {
		return err
	}
	if cost > copyBudget && !leaks {
		return os.Symlink(filepath.Join(c.from, top), filepath.Join(c.to, top))
	}
	c.spent = min(cost, copyBudget)
	return c.walk(top, func(path string, entry fs.DirEntry) error {
		from, to := filepath.Join(c.from, path), filepath.Join(c.to, path)
		switch target, inside := c.target(path, entry); {
		case c.leftOut[path] && entry.IsDir():
			return fs.SkipDir
		case c.leftOut[path]:
			return nil
		case inside:
			return os.Symlink(filepath.Join(c.to, target), to)
		case entry.IsDir():
			return os.MkdirAll(to, 0o777)
		case entry.Type().IsRegular() && git.CopyFile(from, to) == nil:
			return nil
		}
		return os.Symlink(from, to)
	})
}

// walk passes over what cannot be read, or has just been deleted.
func (c *checkout) walk(top string, visit func(path string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(filepath.Join(c.from, top), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		} else if err != nil {
			return err
		}
		return visit(strings.TrimPrefix(path, c.from+"/"), entry)
	})
}

// target is where in the working tree a symlink leads, if it does.
func (c *checkout) target(path string, entry fs.DirEntry) (target string, inside bool) {
	if entry.Type() != fs.ModeSymlink {
		return "", false
	}
	target, err := os.Readlink(filepath.Join(c.from, path))
	if !filepath.IsAbs(target) {
		target = filepath.Join(c.from, filepath.Dir(path), target)
	}
	target, _ = filepath.Rel(c.from, target) // Both are absolute.
	return target, err == nil && filepath.IsLocal(target)
}
