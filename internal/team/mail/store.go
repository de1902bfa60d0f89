package mail

import (
	"cmp"
	"encoding/json"
	"unicode/utf8"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// openingSize is how many bytes of a body a listing or a hook loads.
const openingSize = 4096

// Sender is whom a message is from.
type Sender struct {
	From    unit.Unit
	Via     unit.ID // who acted for From, an owner
	ReplyTo unit.ID // where answers go, if not to From
}

// Sent is a message that has been stored.
type Sent struct {
	Message
	To     []unit.Unit
	Author unit.ID // who wrote it, whoever it is from
	// Repeated is set when the key had been used, and this is that message.
	Repeated bool
	Quiet    bool // nobody is to be rung
}

// Store puts a checked draft into the mailboxes of one or more distinct units.
func Store(tx *hub.Tx, s Sender, to []unit.Unit, d Draft) (Sent, error) {
	next, err := tx.NextID("message")
	if err != nil {
		return Sent{}, err
	}
	m := Message{ID: ID(next), From: s.From.Handle, Subject: d.Subject, Request: d.Request, Body: d.Body, SentAt: tx.Now}
	m.Thread = cmp.Or(d.Thread, m.ID.String())
	var request []byte
	if len(d.Ask) > 0 || d.Action != "" || d.Notice != "" || d.Report {
		if request, err = json.Marshal(d.Request); err != nil {
			return Sent{}, err
		}
	}
	split := min(len(d.Body), openingSize)
	for split < len(d.Body) && !utf8.RuneStart(d.Body[split]) {
		split--
	}
	err = tx.Exec(`INSERT INTO message (id, sender, via, reply_to, sent_at, thread, idem, subject, request, action, opening, rest)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		m.ID, s.From.ID, s.Via, cmp.Or(s.ReplyTo, s.From.ID), tx.Now, m.Thread, d.Key, d.Subject, string(request), d.Action, d.Body[:split], d.Body[split:])
	if err != nil {
		return Sent{}, err
	}
	sent := Sent{Message: m, To: to, Author: cmp.Or(s.Via, s.From.ID), Quiet: d.Quiet}
	for _, u := range to {
		if err := sent.deliver(tx, s, u); err != nil {
			return Sent{}, err
		}
	}
	if m.ID%indexEvery == 0 || split < len(d.Body) {
		err = Index(tx)
	}
	return sent, err
}

func (s Sent) deliver(tx *hub.Tx, sender Sender, to unit.Unit) error {
	if to.Kind == unit.OneShot {
		return fault.New(fault.Refused, "%s is a one-shot unit, and has no mailbox", to.Handle).
			WithHint("it answers only its brief; to ask more, dispatch again")
	}
	tx.Concerns(int64(to.ID))
	if err := tx.Exec(`INSERT INTO delivery VALUES ($1, $2, 0, 0, 0)`, s.ID, to.ID); err != nil {
		return err
	}
	if err := count(tx, to.ID, s.Thread, sender.From.ID, Counts{Total: 1, Unread: 1}); err != nil {
		return err
	}
	if err := s.trackReport(tx, sender, to); err != nil {
		return err
	}
	return s.requestWake(tx, to)
}

// trackReport keeps count of who owes whom: a child owes a report for each message from its
// parent, until it writes to that parent or on the thread of its brief.
func (s Sent) trackReport(tx *hub.Tx, sender Sender, to unit.Unit) error {
	if s.Notice != "" { // parley wrote it.
		return nil
	}
	from := sender.From
	isAnswer := from.IsChild() && (to.ID == from.Parent || s.Thread == from.Thread)
	if isAnswer {
		if err := unit.SettleReport(tx, from.ID); err != nil {
			return err
		}
	}
	isFromParent := to.IsChild() && (to.Parent == from.ID || to.Parent == sender.ReplyTo)
	if isFromParent {
		return unit.OweReport(tx, to.ID)
	}
	return nil
}

// requestWake marks the recipient to be woken and, for an owner, its claimant too.
func (s Sent) requestWake(tx *hub.Tx, to unit.Unit) error {
	canBeWoken := to.Kind == unit.Owner || to.Harness != "" && to.Live()
	if s.Quiet || !canBeWoken {
		return nil
	}
	for _, id := range []unit.ID{to.ID, to.Claimant} {
		if id == 0 || id == s.Author {
			continue
		}
		if err := unit.RequestWake(tx, id); err != nil {
			return err
		}
	}
	return nil
}

// Counts are a mailbox's size.
type Counts struct {
	Total  int64 `json:"total"`
	Unread int64 `json:"unread"`
}

// count adds to a mailbox's counts under each filter that a message matches, so
// that reading them never depends on how much mail there is.
func count(tx *hub.Tx, box unit.ID, thread string, sender unit.ID, add Counts) error {
	return tx.Exec(`INSERT INTO tally VALUES
		($1, '', 0, $4, $5), ($1, '', $3, $4, $5), ($1, $2, 0, $4, $5), ($1, $2, $3, $4, $5)
		ON CONFLICT (unit, thread, sender) DO UPDATE SET total = tally.total + $4, unread = tally.unread + $5`,
		box, thread, sender, add.Total, add.Unread)
}

// Count gives a mailbox's counts, within a thread and from a sender if these
// are not zero.
func Count(tx *hub.Tx, box unit.ID, thread string, sender unit.ID) (c Counts, err error) {
	_, err = hub.Found(tx.Row(`SELECT total, unread FROM tally WHERE unit = $1 AND thread = $2 AND sender = $3`,
		box, thread, sender).Scan(&c.Total, &c.Unread))
	return c, err
}

// UnreadCounts gives how much is unread in each of these mailboxes.
func UnreadCounts(tx *hub.Tx, boxes []unit.ID) (map[unit.ID]int64, error) {
	counts := map[unit.ID]int64{}
	return counts, tx.Each(func(row hub.Row) error {
		var box unit.ID
		var unread int64
		err := row.Scan(&box, &unread)
		counts[box] = unread
		return err
	}, `SELECT unit, unread FROM tally WHERE thread = '' AND sender = 0 AND unread > 0 AND `+hub.In(`unit`, boxes))
}
