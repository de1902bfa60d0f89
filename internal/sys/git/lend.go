package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
)

// OpenRoot opens the checkout whose root is dir, whatever the environment says.
func OpenRoot(ctx context.Context, dir string) (Repo, error) {
	if !exists(filepath.Join(dir, ".git")) {
		return Repo{}, fmt.Errorf("%s is not the root of a checkout", dir)
	}
	return discover(ctx, dir)
}

// WritingObjectsTo is r with commands that read its objects, and write new ones to a directory that exists.
func (r Repo) WritingObjectsTo(dir string) Repo {
	return r.With("GIT_OBJECT_DIRECTORY="+dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(filepath.Join(r.Common, "objects")))
}

// LendCryptKeys copies r's git-crypt keys to another repository, and names them.
func (r Repo) LendCryptKeys(borrower Repo) (names []string, err error) {
	keys := cryptKeysIn(r.Dir)
	for _, key := range keys {
		names = append(names, key.name())
	}
	return names, borrower.copyCryptKeys(keys)
}

// Included lists the checkout's ignored files that its .worktreeinclude names.
func (r Repo) Included(ctx context.Context) ([]string, error) {
	patterns, err := r.readIncludeFile()
	if err != nil {
		return nil, err
	}
	return Worktree{Include: patterns}.included(ctx, r.Root)
}
