package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// branchDirs are where the units' branches go. git cannot have both a branch a and a branch
// a/b, so the second is for a repository with a branch called parley.
var branchDirs = []string{"parley", "parley-units"}

// OwnRefs are the patterns, for git for-each-ref, of the refs that parley makes.
func OwnRefs() []string {
	patterns := []string{"refs/parley/"}
	for _, dir := range branchDirs {
		patterns = append(patterns, "refs/heads/"+dir+"/")
	}
	return patterns
}

// branchNames are a repository's branches. They are compared in lower case, as some file
// systems compare them.
type branchNames []string

func (r Repo) branchNames(ctx context.Context) (branchNames, error) {
	out, err := r.Run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/")
	if err != nil {
		return nil, err
	}
	return strings.Fields(strings.ToLower(out)), nil
}

// freeDir is the first of branchDirs that is not itself a branch.
func (names branchNames) freeDir() (string, error) {
	for _, dir := range branchDirs {
		if !slices.Contains(names, dir) {
			return dir, nil
		}
	}
	return "", fault.New(fault.Conflict, "the branches %s leave no name for a unit's branch", strings.Join(branchDirs, " and ")).
		WithHint("rename one of them with: git branch -m %s NEW", branchDirs[len(branchDirs)-1])
}

// taken reports whether a branch has this name, or lies under it.
func (names branchNames) taken(branch string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(name+"/", strings.ToLower(branch)+"/")
	})
}

// UsesReftable reports whether the refs are kept in tables, and not in a file each.
func (r Repo) UsesReftable() bool {
	_, err := os.Stat(filepath.Join(r.Common, "reftable"))
	return err == nil
}
