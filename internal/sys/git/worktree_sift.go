package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// bookkeeping matches the entries of an adminDir that hold nothing of the user's, once
// keepUnreachable has run.
var bookkeeping = []string{
	"*HEAD", "AUTO_MERGE", "MERGE_RR", "commondir", "gitdir", "index", "sharedindex.*", "*.lock", lockedFile,
	"logs", "refs", "reftable", "fsmonitor--daemon*", "parley-*",
}

// sifting deletes from a worktree in the trash what is proved to exist elsewhere, or to be rebuildable.
type sifting struct {
	Worktree
	inventory inventory
	entry     trashEntry
	// snapshots has the blobs of each of the inventory's commits.
	snapshots []map[string]string
	// copied has the checksums of the included files.
	copied       map[string]string
	rebuildables *rebuildables

	mutex sync.Mutex
	// differing are the tracked files that are not byte for byte their blobs.
	differing []string
}

// sift gives the paths of the worktree's files that are left. It can be interrupted and run again.
func (w Worktree) sift(ctx context.Context, entry trashEntry, inv inventory) ([]string, error) {
	admin := adminDir(entry.file(entryAdmin))
	s := &sifting{Worktree: w, inventory: inv, entry: entry, copied: admin.includedChecksums()}
	s.rebuildables = newRebuildables(entry, inv, w.From)
	files := &sweeper{isSpare: s.isSpare}
	for _, commit := range inv.Commits {
		blobs, _ := w.mainRepo().blobs(ctx, commit) // A commit that cannot be read proves nothing.
		s.snapshots = append(s.snapshots, blobs)
	}
	if len(s.snapshots) > 0 {
		files.tracked = s.snapshots[0]
	}
	left := files.sweep(ctx, entry.files())
	for i := range inv.Commits {
		if rebuilt := s.checkOutDiffering(ctx, i); rebuilt != "" {
			isRebuilt := func(file sweptFile) bool {
				return sameContent(filepath.Join(entry.files(), file.path), filepath.Join(rebuilt, file.path))
			}
			left = (&sweeper{isSpare: isRebuilt, tracked: files.tracked}).sweep(ctx, entry.files())
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for _, repository := range left.repositories {
		s.relink(ctx, repository)
	}
	(&sweeper{isSpare: s.isSpareInAdmin}).sweep(ctx, string(admin))
	return left.kept, context.Cause(ctx)
}

// isSpare reads the file itself, because the index's flags and its record of times can hide an edit.
func (s *sifting) isSpare(file sweptFile) bool {
	if file.path == ".git" {
		return true
	}
	isTracked := false
	for _, blobs := range s.snapshots {
		object, ok := blobs[file.path]
		if ok && file.isBlob(object) {
			return true
		}
		isTracked = isTracked || ok
	}
	if isTracked {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.differing = append(s.differing, file.path)
		return false
	}
	return s.rebuildables.isSpare(file) || s.isUnchangedCopy(file.path)
}

// isUnchangedCopy reports whether a file is as it was copied in, or as its original is now.
// A copy that has outlived its original is the only one.
func (s *sifting) isUnchangedCopy(file string) bool {
	original := filepath.Join(s.From, file)
	if s.Include == "" || !exists(original) {
		return false
	}
	own := filepath.Join(s.entry.files(), file)
	isAsCopied := s.copied[file] != "" && s.copied[file] == checksum(own)
	return isAsCopied || sameContent(own, original)
}

func (s *sifting) isSpareInAdmin(file sweptFile) bool {
	top, _, _ := strings.Cut(file.path, "/")
	isBookkeeping := slices.ContainsFunc(bookkeeping, func(pattern string) bool {
		matches, _ := path.Match(pattern, top) // The patterns are well formed.
		return matches
	})
	return isBookkeeping || slices.Contains(s.inventory.SpareAdminFiles, file.path)
}

var hashBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// isBlob reports whether the file's bytes, or a symlink's target, are those of a git object.
func (f sweptFile) isBlob(object string) bool {
	hash := sha256.New()
	if len(object) == hex.EncodedLen(sha1.Size) {
		hash = sha1.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", f.Size())
	return f.copyTo(hash) == nil && hex.EncodeToString(hash.Sum(nil)) == object
}

func (f sweptFile) copyTo(output io.Writer) error {
	if f.Mode().Type() == fs.ModeSymlink {
		target, err := f.dir.Readlink(f.Name())
		if err != nil {
			return err
		}
		_, err = io.WriteString(output, target)
		return err
	}
	file, err := f.dir.Open(f.Name())
	if err != nil {
		return err
	}
	defer file.Close()
	buffer, _ := hashBuffers.Get().(*[32 << 10]byte)
	defer hashBuffers.Put(buffer)
	_, err = io.CopyBuffer(output, struct{ io.Reader }{file}, buffer[:]) // A bare file would not use the buffer.
	return err
}

// checkOutDiffering has git write the differing files afresh from one snapshot, with its filters
// and line endings, and gives their directory, or nothing. Only this direction proves that a file
// can be had again: a filter may drop part of a file on the way in, as for a notebook's output.
func (s *sifting) checkOutDiffering(ctx context.Context, snapshot int) string {
	paths := slices.DeleteFunc(slices.Clone(s.differing), func(file string) bool {
		return s.snapshots[snapshot][file] == "" || !exists(filepath.Join(s.entry.files(), file))
	})
	if len(paths) == 0 {
		return ""
	}
	scratch := s.entry.file(entryScratch)
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return ""
	}
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return ""
	}
	// git-crypt finds the worktree's keys in its adminDir, whose own way to the repository is relative.
	admin := adminDir(s.entry.file(entryAdmin))
	if err := replaceFile(admin.file("commondir"), s.Common+"\n"); err != nil {
		return ""
	}
	if err := s.requireUsersSettings(ctx, admin); err != nil { // Git LFS would download with the programs that they name.
		return ""
	}
	r, err := s.confine(ctx, s.repoAt(admin, dir).WithIndex(dir+".index"))
	if err != nil {
		return ""
	}
	if _, err := r.Run(ctx, "read-tree", s.inventory.Commits[snapshot]); err != nil {
		return ""
	}
	_, _ = r.Feed(ctx, Paths(paths), "checkout-index", "-z", "--stdin") // A file that it does not write is kept.
	return dir
}

// relink mends the links between a submodule or worktree that has moved into the trash and its
// git directory, so that git still works there, and does not prune it.
func (s *sifting) relink(ctx context.Context, repository string) {
	gitFile := filepath.Join(s.entry.files(), repository, ".git")
	link, isLink := strings.CutPrefix(readLine(gitFile), "gitdir: ")
	if !isLink || s.inventory.Path == "" {
		return
	}
	oldRoot := filepath.Join(s.inventory.Path, repository)
	gitDir := realPath(absoluteFrom(oldRoot, link))
	if inner, ok := strings.CutPrefix(gitDir, s.inventory.Path+"/"); ok {
		gitDir = filepath.Join(s.entry.files(), inner)
	}
	// The files are safe whether or not these steps succeed.
	if inner, ok := strings.CutPrefix(gitDir, s.inventory.Admin+"/"); ok {
		gitDir = filepath.Join(s.entry.file(entryAdmin), inner)
		_, _ = s.mainRepo().Run(ctx, "config", "--file", filepath.Join(gitDir, "config"), "--unset", "core.worktree")
	}
	if registered := adminDir(gitDir).worktreePath(); registered != "" && samePath(registered, oldRoot) {
		_ = replaceFile(adminDir(gitDir).file("gitdir"), gitFile+"\n")
	}
	_ = replaceFile(gitFile, "gitdir: "+gitDir+"\n")
}
