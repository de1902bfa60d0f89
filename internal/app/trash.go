package app

import (
	"context"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/team/unit"
)

// PruneUnitsAndTrash is PruneUnits, after it has emptied the trash of the caller's repository.
func (a *App) PruneUnitsAndTrash(ctx context.Context) ([]unit.Unit, git.TrashSize, error) {
	if err := a.require(emptyTrash); err != nil {
		return nil, git.TrashSize{}, err
	}
	dir := a.caller.Dir
	trash, inRepository := git.TrashAt(dir)
	if !inRepository {
		return nil, git.TrashSize{}, fault.New(fault.Usage, "%s is not in a git checkout", dir).
			WithHint("run it in the repository whose trash is to be emptied")
	}
	emptied, err := trash.Empty(ctx)
	if err != nil {
		return nil, emptied, fault.New(fault.Failed, "the trash is not empty: %w", err).
			WithHint("delete the rest of %s as the user who owns those files", trash)
	}
	pruned, err := a.PruneUnits(ctx)
	return pruned, emptied, err
}
