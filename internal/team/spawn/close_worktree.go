package spawn

import (
	"context"
	"errors"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

func (c *closing) removesWorktree() bool {
	return !c.unit.Worktree.IsZero() && !c.KeepWorktree && !c.mayStillRun
}

// requireVacant refuses to remove a worktree from under another unit.
func (c *closing) requireVacant(ctx context.Context) error {
	var live []unit.Unit
	err := c.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		live, err = unit.List(tx, unit.OnlyLive)
		return err
	})
	if err != nil {
		return err
	}
	for _, other := range live {
		isInside := strings.HasPrefix(other.Dir+"/", c.unit.Worktree.Path+"/")
		if isInside && other.ID != c.unit.ID && other.State() != unit.Exited {
			return fault.New(fault.Refused, "%s is at work in the worktree of %s", other.Handle, c.unit.Handle).
				WithHint("close that first, or give --keep-worktree")
		}
	}
	return nil
}

func (c *closing) requireSaved(ctx context.Context) error {
	work, err := c.unit.Worktree.Unsaved(ctx)
	if errors.Is(err, git.ErrOrphaned) {
		return fault.From(err).WithHint("if its repository was moved, run git worktree repair there; " +
			"or close with --force, which releases the unit and leaves the directory")
	}
	if err != nil || len(work) == 0 {
		return err
	}
	listed := text.Line(strings.Join(work, ", "), 400)
	return fault.New(fault.Refused, "%s holds work that exists nowhere else: %s", c.unit.Worktree.Path, listed).
		WithHint("have it committed or moved out; or close with --keep-worktree, or with --force, which saves it to a ref first")
}

// removeWorktree clears c.unit.Worktree once parley has nothing more to do with it.
func (c *closing) removeWorktree(ctx context.Context) error {
	worktree := c.unit.Worktree
	if worktree.IsZero() {
		return nil
	}
	if !c.unit.Elsewhere() {
		defer func() { c.result.Notes = append(c.result.Notes, RestoreFilters(ctx, worktree)...) }()
	}
	if !c.removesWorktree() {
		c.result.Worktree = worktree.Path
		return nil
	}

	// The unit may have written more between the first check and its end.
	err := c.saveOrRefuse(ctx)
	if c.Force && errors.Is(err, git.ErrOrphaned) {
		c.result.Worktree = worktree.Path
		c.result.Notes = append(c.result.Notes, "git can no longer read its worktree, so that is left for you to delete")
		c.unit.Worktree = git.Worktree{}
		return nil
	}
	isGitFailure := fault.Is(err, fault.Failed) && ctx.Err() == nil
	if c.Force && isGitFailure {
		c.result.Worktree = worktree.Path
		c.result.Notes = append(c.result.Notes, "its work could not be saved, so its worktree is kept: "+err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	if !worktree.Exists() {
		c.result.Notes = append(c.result.Notes, "its worktree was no longer at "+worktree.Path)
	}
	c.result.Ignored = worktree.Ignored(ctx)
	keptBranch, err := worktree.Remove(ctx)
	if err != nil {
		return err
	}
	if keptBranch {
		c.result.Branch = worktree.Branch
	}
	c.unit.Worktree = git.Worktree{}
	return nil
}

// saveOrRefuse makes sure that the worktree holds nothing that exists nowhere else.
func (c *closing) saveOrRefuse(ctx context.Context) error {
	if !c.Force {
		return c.requireSaved(ctx)
	}
	work, err := c.unit.Worktree.Unsaved(ctx)
	if err != nil || len(work) == 0 {
		return err
	}
	c.result.Saved, err = c.unit.Worktree.Rescue(ctx)
	return err
}

// RestoreFilters undoes what `git-crypt lock` in a worktree does to the main checkout, and
// gives notes that say so.
func RestoreFilters(ctx context.Context, worktree git.Worktree) []string {
	if worktree.IsZero() {
		return nil
	}
	var notes []string
	restored, err := worktree.RestoreCryptFilters(ctx)
	for _, filter := range restored {
		notes = append(notes, "the filter "+filter+" was missing from git's config, and has been put back; "+
			"see that no commit made meanwhile holds plaintext")
	}
	if err != nil {
		notes = append(notes, "git-crypt's filter is missing from git's config, so git would commit plaintext: "+err.Error())
	}
	return notes
}
