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

const (
	// rescueTime is the layout of the time that ends a rescue's ref, and rescueTimeGlob matches it.
	rescueTime     = "20060102T150405.000"
	rescueTimeGlob = "????????T??????.???"
)

func (w Worktree) rescuePrefix() string {
	return "refs/parley/saved/" + filepath.Base(w.Path) + "-"
}

// rescues lists the refs that Rescue has made for this record, newest first. An earlier worktree
// may have had the same name, so each has the record's ID as the body of its commit's message.
func (w Worktree) rescues(ctx context.Context) ([]string, error) {
	listed, err := w.mainRepo().Run(ctx, "for-each-ref", "--sort=-refname", "--format=%(refname) %(body)", w.rescuePrefix()+rescueTimeGlob)
	if err != nil {
		return nil, err
	}
	var refs []string
	for line := range strings.Lines(listed) {
		ref, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id == w.ID && strings.HasPrefix(ref, w.rescuePrefix()) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// lastRescue is the newest of the rescues, or nothing.
func (w Worktree) lastRescue(ctx context.Context) (string, error) {
	refs, err := w.rescues(ctx)
	if err != nil || len(refs) == 0 {
		return "", err
	}
	return refs[0], nil
}

// Rescue commits unsaved work to a ref, and gives the ref's name, or nothing if there is none that
// a ref may hold. It leaves out ignored files, inner repositories and files that it cannot encrypt,
// all of which Remove keeps. If an interrupted close has saved the same work, it gives that ref.
func (w Worktree) Rescue(ctx context.Context) (string, error) {
	r, err := w.open(ctx)
	if err != nil {
		return "", err
	}
	scratch, err := r.NewScratchDir(ctx)
	if err != nil {
		return "", err
	}
	defer scratch.Remove()
	r, err = r.AsParley().Scratch(scratch.Path)
	if err != nil {
		return "", err
	}
	tip, err := r.Resolve(ctx, "HEAD")
	if fault.Is(err, fault.NotFound) { // The branch is unborn, as after git switch --orphan.
		tip, err = r.Resolve(ctx, w.Base)
	}
	if err != nil {
		return "", err
	}
	snapshots, err := w.takeSnapshots(ctx, r, scratch, tip)
	if err != nil || len(snapshots) == 0 {
		return "", err
	}
	for _, s := range snapshots {
		tip, err = r.Run(ctx, "commit-tree", "--no-gpg-sign", "-p", tip, "-m", s.message+"\n\n"+w.ID, s.tree)
		if err != nil {
			return "", err
		}
	}
	earlier, err := w.findRescue(ctx, r, tip, len(snapshots))
	if err != nil || earlier != "" {
		return earlier, err
	}
	ref := w.rescuePrefix() + time.Now().UTC().Format(rescueTime)
	// By the worktree's own git directory, the ref would go wherever its commondir file says.
	if _, err := r.With("GIT_DIR="+w.Common).Run(ctx, "update-ref", ref, tip, ""); err != nil {
		return "", err
	}
	return ref, nil
}

// findRescue gives one of the rescues that has the same snapshots as tip, on top of the same
// commit, or "" if there is none. There are one or two snapshots.
func (w Worktree) findRescue(ctx context.Context, r Repo, tip string, snapshots int) (string, error) {
	content := func(commit string) (string, error) {
		return r.Run(ctx, "rev-parse", commit+"^{tree}", commit+"~1^{tree}", commit+"~"+strconv.Itoa(snapshots))
	}
	want, err := content(tip)
	if err != nil {
		return "", err
	}
	refs, err := w.rescues(ctx)
	if err != nil {
		return "", err
	}
	for _, ref := range refs {
		// A ref with too few commits cannot be read this way, and is no match.
		if got, err := content(ref); err == nil && got == want {
			return ref, nil
		}
	}
	return "", nil
}

// snapshot is a tree to save, and the message for its commit.
type snapshot struct{ tree, message string }

// takeSnapshots stores what is staged and what is on disk, as the two may differ. It works in
// r's private index, and gives none if they would add nothing to a branch.
func (w Worktree) takeSnapshots(ctx context.Context, r Repo, scratch ScratchDir, head string) ([]snapshot, error) {
	rules, err := w.newRescueRules(ctx, r, scratch, head)
	if err != nil {
		return nil, err
	}
	if err := rules.unstageWithheld(ctx); err != nil {
		return nil, err
	}
	var snapshots []snapshot
	// An index with conflicts cannot be written as a tree.
	if staged, err := r.Run(ctx, "write-tree"); err == nil {
		snapshots = append(snapshots, snapshot{tree: staged, message: "What was staged in " + w.Branch})
	}
	onDisk, err := rules.treeOnDisk(ctx)
	if err != nil {
		return nil, err
	}
	snapshots = append(snapshots, snapshot{tree: onDisk, message: "What was unsaved in " + w.Branch})
	headTree, _ := r.Run(ctx, "rev-parse", "--verify", "--quiet", "HEAD^{tree}") // With none, every snapshot is needed.
	detached, err := r.detachedCommit(ctx)
	if err != nil {
		return nil, err
	}
	if detached == "" && !slices.ContainsFunc(snapshots, func(s snapshot) bool { return s.tree != headTree }) {
		return nil, nil
	}
	return snapshots, nil
}
