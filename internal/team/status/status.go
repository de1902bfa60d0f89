// Package status folds what the hub knows of each unit into one row.
package status

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// Row is one unit as it stands.
type Row struct {
	ID      unit.ID    `json:"id"`
	Handle  string     `json:"handle"`
	Kind    unit.Kind  `json:"kind"`
	Harness string     `json:"harness"`
	Parent  string     `json:"parent"`
	State   unit.State `json:"state"`
	Pane    string     `json:"pane"`
	Task    string     `json:"task"`
	Phase   string     `json:"phase"`
	Waiting string     `json:"waiting_for"`
	Unread  int64      `json:"unread"`
	// Seen is its last sign of life: a change of state, or an event.
	Seen     hub.Time      `json:"last_seen"`
	Worktree *git.Standing `json:"worktree,omitempty"`
}

// Scope says how much to find out.
type Scope struct {
	Roll      unit.Scope
	Worktrees bool // ask git about each
}

// List gives a row for each unit. A state that may be stale is checked against
// the unit's screen.
func List(ctx context.Context, w *wake.Service, by caller.Principal, scope Scope) ([]Row, error) {
	var units []unit.Unit
	err := w.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		units, err = unit.List(tx, scope.Roll)
		return cmp.Or(by.Known(), err)
	})
	if err != nil {
		return nil, err
	}
	w.Observe(ctx, units)
	rows, err := Of(ctx, w.Hub, units...)
	if err != nil || !scope.Worktrees {
		return rows, err
	}
	var asking sync.WaitGroup
	turns := make(chan struct{}, 4)
	for i, u := range units {
		if u.Worktree.IsZero() {
			continue
		}
		turns <- struct{}{}
		asking.Go(func() {
			if standing, err := u.Worktree.Standing(ctx); err == nil && !u.Process.Elsewhere() {
				rows[i].Worktree = &standing
			}
			<-turns
		})
	}
	asking.Wait()
	return rows, nil
}

// Of gives the rows of these units.
func Of(ctx context.Context, h *hub.Hub, units ...unit.Unit) ([]Row, error) {
	rows := make([]Row, len(units))
	return rows, h.Read(ctx, func(tx *hub.Tx) error {
		var ids []unit.ID
		handles := map[unit.ID]string{0: ""}
		for _, u := range units {
			ids, handles[u.ID] = append(ids, u.ID), u.Handle
		}
		progress, err := event.ProgressOf(tx, ids...)
		unread, uncounted := mail.UnreadCounts(tx, ids)
		for i, u := range units {
			if _, known := handles[u.Parent]; !known {
				parent, unknown := unit.Get(tx, u.Parent)
				handles[u.Parent], err = parent.Handle, cmp.Or(err, unknown)
			}
			p := progress[u.ID]
			rows[i] = Row{
				ID: u.ID, Handle: u.Handle, Kind: u.Kind, Harness: u.Harness, Parent: handles[u.Parent], State: u.State().Public(), Pane: u.Pane.ID,
				Task: p.Task, Phase: p.Phase, Waiting: cmp.Or(u.Dialog(), p.Waiting), Unread: unread[u.ID], Seen: max(u.Since(), p.Seen),
			}
			if rows[i].State == unit.Exited && u.Kind != unit.Script { // A script's question outlasts its run.
				rows[i].Waiting = ""
			}
		}
		return cmp.Or(err, uncounted)
	})
}

// TaskOf says what the caller is working on: its task, its phase and its brief. It
// is empty if that cannot be found out at once, and it makes no hub.
func TaskOf(ctx context.Context, location string, origin caller.Origin) string {
	if !origin.InAgent() && origin.UnitName == "" || !hub.Exists(location) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	h, err := hub.Open(ctx, location)
	if err != nil {
		return ""
	}
	self, _ := caller.Identify(ctx, h, origin)
	var task string
	_ = h.Read(ctx, func(tx *hub.Tx) error {
		progress, err := event.ProgressOf(tx, self.Self.ID)
		task = progress[self.Self.ID].Task + " " + progress[self.Self.ID].Phase
		return err
	})
	if id, err := mail.ParseID(self.Self.Thread); err == nil {
		_ = mail.Client{Hub: h, Caller: self}.Read(ctx, id, false, func(brief mail.Message) error {
			task += "\n" + brief.Body[:min(len(brief.Body), 8<<10)]
			return nil
		})
	}
	return strings.TrimSpace(task)
}
