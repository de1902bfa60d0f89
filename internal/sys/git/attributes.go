package git

import (
	"context"
	"slices"
	"strings"
)

// Encrypted picks the paths whose filter encrypts them, by the working tree's attributes.
func (r Repo) Encrypted(ctx context.Context, paths []string) ([]string, error) {
	return r.encrypted(ctx, paths, "check-attr")
}

// EncryptedIn is Encrypted by the attributes of a tree. It overwrites the index file that it is given.
func (r Repo) EncryptedIn(ctx context.Context, tree, index string, paths []string) ([]string, error) {
	r = r.WithIndex(index)
	if _, err := r.Run(ctx, "-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", tree); err != nil {
		return nil, err
	}
	return r.encrypted(ctx, paths, "check-attr", "--cached")
}

func (r Repo) encrypted(ctx context.Context, paths []string, checkAttr ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := r.Feed(ctx, Paths(paths), append(checkAttr, "-z", "--stdin", "filter")...)
	if err != nil {
		return nil, err
	}
	var encrypted []string
	// Each answer has three fields: the path, the name of the attribute and its value.
	for fields := range slices.Chunk(strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), 3) {
		if filterEncrypts(fields[len(fields)-1]) {
			encrypted = append(encrypted, fields[0])
		}
	}
	return encrypted, nil
}

// filterEncrypts judges a filter by its name, as for git-crypt, transcrypt and sops.
func filterEncrypts(filter string) bool {
	return strings.Contains(filter, "crypt") || strings.Contains(filter, "sops")
}
