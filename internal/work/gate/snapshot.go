package gate

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
)

// topRepository describes the commit that was asked for, or makes one of the working tree.
func (c *Checkout) topRepository(ctx context.Context) (*repository, error) {
	top := &repository{source: c.options.Repo, commit: c.options.Commit, branch: c.options.Branch, store: c.store}
	dir := c.store.file("snapshot")
	if err := git.RemoveTree(ctx, dir); err != nil {
		return nil, err
	}
	if top.commit != "" {
		return top, nil
	}
	top.moreObjects = filepath.Join(dir, "objects")
	if err := os.MkdirAll(top.moreObjects, 0o700); err != nil {
		return nil, err
	}
	top.source = top.source.WritingObjectsTo(top.moreObjects)
	scratch, err := top.source.Scratch(dir)
	if err != nil {
		return nil, err
	}
	top.commit, err = commitWorkingTree(ctx, scratch)
	return top, err
}

// commitWorkingTree commits all that git does not ignore, on top of HEAD, and moves no ref.
func commitWorkingTree(ctx context.Context, repo git.Repo) (string, error) {
	const oneIndexFile = "core.splitIndex=false"
	_, err := repo.With("LC_ALL=C").Run(ctx, "-c", oneIndexFile, "add", "--all", "--ignore-errors", "--no-warn-embedded-repo")
	// git complains of a nested repository that has no commit, but adds everything else.
	if err != nil && !strings.Contains(err.Error(), "does not have a commit") {
		return "", err
	}
	tree, err := repo.Run(ctx, "-c", oneIndexFile, "write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "The working tree", tree}
	head, err := repo.Resolve(ctx, "HEAD")
	if err == nil {
		args = append(args, "-p", head)
	} else if !fault.Is(err, fault.NotFound) {
		return "", err
	}
	return repo.AsParley().Run(ctx, args...)
}
