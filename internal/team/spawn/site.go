package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// maxSetupOutput is how much of a failed setup command's output is shown, in bytes.
const maxSetupOutput = 2000

// ErrSetupFailed is wrapped in the error for a Setup that exits with a failure.
var ErrSetupFailed = errors.New("the setup command failed")

// Site is where a child works.
type Site struct {
	// Dir is the caller's if it is empty. With Worktree, the child works in the same
	// directory of a new worktree of the checkout that holds it.
	Dir      string
	Worktree bool
	// Base is the revision that the worktree begins at, if not HEAD.
	Base string
	// Target is the short name of the branch that the work is meant for, if Base does not name it.
	Target string
	// Setup is a command to run first, at the worktree's root.
	Setup string
	// TakeOver, if set, is a unit that Vacate has closed. The child works at the root of its worktree.
	TakeOver unit.ID
}

// Check refuses a site that contradicts itself.
func (site Site) Check() error {
	if !site.Worktree && (site.Base != "" || site.Setup != "") {
		return fault.New(fault.Usage, "--base and --setup are for a worktree").WithHint("add --worktree")
	}
	return nil
}

// resolve checks the site, and gives its directory as an absolute path.
func (site Site) resolve(ctx context.Context) (string, error) {
	if err := site.Check(); err != nil {
		return "", err
	}
	dir, err := filepath.Abs(site.Dir)
	if err != nil {
		return "", err
	}
	if !files.IsDir(dir) {
		return "", fault.New(fault.NotFound, "%s is not a directory", dir)
	}
	return dir, git.CheckChildDir(ctx, dir)
}

// addWorktree makes the child's worktree, and moves the child into it.
func (s *Service) addWorktree(ctx context.Context, p *Prepared, c Child) error {
	site := c.Site
	repo, err := git.Open(ctx, p.Child.Dir)
	if err != nil {
		return err
	}
	subdirectory, err := repo.Relative(p.Child.Dir)
	if err != nil {
		return err
	}
	base := cmp.Or(site.Base, "HEAD")
	record := func(planned git.Worktree) error {
		planned.Target = cmp.Or(site.Target, planned.Target)
		return s.storeSite(ctx, p.Child.ID, planned, planned.Path)
	}
	p.Child.Worktree, err = repo.AddWorktree(ctx, p.Child.Handle, base, record)
	if err != nil {
		return err
	}
	p.Child.Worktree.Target = cmp.Or(site.Target, p.Child.Worktree.Target)
	worktree := p.Child.Worktree
	if err := runSetup(ctx, worktree, site.Setup); err != nil {
		return err
	}
	if site.Setup != "" && c.AfterSetup != nil {
		if err := c.AfterSetup(ctx, worktree); err != nil {
			return err
		}
	}

	workDir := worktree.Nearest(subdirectory)
	if workDir != filepath.Join(worktree.Path, subdirectory) {
		if site.Dir != "" {
			return fault.New(fault.NotFound, "a worktree of %s has no directory %s", base, subdirectory).
				WithHint("commit a file in it, give a --base that has it, or make it with --setup")
		}
		p.Notes = append(p.Notes, fmt.Sprintf("its worktree has no directory %s, so it works in %s", subdirectory, workDir))
	}
	if err := p.chooseStartDir(c.Harness, workDir); err != nil {
		return err
	}
	return s.storeSite(ctx, p.Child.ID, worktree, p.Child.Dir)
}

func runSetup(ctx context.Context, worktree git.Worktree, command string) error {
	if command == "" {
		return nil
	}
	output, err := proc.Shell(ctx, worktree.Path, command, maxSetupOutput, git.CleanEnv()...)
	if err != nil {
		return fault.New(fault.Failed, "%w (%w): %s", ErrSetupFailed, err, output).
			WithHint("correct --setup, which runs at the root of the new worktree, and try again")
	}
	return worktree.RecordSetup(ctx)
}

// chooseStartDir has the child start in the directory of its work, or above that if it would
// otherwise miss its harness's project settings.
func (p *Prepared) chooseStartDir(h harness.Harness, workDir string) error {
	root := p.Child.Worktree.Path
	p.Child.Dir = workDir
	subdirectory, err := filepath.Rel(root, workDir)
	if err != nil {
		return err
	}
	settingsDir, settings := h.NearestSettings(root, subdirectory)
	if settings == "" {
		return nil
	}
	p.Notes = append(p.Notes, settingsAbove(h, root, settingsDir)...)
	if settingsDir == subdirectory {
		return nil
	}
	p.Child.Dir = filepath.Join(root, settingsDir)
	pathToWork, err := filepath.Rel(p.Child.Dir, workDir)
	if err != nil {
		return err
	}
	p.Directions = fmt.Sprintf(" Your work is in the subdirectory %q.", pathToWork)
	p.Notes = append(p.Notes, fmt.Sprintf("so that %s applies, it starts in %s, and is told that its work is in %s",
		settings, p.Child.Dir, pathToWork))
	return nil
}

func (s *Service) storeSite(ctx context.Context, id unit.ID, worktree git.Worktree, dir string) error {
	return s.Hub.Write(ctx, func(tx *hub.Tx) error {
		_, err := unit.UpdateInOperation(tx, id, func(u *unit.Unit) {
			u.Worktree = worktree
			u.Dir = dir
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

// settingsAbove warns of the settings that a harness may miss when it starts in a subdirectory.
func settingsAbove(h harness.Harness, root, subdirectory string) []string {
	var notes []string
	for dir := subdirectory; dir != "."; {
		settingsDir, settings := h.NearestSettings(root, filepath.Dir(dir))
		if settings == "" {
			break
		}
		notes = append(notes, fmt.Sprintf("it starts in %s, where %s may not read the repository's %s", subdirectory, h.Title, settings))
		dir = settingsDir
	}
	return notes
}

// followMove corrects the paths of a unit whose repository has been moved or renamed, if
// that is the repository which holds dir.
func followMove(ctx context.Context, u *unit.Unit, dir string) {
	if u.Worktree.IsZero() || u.Elsewhere() {
		return
	}
	moved, found := u.Worktree.Relocate(ctx, dir)
	if !found {
		return
	}
	subdirectory, err := filepath.Rel(u.Worktree.Path, u.Dir)
	if err != nil || !filepath.IsLocal(subdirectory) {
		subdirectory = "."
	}
	u.Worktree = moved
	u.Dir = filepath.Join(moved.Path, subdirectory)
}
