package git

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/sys/config"
)

// A file that was changed this shortly before it was read may change again under the same time.
const (
	clockTick = 50 * time.Millisecond
	// coarseClockTick is for a file system that keeps whole seconds.
	coarseClockTick = 2 * time.Second
)

// detachedHead is what git status gives for the branch of a detached HEAD.
const detachedHead = "(detached)"

// checkoutState is the answer of git status, with what it takes to tell that the answer still holds.
type checkoutState struct {
	Summary     Summary
	Uncommitted []string
	// Ignored are the paths, from the root, that git does not look at.
	Ignored []string
	// Watched are the files outside the worktree that the answer depends on.
	Watched []string
	// Stamp covers every file that the answer depends on. It is empty if the answer cannot be kept.
	Stamp string
}

func (w Worktree) readCheckout(ctx context.Context) (checkoutState, error) {
	began := time.Now()
	r, err := w.linkedRepo()
	if err != nil {
		return checkoutState{}, err
	}
	c, err := r.readConfiguration(ctx)
	if err != nil {
		return checkoutState{}, err
	}
	s, err := r.withoutProgramsOf(c).runStatus(ctx,
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty", "--no-ahead-behind")
	if err != nil {
		return checkoutState{}, err
	}
	admin := adminDir(r.Dir)
	state := checkoutState{
		Summary: Summary{Path: w.Path, Branch: s.branch, Head: s.head, Dirty: len(s.changes) > 0},
		Ignored: s.ignored,
		Watched: c.files,
	}
	for _, name := range []string{".", "HEAD", "index", "config.worktree", "info/sparse-checkout", "reftable", cryptKeysDir} {
		state.Watched = append(state.Watched, admin.file(name))
	}
	// In the middle of a checkout or a merge, the changes are not the worker's own.
	if !admin.isUnfinished() && !exists(admin.file("MERGE_HEAD")) {
		for _, change := range s.changes {
			state.Uncommitted = append(state.Uncommitted, change.path)
		}
	}
	if stamp, isSettledAt, err := state.takeStamp(w); err == nil && isSettledAt.Before(began) {
		state.Stamp = stamp
	}
	return state, nil
}

// isCurrent reports whether git status is known to give the same answer now.
func (s checkoutState) isCurrent(w Worktree, tips branchTips) bool {
	hasSameHead := s.Summary.Branch == detachedHead || tips[s.Summary.Branch] == s.Summary.Head
	if s.Stamp == "" || !hasSameHead {
		return false
	}
	stamp, _, err := s.takeStamp(w)
	return err == nil && stamp == s.Stamp
}

// takeStamp also gives the time after which no further change can hide behind the last one.
func (s checkoutState) takeStamp(w Worktree) (stamp string, settledAt time.Time, err error) {
	st := stamper{hash: sha256.New(), ignored: map[string]bool{}}
	fmt.Fprintln(st.hash, config.Home(), config.XDGConfigHome())
	for _, name := range []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		fmt.Fprintln(st.hash, os.Getenv(name))
	}
	for _, path := range s.Watched {
		var stat unix.Stat_t
		fmt.Fprintln(st.hash, path)
		if unix.Stat(path, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFCHR {
			st.add(&stat)
		}
	}
	for _, path := range s.Ignored {
		if filepath.Base(path) != ".gitignore" && filepath.Base(path) != ".gitattributes" { // They count even if ignored.
			st.ignored[filepath.Join(w.Path, path)] = true
		}
	}
	if err := st.addTree(w.Path, w.Path); err != nil {
		return "", time.Time{}, err
	}
	return fmt.Sprintf("%x", st.hash.Sum(nil)), st.settledAt, nil
}

// stamper sums up files by their change times, which no program can set back.
type stamper struct {
	hash      hash.Hash
	ignored   map[string]bool
	settledAt time.Time
}

var errInnerRepository = errors.New("an inner repository can move with no change to a file here")

func (st *stamper) addTree(root, path string) error {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return err
	}
	st.add(&stat)
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	if path != root && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), ".git") }) {
		return errInnerRepository
	}
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		if st.ignored[inner] { // If it is replaced, its directory changes.
			continue
		}
		if err := st.addTree(root, inner); err != nil {
			return err
		}
	}
	return nil
}

func (st *stamper) add(stat *unix.Stat_t) {
	var fields []byte
	for _, n := range []int64{int64(stat.Ino), stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()} {
		fields = binary.LittleEndian.AppendUint64(fields, uint64(n))
	}
	st.hash.Write(fields)
	tick := clockTick
	if stat.Ctim.Nsec == 0 {
		tick = coarseClockTick
	}
	if settled := time.Unix(stat.Ctim.Unix()).Add(tick); settled.After(st.settledAt) {
		st.settledAt = settled
	}
}

// LastGitUse is when git last wrote to the worktree's index or its HEAD, as it does for each
// commit. It runs no program.
func (w Worktree) LastGitUse() time.Time {
	gitDir, err := w.linkedGitDir()
	if err != nil {
		return time.Time{}
	}
	info, err := os.Stat(gitDir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
