package spawn

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/git"
	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/proc"
	"github.com/parley/parley/internal/unit"
)

// maxSetupOutput is how much of a failed setup command's output is shown, in bytes.
const maxSetupOutput = 2000

// Site is where a child works.
type Site struct {
	// Dir is the caller's if it is empty. With Worktree, the child works in the same
	// directory of a new worktree of the checkout that holds it.
	Dir      string
	Worktree bool
	Base     string // of the worktree
	Setup    string // a command to run at the worktree's root first
}

// Check refuses a site that contradicts itself.
func (site Site) Check() error {
	if !site.Worktree && site.Base+site.Setup != "" {
		return fault.New(fault.Usage, "--base and --setup are for a worktree").WithHint("add --worktree")
	}
	return nil
}

// addWorktree makes the unit's worktree, and moves its directory into that.
func (s Spawner) addWorktree(ctx context.Context, u *unit.Unit, site Site) error {
	repo, err := git.Open(ctx, u.Dir)
	if err != nil {
		return err
	}
	subdirectory, err := repo.Relative(u.Dir)
	if err != nil {
		return err
	}
	base := cmp.Or(site.Base, "HEAD")
	u.Worktree, err = repo.AddWorktree(ctx, u.Handle, base)
	if err != nil {
		return err
	}
	// Stored first, so that it can be closed if this process is killed during the setup.
	if err := s.moveTo(ctx, u, u.Worktree.Path); err != nil {
		return err
	}
	if site.Setup != "" {
		output, err := proc.Shell(ctx, u.Worktree.Path, site.Setup, maxSetupOutput, git.CleanEnv()...)
		if err != nil {
			return fault.New(fault.Failed, "the setup command failed (%w): %s", err, output).
				WithHint("correct --setup, which runs at the root of the new worktree, and try again")
		}
	}
	dir := u.Worktree.Nearest(subdirectory)
	missing := dir != filepath.Join(u.Worktree.Path, subdirectory)
	if missing && site.Dir != "" {
		return fault.New(fault.NotFound, "a worktree of %s has no directory %s", base, subdirectory).
			WithHint("commit a file in it, give a --base that has it, or make it with --setup")
	}
	return s.moveTo(ctx, u, dir)
}

// moveTo stores the unit's directory and worktree.
func (s Spawner) moveTo(ctx context.Context, u *unit.Unit, dir string) error {
	u.Dir = dir
	return s.Hub.Write(ctx, func(tx *hub.Tx) error {
		_, err := unit.Update(tx, u.ID, func(stored *unit.Unit) {
			stored.Worktree = u.Worktree
			stored.Dir = u.Dir
		})
		return err
	})
}

// siteNotes says so if a child could not be started in the caller's directory of its worktree.
func siteNotes(u unit.Unit, site Site) []string {
	if u.Worktree.IsZero() {
		return nil
	}
	asked, err := filepath.Abs(site.Dir)
	if err != nil {
		return nil
	}
	subdirectory, err := git.Repo{Root: u.Worktree.From}.Relative(asked)
	if err != nil || u.Dir == filepath.Join(u.Worktree.Path, subdirectory) {
		return nil
	}
	return []string{fmt.Sprintf("its worktree has no directory %s, so it works in %s", subdirectory, u.Dir)}
}
