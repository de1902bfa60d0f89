package commit

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
)

// These files, in a scratch directory, say what has to be undone if the commit is killed.
const (
	// landingFile holds a landing.
	landingFile = "landing"
	// oldIndexFile is the shared index as it was before the landing, if there was one.
	oldIndexFile = "old-index"
)

// landing is a commit's intent to move HEAD.
type landing struct {
	Parent string `json:"parent"`
	Commit string `json:"commit"`
}

// recordLanding saves the index and the intent, before HEAD is locked or the index replaced.
func (b *builder) recordLanding(sha string) error {
	for _, fromEarlierTry := range []string{landingFile, oldIndexFile} {
		if err := files.RemoveIfPresent(b.scratch.File(fromEarlierTry)); err != nil {
			return err
		}
	}
	if err := b.shared.CopyIndex(b.scratch.File(oldIndexFile)); err != nil {
		return err
	}
	return os.WriteFile(b.scratch.File(landingFile), []byte(text.JSON(landing{Parent: b.parent, Commit: sha})), 0o600)
}

// readLanding reports false if the commit was killed before it had recorded a whole landing.
func readLanding(scratch git.ScratchDir) (landing, bool) {
	var l landing
	err := json.Unmarshal([]byte(files.ReadLine(scratch.File(landingFile))), &l)
	return l, err == nil && l.Commit != ""
}

// restoreIndex puts back the index that recordLanding saved. It can be repeated.
func (b *builder) restoreIndex(scratch git.ScratchDir) error {
	if !files.Exists(scratch.File(oldIndexFile)) {
		return files.RemoveIfPresent(b.gitFile(indexFile))
	}
	// The saved index stays, as its absence would mean that there had been none.
	restored := scratch.File(indexFile)
	if err := files.RemoveIfPresent(restored); err != nil {
		return err
	}
	if err := git.CopyFile(scratch.File(oldIndexFile), restored); err != nil {
		return err
	}
	return os.Rename(restored, b.gitFile(indexFile))
}

// recoverKilledCommits clears away what killed commits have left in this checkout. A commit
// that had moved HEAD stands, and any other is undone.
func (b *builder) recoverKilledCommits(ctx context.Context) error {
	abandoned, err := b.shared.AbandonedScratchDirs()
	if err != nil {
		return err
	}
	for _, scratch := range abandoned {
		defer scratch.Lock.Release()
	}
	for _, scratch := range abandoned {
		if err := b.releaseLocksOf(ctx, scratch); err != nil {
			return err
		}
		scratch.Remove()
	}
	return nil
}

// releaseLocksOf removes the lock files that are provably a killed commit's own. While that
// commit's lock on the index stands, nothing else can have changed the index.
func (b *builder) releaseLocksOf(ctx context.Context, scratch git.ScratchDir) error {
	l, wasLanding := readLanding(scratch)
	if wasLanding {
		if err := b.releaseRefLocks(ctx, l); err != nil {
			return err
		}
	}
	holdsIndexLock := files.ReadLine(b.gitFile(indexLockFile)) == filepath.Base(scratch.Path)
	if !holdsIndexLock {
		return nil
	}
	head, err := b.currentHead(ctx)
	if err != nil {
		return err
	}
	if wasLanding && head == l.Parent {
		if err := b.restoreIndex(scratch); err != nil {
			return err
		}
	}
	return os.Remove(b.gitFile(indexLockFile))
}

// releaseRefLocks removes the locks of a git update-ref that was killed along with parley.
// git writes the new commit into the lock of the ref that it moves. If that is a branch, the
// same git also holds HEAD's lock, which is empty.
func (b *builder) releaseRefLocks(ctx context.Context, l landing) error {
	headLock := b.gitFile("HEAD.lock")
	refLock := headLock
	if branch := b.currentBranch(ctx); branch != "" {
		refLock = filepath.Join(b.shared.Common, branch+".lock")
	}
	if files.ReadLine(refLock) != l.Commit {
		return nil
	}
	if err := files.RemoveIfPresent(headLock); err != nil {
		return err
	}
	return files.RemoveIfPresent(refLock)
}
