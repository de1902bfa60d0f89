package app

import (
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// scope is what the caller is shown of things that were not addressed to it. That is the
// repository which it names with repoFlag; else, for a model, its own; else everything.
func (a *App) scope(tx *hub.Tx, repoFlag string) (git.Scope, error) {
	if repoFlag != "" {
		repository, err := repositoryNamed(tx, repoFlag)
		return git.Within(repository), err
	}
	if a.caller.IsModel() {
		return git.Within(a.caller.Repository(tx)), nil
	}
	return git.Scope{}, nil
}

func repositoryNamed(tx *hub.Tx, repoFlag string) (git.Identity, error) {
	dir, err := filepath.Abs(repoFlag)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); err != nil {
		return "", fault.New(fault.NotFound, "--repo: %w", err)
	}
	repository := unit.RepositoryAt(tx, dir)
	if repository == "" {
		return "", fault.New(fault.Usage, "--repo: %s is not in a git checkout", dir)
	}
	return repository, nil
}
