package land

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
)

const (
	// moveFile holds a plannedMove while git is changing a checkout.
	moveFile = "land.move"
	// indexLockTimeout is how long another git command, such as an editor's git status, may hold the index.
	indexLockTimeout = 3 * time.Second
	indexLockPause   = 20 * time.Millisecond
)

// plannedMove is the intent to fast-forward a checkout, none of whose edits were in the way.
type plannedMove struct {
	Branch string `json:"branch"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// move takes the target from one commit to the last of the steps. The error is errStale if the
// target or its checkout has changed, and a Conflict if git refuses.
//
// The git that moves it runs to its end even if parley is interrupted or killed, and holds the
// turn until then.
func (l *landing) move(ctx context.Context, from string, steps []step) error {
	planned := plannedMove{Branch: l.Branch, From: from, To: steps[len(steps)-1].commit}
	checkout, err := l.findCheckout(ctx)
	if err != nil {
		return err
	}
	var branches []string
	for _, s := range steps {
		branches = append(branches, s.item.Branch)
		obstacle, err := checkout.findObstacle(s.item.work.changes)
		if err != nil {
			return err
		}
		if obstacle.Status != "" {
			return errStale
		}
	}
	reflogMessage := "parley land " + text.Line(strings.Join(branches, " "), maxSubject)
	if checkout.exists() {
		return l.fastForward(ctx, checkout.repo, planned, reflogMessage)
	}
	ctx = context.WithoutCancel(ctx)
	_, err = l.Repo.Holding(l.lock).Run(ctx, "update-ref", "-m", reflogMessage, branchPrefix+l.Branch, planned.To, from)
	return l.judgeMove(ctx, planned, err)
}

func (l *landing) fastForward(ctx context.Context, repo git.Repo, planned plannedMove, reflogMessage string) error {
	if err := awaitIndex(ctx, repo); err != nil {
		return err
	}
	head, err := repo.Run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	if err != nil {
		return err
	}
	if head != planned.From+"\n"+branchPrefix+l.Branch {
		return errStale
	}
	if err := os.WriteFile(l.stateFile(moveFile), []byte(text.JSON(planned)), 0o666); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	// The output goes to a file, since git would die of a broken pipe if parley were killed.
	output, mergeErr := repo.Holding(l.lock).With("GIT_REFLOG_ACTION="+reflogMessage).RunLogged(ctx, l.stateFile("land.log"), maxOutput,
		"-c", "branch."+l.Branch+".mergeOptions=", "-c", "maintenance.auto=false",
		"merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-stat", planned.To)
	if mergeErr == nil {
		if err := os.Remove(l.stateFile(moveFile)); err != nil {
			return err
		}
		return l.judgeMove(ctx, planned, nil)
	}
	if err := l.undoUnfinishedMove(ctx); err != nil {
		return err
	}
	if strings.Contains(output, "index.lock") {
		return errStale
	}
	return l.judgeMove(ctx, planned, errors.Join(errors.New(output), mergeErr))
}

// judgeMove goes by where the target is, and not by how git exited.
func (l *landing) judgeMove(ctx context.Context, planned plannedMove, gitErr error) error {
	hasMoved, err := l.contains(ctx, branchPrefix+l.Branch, planned.To)
	if err != nil || hasMoved {
		return err
	}
	if err := l.requireTip(ctx, planned.From); err != nil {
		return err
	}
	if gitErr == nil {
		return errStale
	}
	return fault.New(fault.Conflict, "git did not move %s: %w", l.Branch, gitErr)
}

// awaitIndex waits for another git command to unlock a checkout's index.
func awaitIndex(ctx context.Context, repo git.Repo) error {
	lock := filepath.Join(repo.Dir, "index.lock")
	deadline := time.Now().Add(indexLockTimeout)
	for files.Exists(lock) {
		if time.Now().After(deadline) {
			return fault.New(fault.Conflict, "%s exists: another git command is running there, or one was killed and has left it", lock)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(indexLockPause):
		}
	}
	return nil
}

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
	return setOf(paths), err
}
