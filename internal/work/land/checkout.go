package land

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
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
		state := entry[:2]
		path := entry[3:]
		checkout.edited[path] = true
		if strings.Contains(state, "U") || state == "AA" || state == "DD" {
			checkout.obstacle = fmt.Sprintf("%s has an unresolved conflict in %s", repo.Root, gate.Names([]string{path}))
		}
	}
	return checkout, nil
}

// findObstacle gives a result if the changes cannot be made in the checkout without touching the user's own.
func (c targetCheckout) findObstacle(changes []change) (Result, error) {
	if c.obstacle != "" {
		return Result{Status: Blocked, Files: []string{}, Reason: c.obstacle}, nil
	}
	if !c.exists() {
		return Result{}, nil
	}
	// Letter case is ignored, since some file systems give the old file for the new name.
	isDeleted := map[string]bool{}
	for _, changed := range changes {
		if changed.isDeleted {
			isDeleted[text.Fold(changed.path)] = true
		}
	}
	var inTheWay []string
	for _, changed := range changes {
		if c.edited[changed.path] {
			inTheWay = append(inTheWay, changed.path)
			continue
		}
		displaced, err := c.displacedBy(changed)
		if err != nil {
			return Result{}, err
		}
		inTheWay = append(inTheWay, slices.DeleteFunc(displaced, func(path string) bool { return isDeleted[text.Fold(path)] })...)
	}
	if len(inTheWay) == 0 {
		return Result{}, nil
	}
	slices.Sort(inTheWay)
	inTheWay = slices.Compact(inTheWay)
	reason := fmt.Sprintf("it would overwrite what is not committed in %s: %s", c.repo.Root, gate.Names(inTheWay))
	return Result{Status: Blocked, Files: inTheWay, Reason: reason}, nil
}

// displacedBy lists the files that are at a new path, under it, or in the place of one of its
// directories. It goes by the disk, since git deletes staged files and a submodule's to make room.
func (c targetCheckout) displacedBy(changed change) ([]string, error) {
	if !changed.isAdded && !changed.isRetyped {
		return nil, nil
	}
	occupied := ""
	for name := range strings.SplitSeq(changed.path, "/") {
		occupied = filepath.Join(occupied, name)
		info, _ := os.Lstat(filepath.Join(c.repo.Root, occupied)) // git can replace nothing that cannot be seen.
		switch {
		case info == nil, !info.IsDir() && changed.isRetyped:
			return nil, nil
		case !info.IsDir():
			return []string{occupied}, nil
		}
	}
	var paths []string
	err := filepath.WalkDir(filepath.Join(c.repo.Root, occupied), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path, err = filepath.Rel(c.repo.Root, path)
		paths = append(paths, path)
		return err
	})
	return paths, err
}
