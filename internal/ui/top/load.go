package top

import (
	"cmp"
	"context"
	"slices"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
)

// pageSize is the most messages or events that are held.
const pageSize = 100

// snapshot is all that the screen shows of the hub.
type snapshot struct {
	owner    string
	noOwner  string // why there is no inbox
	counts   mail.Counts
	inbox    []mail.Message // what waits for approval, what is unread, then the rest
	pending  map[mail.ID]bool
	units    []status.Row // the blocked first
	events   []event.Event
	query    string // that inbox answers
	troubled error
}

// source reads the hub and acts on it. Only commands use it, never Update.
type source struct {
	ctx    context.Context
	waker  *app.App
	client mail.Client
}

func (s source) load(query string) snapshot {
	snap := snapshot{query: query, pending: map[mail.ID]bool{}}
	var requests []mail.Message
	err := s.waker.Hub().Read(s.ctx, func(tx *hub.Tx) (err error) {
		if requests, err = mail.Unanswered(tx, 0, pageSize); err == nil {
			snap.events, err = event.Filter{Limit: pageSize}.Page(tx)
		}
		return err
	})
	if err == nil {
		snap.units, err = s.waker.Status(s.ctx, status.Scope{Roll: unit.Recent})
	}
	order := []unit.State{unit.Blocked, unit.Busy, unit.Starting, unit.Idle, unit.Unknown, unit.Exited}
	snap.units = slices.DeleteFunc(snap.units, func(r status.Row) bool { return r.Kind == unit.Owner })
	slices.SortStableFunc(snap.units, func(a, b status.Row) int {
		return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State))
	})
	slices.Reverse(snap.events)
	snap.troubled = cmp.Or(err, s.loadInbox(&snap, requests))
	return snap
}

func (s source) loadInbox(snap *snapshot, requests []mail.Message) error {
	seen := map[mail.ID]bool{}
	add := func(m mail.Message) error {
		if !seen[m.ID] {
			snap.inbox, seen[m.ID] = append(snap.inbox, m), true
		}
		return nil
	}
	page := mail.Page{Limit: pageSize, Brief: true}
	box, counts, err := s.client.Inbox(s.ctx, mail.Filter{Unread: true}, page, add)
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Usage) {
		snap.noOwner = err.Error() + "; " + fault.From(err).Hint
		return nil
	}
	if snap.owner, snap.counts = box.Handle, counts; err == nil && snap.query != "" {
		snap.inbox, seen = nil, map[mail.ID]bool{}
		err = s.client.Search(s.ctx, snap.query, page, add)
	} else if err == nil {
		_, _, err = s.client.Inbox(s.ctx, mail.Filter{}, page, add)
	}
	for _, m := range requests {
		snap.pending[m.ID] = slices.ContainsFunc(m.Receipts, func(r mail.Receipt) bool { return r.To == box.Handle })
		if snap.pending[m.ID] && snap.query == "" {
			_ = add(m)
		}
	}
	rank := func(m mail.Message) int { return slices.Index([]bool{snap.pending[m.ID], m.Unread, true}, true) }
	slices.SortFunc(snap.inbox, func(a, b mail.Message) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.ID, a.ID)) })
	return err
}
