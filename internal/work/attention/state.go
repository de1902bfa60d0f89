package attention

import (
	"cmp"
	"maps"
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/task"
)

// state is the part of the hub that items are made from.
type state struct {
	// troubled are the units that are blocked, or that have a crash or a failed run to their name.
	troubled []unit.Unit
	// waiting are the requests for approval and the open messages.
	waiting []mail.ID
	// tasks are held or stuck.
	tasks []task.Task

	ownerCount int
	taskHeldBy map[unit.ID]string
	units      map[unit.ID]unit.Unit
	messages   map[mail.ID]mail.Message
	dialogs    map[unit.ID]dialog.Dialog
}

func loadState(tx *hub.Tx) (*state, error) {
	s := &state{units: map[unit.ID]unit.Unit{}, messages: map[mail.ID]mail.Message{}, taskHeldBy: map[unit.ID]string{}}
	var owners []unit.Unit
	err := tx.Batch(
		unit.OwnersQuery(&owners),
		unit.TroubledQuery(&s.troubled),
		decision.WaitingQuery(&s.waiting),
		mail.OpenQuery(&s.waiting),
		task.UnderWayQuery(&s.tasks),
	)
	if err != nil {
		return nil, err
	}
	slices.Sort(s.waiting)
	slices.SortFunc(s.troubled, func(a, b unit.Unit) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(s.tasks, func(a, b task.Task) int { return cmp.Compare(a.Key, b.Key) })
	for _, t := range s.tasks {
		if t.State.IsHeld() {
			s.taskHeldBy[t.Holder.ID] = t.ID
		}
	}
	s.ownerCount = len(owners)
	unit.FindRepositories(tx, s.troubled)
	for _, u := range slices.Concat(owners, s.troubled) {
		s.units[u.ID] = u
	}
	if err := s.loadMessages(tx); err != nil {
		return nil, err
	}
	if err := s.loadUnits(tx); err != nil {
		return nil, err
	}
	s.dialogs, err = dialog.Of(tx, s.troubled)
	return s, err
}

func (s *state) loadMessages(tx *hub.Tx) error {
	ids := slices.Clone(s.waiting)
	for _, u := range s.troubled {
		if u.Notice != 0 {
			ids = append(ids, mail.ID(u.Notice))
		}
	}
	messages, err := mail.Openings(tx, ids)
	for _, m := range messages {
		s.messages[m.ID] = m
	}
	return err
}

// loadUnits adds the units that the messages and the stuck tasks name, and every unit's ancestors.
func (s *state) loadUnits(tx *hub.Tx) error {
	var wanted []unit.ID
	for _, u := range s.troubled {
		wanted = append(wanted, u.Parent)
	}
	for _, m := range s.messages {
		wanted = append(wanted, m.SenderID, m.ReplyTo)
	}
	for _, t := range s.tasks {
		if t.State == task.Stuck {
			wanted = append(wanted, t.Holder.ID)
		}
	}
	for len(wanted) > 0 {
		missing := slices.DeleteFunc(wanted, func(id unit.ID) bool { return id == 0 || s.units[id].ID != 0 })
		found, err := unit.ByID(tx, missing)
		if err != nil {
			return err
		}
		maps.Copy(s.units, found)
		wanted = nil
		for _, u := range found {
			wanted = append(wanted, u.Parent)
		}
	}
	return nil
}

func (s *state) isOwner(id unit.ID) bool {
	u := s.units[id]
	return u.Kind == unit.Owner && u.HoldsHandle()
}

// ownersOf gives the owner that a unit descends from, if there is one.
func (s *state) ownersOf(id unit.ID) []unit.ID {
	for range len(s.units) { // The bound is for a damaged hub, whose parents may form a cycle.
		id = s.units[id].Parent
		if id == 0 {
			break
		}
		if s.isOwner(id) {
			return []unit.ID{id}
		}
	}
	return nil
}

// ownersWith gives the owners that a message was sent to.
func (s *state) ownersWith(m mail.Message) []unit.ID {
	var owners []unit.ID
	for _, receipt := range m.Receipts {
		if s.isOwner(receipt.Mailbox) {
			owners = append(owners, receipt.Mailbox)
		}
	}
	return owners
}

// findTask gives the first task that is wanted, or the zero Task.
func (s *state) findTask(isWanted func(task.Task) bool) task.Task {
	if i := slices.IndexFunc(s.tasks, isWanted); i >= 0 {
		return s.tasks[i]
	}
	return task.Task{}
}

// standingNotice gives a unit's notice, unless one of its recipients has acked it.
func (s *state) standingNotice(u unit.Unit) *mail.Message {
	m, exists := s.messages[mail.ID(u.Notice)]
	isAcked := slices.ContainsFunc(m.Receipts, func(r mail.Receipt) bool { return r.Status == mail.Acked })
	if !exists || isAcked {
		return nil
	}
	return &m
}
