package git

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// sweepWorkers is how many directories are swept at once.
const sweepWorkers = 8

// repositoryMarkers are what version control keeps at the root of a checkout.
var repositoryMarkers = []string{".git", ".hg", ".jj", ".svn", ".sl"}

// sweptFile is a file or symlink that a sweep has come to.
type sweptFile struct {
	path string // from the root of the sweep
	dir  *os.Root
	fs.FileInfo
}

// sweeper deletes the files of a tree that are known to be spare, and the directories that this
// leaves empty. Whatever it cannot read or delete stays. It follows no symlink, and enters no
// inner repository and no other file system.
type sweeper struct {
	// isSpare is called from several goroutines.
	isSpare func(sweptFile) bool
	// tracked has the files of the checkout, among which there may be a repository that is only test data.
	tracked map[string]string

	device  any
	workers errgroup.Group
}

// swept is what a sweep has left.
type swept struct {
	// kept has only a directory's path, with a slash, if nothing in it was deleted.
	kept         []string
	repositories []string
	deletedAny   bool
}

func (s *sweeper) sweep(ctx context.Context, root string) swept {
	info, err := os.Lstat(root)
	if err != nil {
		return swept{}
	}
	everything := swept{kept: []string{"./"}}
	if !info.IsDir() {
		return everything
	}
	dir, err := os.OpenRoot(root)
	if err != nil {
		return everything
	}
	defer dir.Close()
	s.device = deviceOf(info)
	s.workers.SetLimit(sweepWorkers)
	result := s.sweepDir(ctx, dir, "")
	_ = s.workers.Wait() // They return no error.
	removeEmptyDirs(root)
	slices.Sort(result.kept)
	return result
}

func deviceOf(info fs.FileInfo) any {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Dev
	}
	return nil
}

func (s *sweeper) sweepDir(ctx context.Context, dir *os.Root, dirPath string) swept {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil || ctx.Err() != nil {
		return swept{kept: []string{path.Clean(dirPath) + "/"}}
	}
	_, isTestData := s.tracked[path.Join(dirPath, "HEAD")]
	if dirPath != "" && (isCheckout(entries) || isGitDir(entries) && !isTestData) {
		return swept{kept: []string{dirPath + "/"}, repositories: []string{dirPath}}
	}
	results := make(chan swept, len(entries))
	for _, entry := range entries {
		sweepEntry := func() error {
			results <- s.sweepEntry(ctx, dir, path.Join(dirPath, entry.Name()), entry)
			return nil
		}
		if !entry.IsDir() || !s.workers.TryGo(sweepEntry) {
			_ = sweepEntry() // It returns no error.
		}
	}
	var all swept
	for range entries {
		result := <-results
		all.kept = append(all.kept, result.kept...)
		all.repositories = append(all.repositories, result.repositories...)
		all.deletedAny = all.deletedAny || result.deletedAny
	}
	return all
}

func (s *sweeper) sweepEntry(ctx context.Context, dir *os.Root, entryPath string, entry fs.DirEntry) swept {
	kept := swept{kept: []string{entryPath}}
	info, err := entry.Info()
	if err != nil {
		return kept
	}
	if info.IsDir() {
		return s.sweepSubdir(ctx, sweptFile{path: entryPath, dir: dir, FileInfo: info})
	}
	holdsNothing := info.Mode()&(fs.ModeSocket|fs.ModeNamedPipe) != 0
	if !holdsNothing && !s.isSpare(sweptFile{path: entryPath, dir: dir, FileInfo: info}) {
		return kept
	}
	if err := dir.Remove(entry.Name()); err != nil {
		return kept
	}
	return swept{deletedAny: true}
}

func (s *sweeper) sweepSubdir(ctx context.Context, subdir sweptFile) swept {
	whole := []string{subdir.path + "/"}
	if deviceOf(subdir) != s.device || slices.Contains(repositoryMarkers, subdir.Name()) {
		return swept{kept: whole}
	}
	if subdir.Mode().Perm()&ownerAccess != ownerAccess {
		makeDirWritable(filepath.Join(subdir.dir.Name(), subdir.Name()))
	}
	dir, err := subdir.dir.OpenRoot(subdir.Name())
	if err != nil {
		return swept{kept: whole}
	}
	defer dir.Close()
	result := s.sweepDir(ctx, dir, subdir.path)
	if len(result.kept) == 0 && subdir.dir.Remove(subdir.Name()) == nil {
		return result
	}
	if len(result.kept) == 0 || !result.deletedAny {
		result.kept = whole
	}
	return result
}

func isCheckout(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(repositoryMarkers, func(name string) bool { return hasEntry(entries, name) })
}

func isGitDir(entries []fs.DirEntry) bool {
	return hasEntry(entries, "HEAD") && hasEntry(entries, "objects")
}

func hasEntry(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
}
