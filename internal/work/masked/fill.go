package masked

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/secret"
)

const (
	// MaxFile is the size in bytes past which a file is no use to a reader.
	MaxFile = 8 << 20
	// maxFolder is the most files that are copied from a folder that is in no checkout.
	maxFolder = 10_000
)

// file is one entry of the copy, and what became of it.
type file struct {
	path string
	// blob is its content in git. It is empty for a file of the working tree.
	blob   string
	mode   fs.FileMode
	reason Reason // why it was left out, if it was
	keys   int
	// digest is that of the content in the copy, or zero for a link or a file that was not written.
	digest uint64
	// isUnwatched is set if git is told to overlook changes to it. That is how people keep their
	// own passwords in a tracked file.
	isUnwatched bool
}

func (f *file) isLink() bool { return f.mode.Type() == fs.ModeSymlink }

func (c *Copy) fill(ctx context.Context) error {
	if c.repo.Root == "" {
		return nil
	}
	list := c.listWorkingTree
	write := c.writeWorkingTree
	if c.options.Tree != "" {
		list = c.listTree
		write = c.writeBlobs
	}
	files, err := list(ctx)
	if err != nil {
		return err
	}
	wanted, err := c.admit(ctx, files)
	if err != nil {
		return err
	}
	if err := write(ctx, wanted); err != nil {
		return err
	}
	if err := c.removeEscapingLinks(wanted); err != nil {
		return err
	}
	for _, f := range files {
		c.record(f)
		c.Keys += f.keys
		if f.reason != "" {
			c.omit(f.path, f.reason)
		}
	}
	return nil
}

// admit marks the files that are withheld, and makes the directories of the others, which it
// returns. Every directory exists before any link does, so nothing is written through a link.
func (c *Copy) admit(ctx context.Context, files []*file) ([]*file, error) {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	withheld, err := c.Withheld(ctx, paths)
	if err != nil {
		return nil, err
	}
	var wanted []*file
	isMade := map[string]bool{}
	for _, f := range files {
		if reason := withheld[f.path]; reason != "" {
			f.reason = reason
		}
		if f.reason != "" {
			continue
		}
		wanted = append(wanted, f)
		dir := filepath.Dir(f.path)
		if isMade[dir] {
			continue
		}
		isMade[dir] = true
		if err := os.MkdirAll(filepath.Join(c.Root, dir), 0o700); err != nil {
			return nil, err
		}
	}
	return wanted, nil
}

func (c *Copy) listWorkingTree(ctx context.Context) ([]*file, error) {
	var untracked []string
	var listing errgroup.Group
	listing.Go(func() (err error) {
		untracked, err = c.listUntracked(ctx)
		return err
	})
	paths, isUnwatched, trackedErr := c.listTracked(ctx)
	if err := listing.Wait(); err != nil {
		return nil, err
	}
	if trackedErr != nil {
		return nil, trackedErr
	}
	paths = append(paths, untracked...)
	if c.isFolder && len(slices.DeleteFunc(slices.Clone(paths), isHidden)) > maxFolder {
		return nil, fault.New(fault.Refused, "%s is in no git checkout, and has over %d files to copy", c.Source, maxFolder).
			WithHint("give --cwd the folder that the work is in")
	}
	root, err := filepath.EvalSymlinks(c.repo.Root)
	if err != nil {
		return nil, err
	}
	var files []*file
	isRealDir := map[string]bool{}
	for _, path := range slices.Compact(paths) { // Git repeats a path that has a merge conflict.
		path = strings.TrimSuffix(path, "/")
		dir := filepath.Join(root, filepath.Dir(path))
		if _, known := isRealDir[dir]; !known {
			// A directory that has been replaced by a link could lead out of the tree.
			resolved, err := filepath.EvalSymlinks(dir)
			isRealDir[dir] = err == nil && resolved == dir
		}
		if isRealDir[dir] {
			files = append(files, &file{path: path, isUnwatched: isUnwatched[path]})
		}
	}
	return files, nil
}

