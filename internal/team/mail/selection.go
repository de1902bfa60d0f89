package mail

import (
	"encoding/json"
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Show puts a message before its reader. It returns nil only once it has done so. A listing
// calls it while a query is running, so it may not use the transaction.
type Show func(Message) error

// List collects the messages of a listing.
type List []Message

// Add is the Show that collects.
func (l *List) Add(m Message) error {
	*l = append(*l, m)
	return nil
}

// selection is a set of messages to load, oldest first.
type selection struct {
	// ids is a query or a list that gives the messages' ids, and args are its arguments.
	ids  string
	args hub.Args
	// box is the mailbox for which Message.Unread is worked out.
	box            unit.ID
	onlyOwnReceipt bool
	// excerpts cuts each body down to its opening.
	excerpts bool
}

// each streams the messages, so that a listing holds one body at a time.
func (s selection) each(tx *hub.Tx, show Show) error {
	var current Message
	showCurrent := func() error {
		if current.ID == 0 {
			return nil
		}
		current.Unread = current.isUnreadFor(s.box)
		return show(current)
	}
	query, args := s.query()
	err := tx.Each(func(row hub.Row) error {
		m, receipt, err := s.scan(row)
		if err != nil {
			return err
		}
		if m.ID != current.ID {
			if err := showCurrent(); err != nil {
				return err
			}
			current = m
		}
		current.Receipts = append(current.Receipts, receipt)
		return nil
	}, query, args...)
	if err != nil {
		return err
	}
	return showCurrent()
}

// query gives a row for each recipient of each message.
func (s selection) query() (string, hub.Args) {
	args := slices.Clone(s.args)
	rest := `m.rest`
	if s.excerpts {
		// This is empty exactly if the rest is, and neither engine reads the rest to find out.
		rest = `substr('…', 1, CAST(octet_length(m.rest) AS INTEGER))`
	}
	join := `d.message = m.id`
	if s.onlyOwnReceipt {
		join += ` AND d.unit = ` + args.Add(s.box)
	}
	return `SELECT m.id, ` + unit.HandleSQL(`m.sender`) + `, ` + unit.HandleSQL(`m.via`) + `, m.sender, m.reply_to,
		m.thread, m.subject, m.sent_at, m.repository, m.request, m.opening, ` + rest + `,
		d.unit, ` + unit.HandleSQL(`d.unit`) + `, d.shown_at, d.acked_at, ` + unit.HandleSQL(`d.acked_by`) + `
		FROM message m CROSS JOIN delivery d WHERE ` + join + ` AND m.id IN (` + s.ids + `) ORDER BY m.id`, args
}

func (s selection) scan(row hub.Row) (Message, Receipt, error) {
	var m Message
	var r Receipt
	var request, rest string
	err := row.Scan(&m.ID, &m.From, &m.Via, &m.SenderID, &m.ReplyTo,
		&m.Thread, &m.Subject, &m.SentAt, &m.Repository, &request, &m.Body, &rest,
		&r.Mailbox, &r.To, &r.ShownAt, &r.AckedAt, &r.AckedBy)
	if err != nil {
		return Message{}, Receipt{}, err
	}
	r.Status = r.status()
	if s.excerpts {
		m.Cut = rest != ""
	} else {
		m.Body += rest
	}
	if request != "" {
		err = json.Unmarshal([]byte(request), &m.Request)
	}
	return m, r, err
}

func (s selection) all(tx *hub.Tx) ([]Message, error) {
	var messages List
	err := s.each(tx, messages.Add)
	return messages, err
}

// first is the oldest of the messages, or the zero Message.
func (s selection) first(tx *hub.Tx) (Message, error) {
	messages, err := s.all(tx)
	if err != nil || len(messages) == 0 {
		return Message{}, err
	}
	return messages[0], nil
}
