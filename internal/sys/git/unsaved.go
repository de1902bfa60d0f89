package git

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
)

// Unsaved lists the work that exists nowhere but in the worktree. There is none in a
// worktree that is gone, and a file that an interrupted checkout has not written is not
// work. The error matches ErrOrphaned if the directory is there and git cannot read it.
func (w Worktree) Unsaved(ctx context.Context) ([]string, error) {
	state, admin, err := w.inspect()
	if err != nil {
		return nil, err
	}
	if state == stateAbsent || state == stateEmpty {
		return nil, nil
	}
	r := w.repo()
	r.Dir = string(admin)
	changed, err := r.changedFiles(ctx, state)
	if err != nil {
		return nil, err
	}
	edited, err := w.editedIncluded(ctx, admin)
	if err != nil {
		return nil, err
	}
	commits, err := r.unsavedCommits(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(changed, edited, commits), nil
}

func (r Repo) changedFiles(ctx context.Context, state worktreeState) ([]string, error) {
	// git writes the index after the last file. Without one, every file would seem untracked.
	if state == statePartial && !exists(filepath.Join(r.Dir, "index")) {
		scratch, err := r.NewScratchDir(ctx)
		if err != nil {
			return nil, err
		}
		defer scratch.Remove()
		r = r.WithIndex(scratch.File("index"))
		if _, err := r.Run(ctx, "read-tree", "HEAD"); err != nil {
			return nil, err
		}
	}
	s, err := r.readStatus(ctx, "none")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, change := range s.changes {
		neverWritten := state == statePartial && change.onlyMissing
		if !neverWritten {
			paths = append(paths, change.path)
		}
	}
	return paths, nil
}

// unsavedCommits describes the commits that would be lost with the checkout.
func (r Repo) unsavedCommits(ctx context.Context) ([]string, error) {
	detached, err := r.Run(ctx, "rev-list", "-1", "HEAD", "--not", "--branches", "--tags", "--remotes")
	if err != nil {
		return nil, err
	}
	var unsaved []string
	if detached != "" {
		unsaved = append(unsaved, "commit "+detached[:12]+", which is on no branch")
	}
	submodules, err := r.Submodules(ctx)
	if err != nil {
		return nil, err
	}
	for _, submodule := range submodules {
		// A submodule's objects are deleted with the worktree, even if a commit here names them.
		inner := Repo{Root: filepath.Join(r.Root, submodule.Path)}
		unpushed, err := inner.Run(ctx, "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes")
		if err != nil || unpushed != "" {
			unsaved = append(unsaved, "the commits in "+submodule.Path)
		}
	}
	return unsaved, nil
}

// Rescue commits everything unsaved to a ref, and gives the ref's name. If an interrupted close
// has already saved the same work, it gives that ref.
func (w Worktree) Rescue(ctx context.Context) (string, error) {
	r, err := discover(ctx, w.Path)
	if err != nil {
		return "", err
	}
	scratch, err := r.NewScratchDir(ctx)
	if err != nil {
		return "", err
	}
	defer scratch.Remove()
	r = r.With("GIT_AUTHOR_NAME=parley", "GIT_AUTHOR_EMAIL=parley@localhost")
	r = r.With("GIT_COMMITTER_NAME=parley", "GIT_COMMITTER_EMAIL=parley@localhost")
	r, err = r.WithCryptFilters(ctx).Scratch(scratch.Path)
	if err != nil {
		return "", err
	}
	snapshots, err := w.takeSnapshots(ctx, r)
	if err != nil {
		return "", err
	}
	tip := "HEAD"
	for _, s := range snapshots {
		if err := w.checkSnapshot(ctx, r, s.tree); err != nil {
			return "", err
		}
		tip, err = r.Run(ctx, "commit-tree", "--no-gpg-sign", "-p", tip, "-m", s.message, s.tree)
		if err != nil {
			return "", err
		}
	}
	prefix := "refs/parley/saved/" + filepath.Base(w.Path) + "-"
	earlier, err := r.findRescue(ctx, prefix, tip, len(snapshots))
	if err != nil || earlier != "" {
		return earlier, err
	}
	ref := prefix + time.Now().UTC().Format("20060102T150405.000")
	if _, err := r.Run(ctx, "update-ref", ref, tip, ""); err != nil {
		return "", err
	}
	return ref, nil
}

// findRescue gives a ref with this prefix that has the same snapshots as tip, on top of the same
// commit, or "" if there is none. There are one or two snapshots.
func (r Repo) findRescue(ctx context.Context, prefix, tip string, snapshots int) (string, error) {
	content := func(commit string) (string, error) {
		return r.Run(ctx, "rev-parse", commit+"^{tree}", commit+"~1^{tree}", commit+"~"+strconv.Itoa(snapshots))
	}
	want, err := content(tip)
	if err != nil {
		return "", err
	}
	refs, err := r.Run(ctx, "for-each-ref", "--format=%(refname)", prefix+"*")
	if err != nil {
		return "", err
	}
	for ref := range strings.FieldsSeq(refs) {
		// A ref with too few commits cannot be read this way, and is no match.
		if got, err := content(ref); err == nil && got == want {
			return ref, nil
		}
	}
	return "", nil
}

// snapshot is a tree to save, and the message for its commit.
type snapshot struct{ tree, message string }

// takeSnapshots stores what is staged and what is on disk, as the two may differ.
func (w Worktree) takeSnapshots(ctx context.Context, r Repo) ([]snapshot, error) {
	var snapshots []snapshot
	// An index with conflicts cannot be written as a tree.
	if staged, err := r.Run(ctx, "write-tree"); err == nil {
		snapshots = append(snapshots, snapshot{tree: staged, message: "What was staged in " + w.Branch})
	}
	onDisk, err := w.treeOnDisk(ctx, r)
	if err != nil {
		return nil, err
	}
	return append(snapshots, snapshot{tree: onDisk, message: "What was unsaved in " + w.Branch}), nil
}

// treeOnDisk stores the worktree's files, through r's private index.
func (w Worktree) treeOnDisk(ctx context.Context, r Repo) (string, error) {
	edited, err := w.editedIncluded(ctx, adminDir(r.Dir))
	if err != nil {
		return "", err
	}
	if _, err := r.Run(ctx, "add", "--all"); err != nil {
		return "", err
	}
	if _, err := r.Feed(ctx, Paths(edited), "update-index", "--add", "-z", "--stdin"); err != nil {
		return "", err
	}
	nested, err := r.Submodules(ctx)
	if err != nil {
		return "", err
	}
	if len(nested) > 0 {
		return "", fault.New(fault.Refused, "%s is a repository of its own, which a commit cannot save", nested[0].Path).
			WithHint("move it out of %s, or close with --keep-worktree", w.Path)
	}
	return r.Run(ctx, "write-tree")
}

// checkSnapshot refuses a tree that has the plaintext of an encrypted file. The attributes
// in HEAD count too, as those on disk may be half edited. It resets r's private index.
func (w Worktree) checkSnapshot(ctx context.Context, r Repo, tree string) error {
	if _, err := r.Run(ctx, "read-tree", "HEAD"); err != nil {
		return err
	}
	for _, checkAttr := range [][]string{{"check-attr"}, {"check-attr", "--cached"}} {
		err := r.checkEncrypted(ctx, "HEAD", tree, checkAttr...)
		if fault.Is(err, fault.Refused) {
			return fault.New(fault.Refused, "%w", err).WithHint("move it out of %s and unstage it, or close with --keep-worktree", w.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
