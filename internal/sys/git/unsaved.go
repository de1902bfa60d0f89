package git

import (
	"context"
	"path/filepath"
	"slices"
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
	r, err := w.open(ctx)
	if err != nil {
		return nil, err
	}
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
	s, err := r.readStatus(ctx)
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
	submodules, err := r.Submodules(ctx)
	if err != nil {
		return nil, err
	}
	for _, submodule := range submodules {
		if !slices.Contains(paths, submodule.Path) && !r.isCleanInside(ctx, submodule) {
			paths = append(paths, submodule.Path)
		}
	}
	return paths, nil
}

// isCleanInside reports whether a submodule is known to have no changed file. It runs no program that its config names.
func (r Repo) isCleanInside(ctx context.Context, submodule Submodule) bool {
	root := filepath.Join(realPath(r.Root), submodule.Path)
	inner, err := discover(ctx, root)
	if err != nil || inner.Root != root {
		return false
	}
	inner, err = inner.withoutPrograms(ctx)
	if err != nil {
		return false
	}
	changed, err := inner.changedFiles(ctx, stateComplete)
	return err == nil && len(changed) == 0
}

// unsavedCommits describes the commits that would be lost with the checkout.
func (r Repo) unsavedCommits(ctx context.Context) ([]string, error) {
	detached, err := r.detachedCommit(ctx)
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
		// A submodule's objects leave with the worktree, even if a commit here names them.
		inner := Repo{Root: filepath.Join(r.Root, submodule.Path)}.Inert()
		unpushed, err := inner.Run(ctx, "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes")
		if err != nil || unpushed != "" {
			unsaved = append(unsaved, "the commits in "+submodule.Path)
		}
	}
	return unsaved, nil
}

// detachedCommit gives HEAD if no branch or tag reaches it, and otherwise nothing.
func (r Repo) detachedCommit(ctx context.Context) (string, error) {
	return r.Run(ctx, "rev-list", "-1", "--ignore-missing", "HEAD", "--not", "--branches", "--tags", "--remotes", "--")
}
