package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/git"
)

// ownRefs describes parley's refs and trash in the repositories of these checkouts. It skips a
// directory that is not a readable repository.
func ownRefs(ctx context.Context, checkouts []string) []string {
	args := append([]string{"for-each-ref", "--format=%(refname)"}, git.OwnRefs()...)
	var lines []string
	for _, checkout := range slices.Compact(slices.Sorted(slices.Values(checkouts))) {
		repo, err := git.Open(ctx, checkout)
		if err != nil {
			continue
		}
		trash, _ := git.TrashAt(repo.Root) // git has just found the repository.
		if line := "the trash " + string(trash); trash.Exists() && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
		refs, err := repo.Run(ctx, args...)
		if err != nil {
			continue
		}
		for ref := range strings.FieldsSeq(refs) {
			line := ref + " in " + repo.Common
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
