package land

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"

	"github.com/parley/parley/internal/lists"
)

// undoUnfinishedMove puts a checkout back as it was, if git changed files and then failed or was
// killed before it had moved the branch.
func (l *landing) undoUnfinishedMove(ctx context.Context) error {
	path := l.stateFile(moveFile)
	if !files.Exists(path) {
		return nil
	}
	var planned plannedMove
	if json.Unmarshal([]byte(files.ReadLine(path)), &planned) != nil { // git had not been started.
		return os.Remove(path)
	}
	if tip, _ := l.Repo.Resolve(ctx, branchPrefix+planned.Branch); tip == planned.From {
		repo, err := l.Repo.CheckoutOf(ctx, planned.Branch)
		if err != nil {
			return err
		}
		if err := l.restoreFiles(ctx, repo, planned); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return os.Remove(path)
}

// restoreFiles touches only the files of the move that are missing, or are exactly as the move
// would have left them. An edit that has been made since is neither.
func (l *landing) restoreFiles(ctx context.Context, repo git.Repo, planned plannedMove) error {
	if repo.Root == "" {
		return nil
	}
	if err := awaitIndex(ctx, repo); err != nil {
		return err
	}
	repo = repo.WithCryptFilters(ctx).Holding(l.lock)
	changes, err := l.changes(ctx, planned.From, planned.To)
	if err != nil {
		return err
	}
	differs, err := l.filesUnlike(ctx, repo, planned.To)
	if err != nil {
		return err
	}
	var added, existing []string
	for _, c := range changes {
		_, statErr := os.Lstat(filepath.Join(repo.Root, c.path))
		isPresent := statErr == nil
		isReplacedByDir := isPresent && c.isDeleted && hasChangeUnder(changes, c.path)
		switch {
		case isPresent && !isReplacedByDir && (c.isDeleted || differs[c.path]):
		case c.isAdded:
			added = append(added, c.path)
		default:
			existing = append(existing, c.path)
		}
	}
	return putBack(context.WithoutCancel(ctx), repo, planned.From, added, existing)
}

func hasChangeUnder(changes []change, dir string) bool {
	for _, c := range changes {
		if strings.HasPrefix(c.path, dir+"/") {
			return true
		}
	}
	return false
}

// putBack removes the added files, and writes the existing ones as a commit has them.
func putBack(ctx context.Context, repo git.Repo, commit string, added, existing []string) error {
	if _, err := repo.Feed(ctx, git.Paths(added), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	for _, path := range added {
		// Only a directory that is empty goes with it.
		for path != "." && os.Remove(filepath.Join(repo.Root, path)) == nil {
			path = filepath.Dir(path)
		}
	}
	var writable []string
	for _, path := range existing {
		if info, err := os.Lstat(filepath.Join(repo.Root, path)); err != nil || !info.IsDir() {
			writable = append(writable, path)
		}
	}
	if len(writable) == 0 {
		return nil
	}
	_, err := repo.Feed(ctx, git.Paths(writable), "--literal-pathspecs", "restore", "--source="+commit, "--staged", "--worktree",
		"--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// filesUnlike gives a commit's files that are not on disk as it has them.
func (l *landing) filesUnlike(ctx context.Context, repo git.Repo, commit string) (map[string]bool, error) {
	index := l.stateFile("land.index")
	defer os.Remove(index)
	if err := files.RemoveIfPresent(index + ".lock"); err != nil {
		return nil, err
	}
	repo = repo.WithIndex(index)
	if _, err := repo.Run(ctx, "-c", "core.splitIndex=false", "read-tree", commit); err != nil {
		return nil, err
	}
	paths, err := repo.List(ctx, "-c", "diff.autoRefreshIndex=true", "diff", "--name-only", "-z", "--no-renames")
	return lists.Set(paths), err
}
