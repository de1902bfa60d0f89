package land

import (
	"context"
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
	hasMoved, err := l.Repo.Contains(ctx, branchPrefix+l.Branch, planned.To)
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
