package git

import (
	"context"
	"slices"
)

// Encrypted picks the paths whose filter encrypts them, by the working tree's attributes.
func (r Repo) Encrypted(ctx context.Context, paths []string) ([]string, error) {
	return r.encrypted(ctx, paths)
}

// EncryptedIn is Encrypted by the attributes of a tree. It overwrites the index file that it is given.
func (r Repo) EncryptedIn(ctx context.Context, tree, index string, paths []string) ([]string, error) {
	r = r.WithIndex(index)
	if _, err := r.Run(ctx, "-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", tree); err != nil {
		return nil, err
	}
	return r.encrypted(ctx, paths, "--cached")
}

func (r Repo) encrypted(ctx context.Context, paths []string, options ...string) ([]string, error) {
	filters, err := r.filtersOf(ctx, paths, options...)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !encrypts(filters[path]) }), err
}
