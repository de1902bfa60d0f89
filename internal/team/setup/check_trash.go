package setup

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/sys/git"
)

// checkTrash has a finding only if the repository that holds dir has something in its trash.
func checkTrash(ctx context.Context, dir string) []Finding {
	trash, inRepository := git.TrashAt(dir)
	if !inRepository {
		return nil
	}
	size, err := trash.Size(ctx)
	detail := fmt.Sprintf("%s, in %s", size, trash)
	if err != nil {
		detail = fmt.Sprintf("%s could not be measured: %v", trash, err)
	} else if size.Worktrees == 0 {
		return nil
	}
	return []Finding{{Name: "trash", Status: Note, Detail: detail, Fix: "take what you want from it, and then run: parley unit prune --trash"}}
}
