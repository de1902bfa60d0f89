package git

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// CheckEncrypted refuses a tree in which a file that differs from base should be encrypted,
// and is not.
func (r Repo) CheckEncrypted(ctx context.Context, base, tree string) error {
	paths, err := r.List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=d", base, tree)
	if err != nil {
		return err
	}
	filters, err := r.filtersOf(ctx, paths)
	if err != nil {
		return err
	}
	for _, path := range paths {
		filter := filters[path]
		plain, err := r.isPlaintext(ctx, tree, path, filter)
		if err != nil {
			return err
		}
		if plain {
			return fault.New(fault.Refused, "%s would be stored without the encryption of its filter, %s", path, filter).
				WithHint("unlock the repository in that checkout, and add the file again")
		}
	}
	return nil
}

// filtersOf gives the filter attribute of each path. The options are for git check-attr.
func (r Repo) filtersOf(ctx context.Context, paths []string, options ...string) (map[string]string, error) {
	filters := map[string]string{}
	if len(paths) == 0 {
		return filters, nil
	}
	out, err := r.Feed(ctx, Paths(paths), slices.Concat([]string{"check-attr"}, options, []string{"-z", "--stdin", "filter"})...)
	if err != nil {
		return nil, err
	}
	// Each answer has three fields: the path, the name of the attribute and its value.
	for fields := range slices.Chunk(strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), 3) {
		filters[fields[0]] = fields[len(fields)-1]
	}
	return filters, nil
}

// encrypts judges a filter by its name.
func encrypts(filter string) bool {
	return strings.Contains(filter, "crypt") || strings.Contains(filter, "sops")
}

// isPlaintext reports whether a file in a tree has missed a filter that encrypts. Only
// git-crypt's output can be recognised, so another filter is judged by its name and its config.
func (r Repo) isPlaintext(ctx context.Context, tree, path, filter string) (bool, error) {
	if !strings.HasPrefix(filter+"-", cryptFilter+"-") {
		return encrypts(filter) && !r.hasFilter(ctx, filter), nil
	}
	entry, err := r.Run(ctx, "--literal-pathspecs", "ls-tree", tree, "--", path)
	if err != nil {
		return false, err
	}
	isRegular := strings.HasPrefix(entry, "100") // git filters no symlink or submodule.
	if !isRegular {
		return false, nil
	}
	var header headerWriter
	if err := r.CopyBlob(ctx, &header, tree, path); err != nil {
		return false, err
	}
	return len(header) > 0 && string(header) != cryptHeader, nil
}

// headerWriter keeps as many bytes as cryptHeader has, and discards the rest.
type headerWriter []byte

func (h *headerWriter) Write(p []byte) (int, error) {
	wanted := min(len(p), len(cryptHeader)-len(*h))
	*h = append(*h, p[:wanted]...)
	return len(p), nil
}
