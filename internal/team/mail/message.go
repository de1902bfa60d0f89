// Package mail stores messages and hands them to their readers. A message is
// on disk before anyone is told of it, and is unread until someone acks it:
// listing, reading and showing change nothing about that.
//
// Begin at Client. Telling the recipient is package wake's job.
package mail

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// ID names a message. Ids rise in the order that messages were stored.
type ID int64

func (id ID) String() string { return "m" + strconv.FormatInt(int64(id), 10) }

// MarshalText writes the id as it is typed.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// ParseID reads "m12", or "12".
func ParseID(s string) (ID, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(s, "m"), 10, 63)
	if err != nil {
		return 0, fault.New(fault.NotFound, "no message has the id %q", text.Cut(s, 40)).
			WithHint("ids look like m12; list them with: parley mail inbox")
	}
	return ID(n), nil
}

// ParseIDs reads several.
func ParseIDs(given []string) (ids []ID, err error) {
	ids = make([]ID, len(given))
	for i := 0; i < len(given) && err == nil; i++ {
		ids[i], err = ParseID(given[i])
	}
	return ids, err
}

// Request is what a report asks of its reader. It carries no authority.
type Request struct {
	Ask    []string `json:"ask,omitempty"`
	Action string   `json:"action,omitempty"`
	Target string   `json:"target,omitempty"`
	// Report tells a report from other mail.
	Report bool `json:"report,omitempty"`
	// Worktree is where the sender's work stood when it reported.
	Worktree *git.Standing `json:"worktree,omitempty"`
	// Notice is set when parley wrote the message, about its sender.
	Notice Notice `json:"notice,omitempty"`
}

// Message is a message as one mailbox sees it.
type Message struct {
	ID   ID     `json:"id"`
	From string `json:"from"`
	// Via is who really wrote it, when From is an owner that another acted for.
	Via     string   `json:"via,omitempty"`
	Subject string   `json:"subject"`
	Thread  string   `json:"thread"`
	SentAt  hub.Time `json:"sent_at"`
	// Unread is the mailbox's own state, or for a message that it did not
	// receive, whether any recipient has yet to ack.
	Unread bool `json:"unread"`
	Request
	Body     string    `json:"body"`
	Cut      bool      `json:"cut,omitempty"` // Body is only the opening
	Receipts []Receipt `json:"deliveries"`

	replyTo unit.ID
}

// Receipt is how far a message has got with one recipient.
type Receipt struct {
	To      string   `json:"to"`
	Status  string   `json:"status"` // stored, shown or acked
	ShownAt hub.Time `json:"shown_at,omitzero"`
	AckedAt hub.Time `json:"acked_at,omitzero"`
	AckedBy string   `json:"acked_by,omitempty"`

	unit unit.ID
}

// selection is a set of messages to load, oldest first.
type selection struct {
	ids  string // a query or list that gives them
	args hub.Args
	box  unit.ID // whose view
	// own leaves out the other recipients' receipts.
	own bool
	// brief leaves out all of a body but its opening.
	brief bool
}

// one selects a single message.
func one(id ID, box unit.ID) selection { return selection{ids: `$1`, args: hub.Args{id}, box: box} }

// each streams the messages, so that a listing holds one body at a time.
func (s selection) each(tx *hub.Tx, fn func(Message) error) error {
	rest, only := `m.rest`, ``
	if s.brief {
		rest = `substr('…', 1, CAST(octet_length(m.rest) AS INTEGER))`
	}
	if s.own {
		only = ` AND d.unit = ` + s.args.Add(s.box)
	}
	var m Message
	flush := func() error {
		if m.ID == 0 {
			return nil
		}
		return fn(m.seenBy(s.box))
	}
	// A row for each recipient of each message.
	err := tx.Each(func(row hub.Row) error {
		var next Message
		var r Receipt
		var request, rest string
		err := row.Scan(&next.ID, &next.From, &next.Via, &next.replyTo, &next.Thread, &next.Subject, &next.SentAt,
			&request, &next.Body, &rest, &r.unit, &r.To, &r.ShownAt, &r.AckedAt, &r.AckedBy)
		if err == nil && next.ID != m.ID {
			err = flush()
			m = next
			if m.Cut = s.brief && rest != ""; !m.Cut {
				m.Body += rest
			}
			if err == nil && request != "" {
				err = json.Unmarshal([]byte(request), &m.Request)
			}
		}
		m.Receipts = append(m.Receipts, r)
		return err
	}, `SELECT m.id, `+handleOf(`m.sender`)+`, `+handleOf(`m.via`)+`, m.reply_to, m.thread, m.subject, m.sent_at,
		m.request, m.opening, `+rest+`, d.unit, `+handleOf(`d.unit`)+`, d.shown_at, d.acked_at, `+handleOf(`d.acked_by`)+`
		FROM message m CROSS JOIN delivery d WHERE d.message = m.id`+only+` AND m.id IN (`+s.ids+`) ORDER BY m.id`, s.args...)
	if err != nil {
		return err
	}
	return flush()
}

func handleOf(column string) string {
	return `coalesce((SELECT handle FROM unit WHERE unit.id = ` + column + `), '')`
}

func (s selection) all(tx *hub.Tx) (messages []Message, err error) {
	err = s.each(tx, func(m Message) error {
		messages = append(messages, m)
		return nil
	})
	return messages, err
}

// first is the oldest of the messages, or the zero Message.
func (s selection) first(tx *hub.Tx) (Message, error) {
	messages, err := s.all(tx)
	if len(messages) == 0 {
		return Message{}, err
	}
	return messages[0], err
}

func (m Message) seenBy(box unit.ID) Message {
	for i := range m.Receipts {
		r := &m.Receipts[i]
		switch {
		case r.AckedAt != 0:
			r.Status = "acked"
		case r.ShownAt != 0:
			r.Status = "shown"
		default:
			r.Status = "stored"
		}
		m.Unread = m.Unread || r.AckedAt == 0
	}
	if own, ok := m.receipt(box); ok {
		m.Unread = own.AckedAt == 0
	}
	return m
}

func (m Message) receipt(box unit.ID) (Receipt, bool) {
	for _, r := range m.Receipts {
		if r.unit == box {
			return r, true
		}
	}
	return Receipt{}, false
}
