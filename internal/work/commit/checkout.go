package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/git"
)

const (
	// copyBudget is how many bytes of ignored files are copied in all, so that a build in the
	// checkout leaves the user's own output alone. Past the budget they are linked.
	copyBudget = 256 << 20
	// minFileCost is the least that one file counts towards the budget.
	minFileCost = 16 << 10
)

// checkout is the tree to be committed in a directory of its own, with what git ignores,
// such as installed dependencies. Its methods take paths from the root of either directory.
type checkout struct {
	from    string // the working tree
	to      string
	scratch git.ScratchDir
	leftOut map[string]bool // ignored paths that must not appear in the checkout
	spent   int64           // bytes of copyBudget
}

// checkOut fills dir with the tree to be committed, and the ignored files other than leftOut.
func (b *builder) checkOut(ctx context.Context, dir string, leftOut []string) error {
	c := checkout{from: b.shared.Root, to: dir, scratch: b.scratch, leftOut: setOf(leftOut)}
	c.leftOut[git.WorktreesDir] = true
	// The temporary directory may itself be an ignored one in the working tree.
	if itself, err := filepath.Rel(c.from, c.to); err == nil {
		c.leftOut[itself] = true
	}
	if err := c.fill(ctx, b.private, ""); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(dir, b.prefix), 0o777)
}

// fill writes out the index of the repository at repoPath, its ignored files and its submodules.
func (c *checkout) fill(ctx context.Context, repo git.Repo, repoPath string) error {
	if _, err := repo.Run(ctx, "checkout-index", "--all", "--prefix="+filepath.Join(c.to, repoPath)+"/"); err != nil {
		return err
	}
	// This lists only the paths that a pattern matches: their directory may hold a file that was left out.
	entries, err := repo.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching",
		"--untracked-files=all", "--ignore-submodules")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path, isIgnored := strings.CutPrefix(entry, "!! ")
		if !isIgnored {
			continue
		}
		if err := c.addIgnored(ctx, filepath.Join(repoPath, path)); err != nil {
			return err
		}
	}
	return c.fillSubmodules(ctx, repo, repoPath)
}

func (c *checkout) fillSubmodules(ctx context.Context, repo git.Repo, repoPath string) error {
	submodules, err := repo.Submodules(ctx)
	if err != nil {
		return err
	}
	for _, submodule := range submodules {
		inner := git.Repo{Root: filepath.Join(repo.Root, submodule.Path)}.WithIndex(c.scratch.File(submodule.Commit))
		if _, err := inner.Run(ctx, "read-tree", submodule.Commit); err != nil {
			continue // The commit has not been fetched, so the submodule stays empty, as in a new clone.
		}
		if err := c.fill(ctx, inner, filepath.Join(repoPath, submodule.Path)); err != nil {
			return err
		}
	}
	return nil
}

// addIgnored copies or links an ignored file or directory.
func (c *checkout) addIgnored(ctx context.Context, top string) error {
	if c.leftOut[top] || c.leftOut[filepath.Dir(top)] {
		return nil
	}
	cost, canLink, err := c.measure(ctx, top)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Join(c.to, top)), 0o777); err != nil {
		return err
	}
	if canLink && c.spent+cost > copyBudget {
		return os.Symlink(filepath.Join(c.from, top), filepath.Join(c.to, top))
	}
	c.spent = min(c.spent+cost, copyBudget)
	return c.walk(ctx, top, c.copyEntry)
}

// measure gives what copying an ignored path would cost, counted until the budget is spent.
// However large the path is, it cannot be linked if it holds a file that was left out, or a
// symlink back into the working tree, as a package manager makes for a workspace.
func (c *checkout) measure(ctx context.Context, top string) (cost int64, canLink bool, err error) {
	canLink = true
	err = c.walk(ctx, top, func(path string, entry fs.DirEntry) error {
		if c.spent+cost <= copyBudget {
			cost += costOf(entry)
		}
		target, isInside := c.symlinkTarget(path, entry)
		leadsBack := isInside && !strings.HasPrefix(target+"/", top+"/")
		if c.leftOut[path] || leadsBack {
			canLink = false
			return fs.SkipAll
		}
		return nil
	})
	return cost, canLink, err
}

func costOf(entry fs.DirEntry) int64 {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	return max(info.Size(), minFileCost)
}

// copyEntry copies one entry of an ignored path, and links what cannot be copied. A symlink
// into the working tree is pointed at the checkout instead.
func (c *checkout) copyEntry(path string, entry fs.DirEntry) error {
	if c.leftOut[path] {
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}
	from := filepath.Join(c.from, path)
	to := filepath.Join(c.to, path)
	if target, isInside := c.symlinkTarget(path, entry); isInside {
		return os.Symlink(filepath.Join(c.to, target), to)
	}
	if entry.IsDir() {
		return os.MkdirAll(to, 0o777)
	}
	if entry.Type().IsRegular() {
		if err := git.CopyFile(from, to); err == nil {
			return nil
		}
	}
	return os.Symlink(from, to)
}

// walk visits a path in the working tree. It skips what cannot be read or has just been deleted.
func (c *checkout) walk(ctx context.Context, top string, visit func(path string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(filepath.Join(c.from, top), func(path string, entry fs.DirEntry, err error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		if err != nil {
			return err
		}
		return visit(strings.TrimPrefix(path, c.from+"/"), entry)
	})
}

// symlinkTarget gives the path in the working tree that an entry leads to, if it is such a symlink.
func (c *checkout) symlinkTarget(path string, entry fs.DirEntry) (target string, isInside bool) {
	if entry.Type() != fs.ModeSymlink {
		return "", false
	}
	target, err := os.Readlink(filepath.Join(c.from, path))
	if err != nil {
		return "", false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(c.from, filepath.Dir(path), target)
	}
	target, err = filepath.Rel(c.from, target)
	return target, err == nil && filepath.IsLocal(target)
}
