package spawn

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// maxSetupOutput is how much of a failed setup command's output is shown, in bytes.
const maxSetupOutput = 2000

// Site is where a child works.
type Site struct {
	// Dir is the caller's if it is empty. With Worktree, the child works in the same
	// directory of a new worktree of the checkout that holds it, but starts above that
	// if it would otherwise miss its harness's project settings.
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

// Prepared is a child that is enrolled and has its site, but has not been started.
type Prepared struct {
	Child, Parent unit.Unit
	// Directions, if the child starts above its own directory, are to end its first prompt.
	Directions string
	Notes      []string // for the caller
}

// addWorktree makes the child's worktree, and moves its directory into that.
func (s Spawner) addWorktree(ctx context.Context, p *Prepared, h harness.Harness, site Site) error {
	u := &p.Child
	repo, err := git.Open(ctx, u.Dir)
	if err != nil {
		return err
	}
	subdirectory, err := repo.Relative(u.Dir)
	if err != nil {
		return err
	}
	base := cmp.Or(site.Base, "HEAD")
	u.Worktree, err = repo.AddWorktree(ctx, u.Handle, base, func(planned git.Worktree) error {
		u.Worktree = planned
		return s.moveTo(ctx, u, u.Dir)
	})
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
	if missing {
		p.Notes = append(p.Notes, fmt.Sprintf("its worktree has no directory %s, so it works in %s", subdirectory, dir))
	}
	own, err := filepath.Rel(u.Worktree.Path, dir)
	if err != nil {
		return err
	}
	above, settings := h.NearestSettings(u.Worktree.Path, own)
	if settings == "" {
		return s.moveTo(ctx, u, dir)
	}
	p.Notes = append(p.Notes, settingsAbove(h, u.Worktree.Path, above)...)
	if above == own {
		return s.moveTo(ctx, u, dir)
	}
	start := filepath.Join(u.Worktree.Path, above)
	fromStart, err := filepath.Rel(start, dir)
	if err != nil {
		return err
	}
	p.Directions = fmt.Sprintf(" Your work is in the subdirectory %q.", fromStart)
	p.Notes = append(p.Notes, fmt.Sprintf("so that %s applies, it starts in %s, and is told that its work is in %s", settings, start, fromStart))
	return s.moveTo(ctx, u, start)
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

// missedSettings warns of project settings above a directory that --cwd names. With no
// worktree the child starts exactly there, as the harness would if the caller ran it.
func missedSettings(ctx context.Context, h harness.Harness, dir string) []string {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil
	}
	subdirectory, err := repo.Relative(dir)
	if err != nil {
		return nil
	}
	return settingsAbove(h, repo.Root, subdirectory)
}

// settingsAbove warns of those that a harness may miss when it starts in a subdirectory.
func settingsAbove(h harness.Harness, root, subdirectory string) (notes []string) {
	for dir := subdirectory; dir != "."; {
		above, settings := h.NearestSettings(root, filepath.Dir(dir))
		if settings == "" {
			break
		}
		notes = append(notes, fmt.Sprintf("it starts in %s, where %s may not read the repository's %s", subdirectory, h.Title, settings))
		dir = above
	}
	return notes
}

// NoCommitNote is for a sandboxed child whose worktree's branch it cannot be given.
const NoCommitNote = "its sandbox can edit and stage, but not commit: a reftable repository keeps its branch in the same files as yours"
