package land

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/work/gate"
)

// targetCheckout is where the target is checked out, as it stands at one moment.
type targetCheckout struct {
	// repo is zero if no checkout is on the target.
	repo git.Repo
	// obstacle, if set, says why the target cannot move at all.
	obstacle string
	// edited are the tracked files that differ from HEAD, in the index or on disk.
	edited map[string]bool
}

func (c targetCheckout) exists() bool { return c.repo.Root != "" }

// findCheckout first puts right whatever a move that was killed has left.
func (l *landing) findCheckout(ctx context.Context) (targetCheckout, error) {
	err := l.undoUnfinishedMove(ctx)
	if fault.Is(err, fault.Conflict) {
		return targetCheckout{obstacle: err.Error()}, nil
	}
	if err != nil {
		return targetCheckout{}, err
	}
	repo, err := l.Repo.CheckoutOf(ctx, l.Branch)
	if fault.Is(err, fault.Conflict) {
		return targetCheckout{obstacle: err.Error()}, nil
	}
	if err != nil || repo.Root == "" {
		return targetCheckout{}, err
	}
	checkout := targetCheckout{repo: repo.WithCryptFilters(ctx), edited: map[string]bool{}}
	entries, err := checkout.repo.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
	if err != nil {
		return targetCheckout{}, err
	}
	for _, entry := range entries {
		// An entry is "XY PATH".
		state, path := entry[:2], entry[3:]
		checkout.edited[path] = true
		if strings.Contains(state, "U") || state == "AA" || state == "DD" {
			checkout.obstacle = fmt.Sprintf("%s has an unresolved conflict in %s", repo.Root, gate.Names([]string{path}))
		}
	}
	return checkout, nil
}

// findObstacle gives a result if the changes cannot be made in the checkout without touching the user's own.
func (c targetCheckout) findObstacle(ctx context.Context, changes []change) (Result, error) {
	if c.obstacle != "" {
		return Result{Status: Blocked, Files: []string{}, Reason: c.obstacle}, nil
	}
	if !c.exists() {
		return Result{}, nil
	}
	var inTheWay []string
	for _, changed := range changes {
		if c.edited[changed.path] {
			inTheWay = append(inTheWay, changed.path)
			continue
		}
		if !changed.isAdded {
			continue
		}
		untracked, err := c.untrackedAt(ctx, changed.path)
		if err != nil {
			return Result{}, err
		}
		inTheWay = append(inTheWay, untracked...)
	}
	if len(inTheWay) == 0 {
		return Result{}, nil
	}
	slices.Sort(inTheWay)
	inTheWay = slices.Compact(inTheWay)
	reason := fmt.Sprintf("it would overwrite what is not committed in %s: %s", c.repo.Root, gate.Names(inTheWay))
	return Result{Status: Blocked, Files: inTheWay, Reason: reason}, nil
}

// untrackedAt lists the untracked and ignored files that are at a path, under it, or in the place
// of one of its directories.
func (c targetCheckout) untrackedAt(ctx context.Context, path string) ([]string, error) {
	occupied := ""
	for name := range strings.SplitSeq(path, "/") {
		occupied = filepath.Join(occupied, name)
		info, err := os.Lstat(filepath.Join(c.repo.Root, occupied))
		if err != nil {
			return nil, context.Cause(ctx)
		}
		if !info.IsDir() {
			break
		}
	}
	return c.repo.List(ctx, "ls-files", "-z", "--others", "--", ":(literal,icase)"+occupied)
}