// listTracked lists the files of the index, and says which are marked skip-worktree or assume-unchanged.
func (c *Copy) listTracked(ctx context.Context) (paths []string, isUnwatched map[string]bool, err error) {
	entries, err := c.repo.List(ctx, "ls-files", "-z", "--cached", "-v")
	if err != nil {
		return nil, nil, err
	}
	isUnwatched = map[string]bool{}
	for _, entry := range entries {
		tag, path, _ := strings.Cut(entry, " ")
		paths = append(paths, path)
		if tag == "S" || tag == strings.ToLower(tag) {
			isUnwatched[path] = true
		}
	}
	return paths, isUnwatched, nil
}

// listUntracked lists the new files. Of a worktree's it drops those that the caller's checkout
// ignores: such a file may have been included, although the worktree's revision has no rule for it.
func (c *Copy) listUntracked(ctx context.Context) ([]string, error) {
	if c.HoldsHome() {
		return nil, nil
	}
	paths, err := c.repo.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil || c.options.Worktree == "" || len(paths) == 0 {
		return paths, err
	}
	ignored, err := git.Repo{Root: c.Source}.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	isIgnored := map[string]bool{}
	for _, path := range ignored {
		isIgnored[filepath.Clean(path)] = true
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		for path != "." && !isIgnored[path] {
			path = filepath.Dir(path)
		}
		return path != "."
	}), nil
}

func (c *Copy) writeWorkingTree(ctx context.Context, files []*file) error {
	copiers, ctx := errgroup.WithContext(ctx)
	// Each takes a run of neighbours, as writers in one directory would wait for each other.
	for part := range slices.Chunk(files, len(files)/runtime.NumCPU()+1) {
		copiers.Go(func() error {
			for _, f := range part {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := c.copyFile(f); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return copiers.Wait()
}

func (c *Copy) copyFile(f *file) error {
	source := filepath.Join(c.repo.Root, f.path)
	info, err := os.Lstat(source)
	if errors.Is(err, fs.ErrNotExist) { // It has been deleted, which is no omission.
		return nil
	}
	if f.isUnwatched {
		f.reason = unwatched
		return nil
	}
	content := ""
	f.reason = unreadable
	if err == nil {
		f.mode = info.Mode()
		content, f.reason = readEntry(source, info)
	}
	if f.reason != "" {
		return nil
	}
	return c.write(f, content)
}

// readEntry gives a file's content or a link's target, or else the reason for leaving it out.
func readEntry(path string, info fs.FileInfo) (string, Reason) {
	switch {
	case info.IsDir():
		return "", Submodule
	case info.Size() > MaxFile:
		return "", TooLarge
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return "", unreadable
		}
		return target, ""
	case !info.Mode().IsRegular():
		return "", notAFile
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", unreadable
	}
	return string(content), ""
}

// write is the only way into the copy.
func (c *Copy) write(f *file, content string) error {
	destination := filepath.Join(c.Root, f.path)
	var err error
	switch {
	case f.isLink():
		err = os.Symlink(content, destination)
	case strings.Contains(content, "\x00"):
		// A mask would corrupt the file. Without its zero bytes, UTF-16 shows its keys too.
		if _, keys := secret.Mask(strings.ReplaceAll(content, "\x00", "")); keys > 0 {
			f.reason = unmaskable
			return nil
		}
		err = create(destination, content, f.mode)
	default:
		content, f.keys = secret.Mask(content)
		err = create(destination, content, f.mode)
	}
	if errors.Is(err, fs.ErrExist) { // Two names differ only in case, and the disk ignores case.
		f.reason = unreadable
		return nil
	}
	if !f.isLink() {
		f.digest = c.written.digestOf(content)
	}
	return err
}

func create(path, content string, mode fs.FileMode) error {
	created, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = created.WriteString(content)
	return errors.Join(err, created.Close())
}

// removeEscapingLinks removes each link that leads to nothing inside the copy.
func (c *Copy) removeEscapingLinks(files []*file) error {
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		if !f.isLink() || f.reason != "" {
			continue
		}
		if _, err := root.Stat(f.path); err == nil {
			continue
		}
		f.reason = LinkOut
		if err := root.Remove(f.path); err != nil {
			return err
		}
	}
	return nil
}
