package mail

import (
	"context"
	"math"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/unit"
)

// Page is how much of a listing to give. Messages come oldest first.
type Page struct {
	Limit int
	// Brief leaves out all of each body but its opening.
	Brief bool
}

// Filter narrows a mailbox.
type Filter struct {
	From   string
	Thread string
	Unread bool
	After  *ID // nil for the newest page
}

// Inbox shows one page of the mailbox: the oldest that is unread or comes after
// an id, or else the newest. The counts are of all the mail from that sender on
// that thread, and not only of the page.
func (c Client) Inbox(ctx context.Context, f Filter, p Page, show Show) (box unit.Unit, counts Counts, err error) {
	err = c.open(ctx, c.Hub.Read, func(tx *hub.Tx, u unit.Unit) error {
		var s selection
		box = u
		if s, counts, err = f.page(tx, box.ID, p); err != nil {
			return err
		}
		return s.each(tx, show)
	})
	return box, counts, err
}

func (f Filter) page(tx *hub.Tx, box unit.ID, p Page) (s selection, counts Counts, err error) {
	if err := checkThread(f.Thread); err != nil {
		return s, counts, err
	}
	var sender unit.Unit
	if f.From != "" {
		if sender, err = unit.Find(tx, f.From); err != nil {
			return s, counts, err
		}
	}
	if counts, err = Count(tx, box, f.Thread, sender.ID); err != nil {
		return s, counts, err
	}
	s = selection{box: box, own: true, brief: p.Brief}
	tables, key, where, most := `delivery`, `message`, `unit = `+s.args.Add(box), counts.Total
	if f.Unread {
		where, most = where+` AND acked_at = 0`, counts.Unread
	}
	if f.Thread != "" || sender.ID != 0 {
		// SQLite walks the first table of a CROSS JOIN, so that is the shorter: the
		// unread mail, or the thread or the sender's messages.
		everything, err := Count(tx, box, "", 0)
		if err != nil {
			return s, counts, err
		}
		tables, where = `delivery CROSS JOIN message`, where+` AND message.id = delivery.message`
		if !f.Unread || counts.Total < everything.Unread {
			tables, key = `message CROSS JOIN delivery`, `id`
		}
	}
	if f.Thread != "" {
		where += ` AND thread = ` + s.args.Add(f.Thread)
	}
	if sender.ID != 0 {
		where += ` AND sender = ` + s.args.Add(sender.ID)
	}
	order := key
	if f.After != nil {
		where += ` AND ` + key + ` > ` + s.args.Add(*f.After)
	} else if !f.Unread {
		order += ` DESC`
	}
	// Knowing how many there are ends the walk at the last of them.
	s.ids = `SELECT ` + key + ` FROM ` + tables + ` WHERE ` + where + ` ORDER BY ` + order + hub.Limit(min(p.Limit, int(most)))
	return s, counts, nil
}

// Thread shows a conversation, or its last p.Limit messages. A message's id
// will do for its thread's name. A child sees only threads that it is in.
func (c Client) Thread(ctx context.Context, name string, p Page, show Show) error {
	if err := checkThread(name); err != nil {
		return err
	}
	if p.Limit == 0 {
		p.Limit = math.MaxInt
	}
	if c.Owner == "" && c.Caller.IsPerson() {
		c.Caller.Kind = caller.Script // A person needs no owner to follow a thread.
	}
	return c.open(ctx, c.Hub.Read, func(tx *hub.Tx, box unit.Unit) error {
		id, _ := ParseID(name)
		thread, err := hub.Value[string](tx.Row(`SELECT coalesce(
			(SELECT thread FROM message WHERE thread = $1 LIMIT 1), (SELECT thread FROM message WHERE id = $2 AND $1 LIKE 'm%'), '')`, name, id))
		visible := thread != ""
		if err == nil && visible && c.Caller.IsChild() {
			visible, err = hub.Value[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM tally WHERE unit = $1 AND thread = $2)
				OR EXISTS (SELECT 1 FROM message WHERE sender = $1 AND thread = $2)`, box.ID, thread))
		}
		if err != nil {
			return err
		}
		if !visible {
			return fault.New(fault.NotFound, "there is no thread %q", name).WithHint("see the threads in: parley mail inbox, and parley mail sent")
		}
		return selection{
			ids:  `SELECT id FROM message WHERE thread = $1 ORDER BY id DESC` + hub.Limit(p.Limit),
			args: hub.Args{thread}, box: box.ID, brief: p.Brief,
		}.each(tx, show)
	})
}

// Sent shows the newest messages that the mailbox sent, and how far each got. A
// person's include those sent under their stamp.
func (c Client) Sent(ctx context.Context, p Page, show Show) error {
	return c.open(ctx, c.Hub.Read, func(tx *hub.Tx, box unit.Unit) (err error) {
		also := box
		if c.Caller.IsPerson() {
			if also, err = c.Caller.Mailbox(tx); err != nil {
				return err
			}
		}
		return selection{
			ids:  `SELECT id FROM message WHERE sender IN ($1, $2) ORDER BY id DESC` + hub.Limit(p.Limit),
			args: hub.Args{box.ID, also.ID}, brief: p.Brief,
		}.each(tx, show)
	})
}
