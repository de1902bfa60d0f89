package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/sys/deps"
)

// setupFile, in an adminDir, has a line for each file that the setup command left in a dependency or cache directory.
const setupFile = "parley-setup"

// RecordSetup notes the dependencies and caches that a new worktree's setup command has made, so
// that Remove can delete those that are still the same.
func (w Worktree) RecordSetup(ctx context.Context) error {
	state, admin, err := w.inspect()
	if err != nil || state != stateComplete {
		return err
	}
	dirs, err := w.withGitDir(admin, w.Path).rebuildableDirs(ctx)
	if err != nil {
		return err
	}
	var record strings.Builder
	for dir := range dirs {
		_ = filepath.WalkDir(filepath.Join(w.Path, dir), func(file string, _ fs.DirEntry, _ error) error { // What is not recorded is kept.
			var stat unix.Stat_t
			if unix.Lstat(file, &stat) == nil {
				record.WriteString(versionOf(stat))
			}
			return ctx.Err()
		})
	}
	return replaceFile(admin.file(setupFile), record.String())
}

// versionOf gives a line that any write to a file changes.
func versionOf(stat unix.Stat_t) string {
	return fmt.Sprintln(stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}

// rebuildableDirs finds the recognised directories in which git ignores every file.
func (r Repo) rebuildableDirs(ctx context.Context) (map[string]deps.Layout, error) {
	found := map[string]deps.Layout{}
	_ = fs.WalkDir(os.DirFS(r.Root), ".", func(dir string, entry fs.DirEntry, err error) error { // What cannot be read is kept.
		if err != nil || !entry.IsDir() || dir == "." {
			return ctx.Err()
		}
		if exists(filepath.Join(r.Root, dir, ".git")) {
			return fs.SkipDir
		}
		layout, recognised := deps.LayoutOf(filepath.Join(r.Root, dir))
		if !recognised {
			return ctx.Err()
		}
		found[dir] = layout
		return fs.SkipDir
	})
	if len(found) == 0 {
		return nil, context.Cause(ctx)
	}
	notIgnored, err := r.List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for _, file := range notIgnored {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			delete(found, dir)
		}
	}
	return found, nil
}

// rebuildables judges the files in a removed worktree's dependency and cache directories. People
// and agents write there too, so each file needs its own proof that nothing is lost with it.
type rebuildables struct {
	dirs map[string]deps.Layout
	// root has the worktree's files, and origin is the checkout that it was made from.
	root, origin string
	// fromSetup has the lines of the setupFile.
	fromSetup map[string]bool

	mutex sync.Mutex
	// linksLeft is how many names each inode has that have not been given up.
	linksLeft map[uint64]uint64
}

func newRebuildables(entry trashEntry, inv inventory, origin string) *rebuildables {
	r := &rebuildables{
		dirs: inv.Rebuildable, root: entry.files(), origin: origin,
		fromSetup: map[string]bool{}, linksLeft: map[uint64]uint64{},
	}
	record, _ := os.ReadFile(adminDir(entry.file(entryAdmin)).file(setupFile)) // Most worktrees have none.
	for line := range strings.Lines(string(record)) {
		r.fromSetup[line] = true
	}
	return r
}

func (r *rebuildables) isSpare(file sweptFile) bool {
	for dir := path.Dir(file.path); dir != "."; dir = path.Dir(dir) {
		if layout, ok := r.dirs[dir]; ok {
			return r.isSpareIn(file, layout, layout.Checksums[file.path[len(dir)+1:]])
		}
	}
	return false
}

// isSpareIn tries the cheapest proofs first. installed is the checksum that the installer recorded, if any.
func (r *rebuildables) isSpareIn(file sweptFile, layout deps.Layout, installed string) bool {
	hasNoContent := file.Size() == 0 || file.Mode().Type() == fs.ModeSymlink
	if hasNoContent || layout.IsGenerated(file.path) {
		return true
	}
	own := filepath.Join(r.root, file.path)
	var stat unix.Stat_t
	if err := unix.Lstat(own, &stat); err != nil || !file.Mode().IsRegular() {
		return false
	}
	return r.fromSetup[versionOf(stat)] ||
		r.giveUpLink(stat) ||
		installed != "" && installed == checksum(own) ||
		sameContent(own, filepath.Join(r.origin, file.path)) ||
		deps.IsCompiled(own)
}

// giveUpLink reports whether a file has another name that stays, as in the store of pnpm or uv.
func (r *rebuildables) giveUpLink(stat unix.Stat_t) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	left, isCounted := r.linksLeft[stat.Ino]
	if !isCounted {
		left = uint64(stat.Nlink) //nolint:unconvert // Its type differs between systems.
	}
	if left <= 1 {
		return false
	}
	r.linksLeft[stat.Ino] = left - 1
	return true
}
