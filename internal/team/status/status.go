// Package status folds what the hub knows of each unit into one row.
package status

import (
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
)

// Options say how much to find out.
type Options struct {
	// Scope says which units to list.
	Scope unit.Scope
	// Worktrees adds how each unit's worktree stands.
	Worktrees bool
	// RepoDir, if set, is in the one repository whose units are wanted. The owners are always listed.
	RepoDir string
	// Branch, if set, leaves out all but the units whose worktree was made on it.
	Branch string
}

// Viewer is who the rows are for.
type Viewer struct {
	// Sandboxed is set inside an agent's sandbox, from where most processes cannot be seen.
	Sandboxed bool
	// IsModel is set if what it is shown goes to a model.
	IsModel bool
	// ID is the viewer's own unit, if it has one.
	ID unit.ID
	// Scope says whose tasks and questions it is shown, besides its own children's.
	Scope git.Scope
}

func (v Viewer) seesWorkOf(u unit.Unit) bool {
	isOwnChild := u.IsChild() && u.Parent == v.ID
	return v.Scope.Includes(u.Repository) || isOwnChild
}

func (v Viewer) dialogAsShown(d dialog.Dialog) dialog.Dialog {
	if v.IsModel {
		return d.Masked()
	}
	return d
}

// Rows gives a row for each of the units, in their order.
func Rows(tx *hub.Tx, viewer Viewer, units []unit.Unit) ([]Row, error) {
	ids := make([]unit.ID, len(units))
	for i, u := range units {
		ids[i] = u.ID
	}
	progress, err := event.ProgressOf(tx, ids...)
	if err != nil {
		return nil, err
	}
	unread, err := mail.UnreadCounts(tx, ids)
	if err != nil {
		return nil, err
	}
	totals, err := usage.Of(tx, ids...)
	if err != nil {
		return nil, err
	}
	dialogs, err := dialog.Of(tx, units)
	if err != nil {
		return nil, err
	}
	handles, err := handlesWithParents(tx, units)
	if err != nil {
		return nil, err
	}
	if viewer.Scope.IsLimited() {
		units = slices.Clone(units)
		unit.FindRepositories(tx, units)
	}
	rows := make([]Row, len(units))
	for i, u := range units {
		rows[i] = newRow(u, progress[u.ID], viewer)
		rows[i].Parent = handles[u.Parent]
		rows[i].Unread = unread[u.ID]
		rows[i].Usage = totals[u.ID]
		if rows[i].State == unit.Blocked && viewer.seesWorkOf(u) {
			rows[i].Dialog = new(viewer.dialogAsShown(dialogs[u.ID]))
		}
	}
	return rows, nil
}

// handlesWithParents gives the handles of the units and of their parents.
func handlesWithParents(tx *hub.Tx, units []unit.Unit) (map[unit.ID]string, error) {
	handles := map[unit.ID]string{}
	for _, u := range units {
		handles[u.ID] = u.Handle
	}
	for _, u := range units {
		if _, known := handles[u.Parent]; known || !u.IsChild() {
			continue
		}
		parent, err := unit.Get(tx, u.Parent)
		if err != nil {
			return nil, err
		}
		handles[u.Parent] = parent.Handle
	}
	return handles, nil
}
