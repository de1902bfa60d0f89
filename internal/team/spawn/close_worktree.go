package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// maxListedInTrash bounds Closed.InTrash.
const maxListedInTrash = 100

func (c *closing) removesWorktree() bool {
	return !c.unit.Worktree.IsZero() && !c.KeepWorktree && !c.mayStillRun
}

// requireVacant refuses to remove a worktree from under another unit.
func (c *closing) requireVacant(ctx context.Context) error {
	units, err := hub.ReadValue(ctx, c.Hub, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.List(tx, unit.Everyone) })
	if err != nil {
		return err
	}
	for _, other := range units {
		isNested := strings.HasPrefix(other.Worktree.Path, c.unit.Worktree.Path+"/")
		if isNested && other.Worktree.Exists() {
			return fault.New(fault.Refused, "the worktree of %s is inside that of %s", other.Handle, c.unit.Handle).
				WithHint("close that first, or give --keep-worktree")
		}
		isInside := files.IsInside(other.Dir, c.unit.Worktree.Path)
		if isInside && other.ID != c.unit.ID && other.Live() && other.State() != unit.Exited {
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
	return fault.New(fault.Refused, "%s holds work that exists nowhere else: %s", c.unit.Worktree.Path, listOnOneLine(work)).
		WithHint("have it committed or moved out; or close with --keep-worktree, or with --force, which saves it to a ref or the trash")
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
		c.reportKept()
		return nil
	}

	err := c.saveAndRemove(ctx)
	isGitFailure := fault.Is(err, fault.Failed) && ctx.Err() == nil
	switch {
	case c.Force && errors.Is(err, git.ErrOrphaned):
		c.result.Worktree = worktree.Path
		c.result.Notes = append(c.result.Notes, "git can no longer read its worktree, so that is left for you to delete")
	case c.Force && isGitFailure:
		c.reportKept()
		c.result.Notes = append(c.result.Notes, "its work could not be saved, so its worktree is kept: "+err.Error())
		return nil
	case err != nil:
		return err
	}
	c.unit.Worktree = git.Worktree{}
	return nil
}

// reportKept says where a worktree is that this run has not removed. An unfinished removal may have moved it.
func (c *closing) reportKept() {
	c.result.Trash = c.unit.Worktree.MovedToTrash()
	if c.result.Trash == "" {
		c.result.Worktree = c.unit.Worktree.Path
	}
}

// removalFailure says where the worktree is after err, and what to do next.
func (c *closing) removalFailure(err error) error {
	handle := c.unit.Handle
	if trash := c.unit.Worktree.MovedToTrash(); trash != "" {
		return fault.From(fmt.Errorf("%s has ended, and what is left of its worktree is in %s: %w", handle, trash, err)).
			WithHint("to finish, run: parley unit close %s", handle)
	}
	hint := cmp.Or(fault.From(err).Hint, "to leave the worktree as it is, run: parley unit close --keep-worktree "+handle)
	return fault.From(fmt.Errorf("%s has ended, and its worktree is kept: %w", handle, err)).WithHint("%s", hint)
}

func (c *closing) saveAndRemove(ctx context.Context) error {
	// The unit may have written more between the first check and its end.
	if err := c.saveOrRefuse(ctx); err != nil {
		return err
	}
	worktree := c.unit.Worktree
	if !worktree.Exists() && worktree.MovedToTrash() == "" {
		c.result.Notes = append(c.result.Notes, "its worktree was no longer at "+worktree.Path)
	}
	removed, err := worktree.Remove(ctx)
	c.result.Saved = cmp.Or(c.result.Saved, removed.Saved)
	c.result.Trash = removed.Trash
	c.result.InTrash = removed.Kept[:min(len(removed.Kept), maxListedInTrash)]
	c.result.Ignored = removed.Rebuildable
	if removed.KeptBranch {
		c.result.Branch = worktree.Branch
	}
	return err
}

// saveOrRefuse deals with the work that git knows to be unsaved.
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
