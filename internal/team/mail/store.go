package mail

import (
	"cmp"
	"encoding/json"
	"unicode/utf8"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// openingSize is how many bytes of a body a listing or a hook loads.
const openingSize = 4096

// Sender is whom a message is from.
type Sender struct {
	From unit.Unit
	// Via is the unit that acts for From, if From is an owner that did not write the message.
	Via unit.ID
	// ReplyTo is where answers go, if not to From.
	ReplyTo unit.ID
	// Repository is where the message is sent from, if that is not From's repository.
	Repository git.Identity
}

func (s Sender) author() unit.ID { return cmp.Or(s.Via, s.From.ID) }

// repository is the one that a message belongs to. One that comes from outside any, such as a
// person's brief, belongs to that of its only recipient.
func (s Sender) repository(tx *hub.Tx, to []unit.Unit) git.Identity {
	own := cmp.Or(s.Repository, s.From.FindRepository(tx))
	if own == "" && len(to) == 1 {
		return to[0].Repository
	}
	return own
}

// Sent is a message that has been stored.
type Sent struct {
	Message
	To []unit.Unit
	// Author is the unit that wrote the message, whomever it is from.
	Author unit.ID
	// Repeated is set when the sender had used the key before. Message is then the earlier one.
	Repeated bool
	// Quiet is set when nobody is to be woken.
	Quiet bool
}

// Store puts a checked draft into the mailboxes of one or more distinct units. A draft that
// may ask for approval goes through decision.Ask instead.
func Store(tx *hub.Tx, s Sender, to []unit.Unit, d Draft) (Sent, error) {
	next, err := tx.NextID("message")
	if err != nil {
		return Sent{}, err
	}
	id := ID(next)
	m := Message{
		ID:         id,
		From:       s.From.Handle,
		SenderID:   s.From.ID,
		Subject:    d.Subject,
		Thread:     cmp.Or(d.Thread, id.String()),
		SentAt:     tx.Now,
		Request:    d.Request,
		Body:       d.Body,
		ReplyTo:    cmp.Or(s.ReplyTo, s.From.ID),
		Repository: s.repository(tx, to),
	}
	if err := insert(tx, s, m, d); err != nil {
		return Sent{}, err
	}
	sent := Sent{Message: m, To: to, Author: s.author(), Quiet: d.Quiet}
	for _, recipient := range to {
		if err := sent.deliver(tx, s, recipient); err != nil {
			return Sent{}, err
		}
	}
	isLong := len(d.Body) > openingSize
	if isLong || id%indexEvery == 0 {
		if err := Index(tx); err != nil {
			return Sent{}, err
		}
	}
	return sent, nil
}

func insert(tx *hub.Tx, s Sender, m Message, d Draft) error {
	request, err := encodeRequest(m.Request)
	if err != nil {
		return err
	}
	opening, rest := splitBody(m.Body)
	return tx.Exec(`INSERT INTO message
		(id, sender, via, reply_to, sent_at, thread, idem, addressed, subject, request, action, opening, rest, repository)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		m.ID, s.From.ID, s.Via, m.ReplyTo, m.SentAt, m.Thread, d.Key, d.addressed, m.Subject, request, m.Action, opening, rest, m.Repository)
}

// encodeRequest gives JSON, or nothing for plain mail.
func encodeRequest(r Request) (string, error) {
	isPlain := !r.NeedsAnswer() && r.Notice == "" && !r.Report && !r.PassedOn && len(r.Next) == 0
	if isPlain {
		return "", nil
	}
	encoded, err := json.Marshal(r)
	return string(encoded), err
}

// splitBody ends the opening between two characters.
func splitBody(body string) (opening, rest string) {
	end := min(len(body), openingSize)
	for end < len(body) && !utf8.RuneStart(body[end]) {
		end--
	}
	return body[:end], body[end:]
}

func (s Sent) deliver(tx *hub.Tx, sender Sender, to unit.Unit) error {
	if to.Kind == unit.OneShot {
		return fault.New(fault.Refused, "%s is a one-shot unit, and has no mailbox", to.Handle).
			WithHint("it answers only its brief; to ask more, dispatch again")
	}
	if err := s.putInMailbox(tx, to); err != nil {
		return err
	}
	if err := s.trackReport(tx, sender, to); err != nil {
		return err
	}
	return s.requestWake(tx, to)
}

func (s Sent) putInMailbox(tx *hub.Tx, to unit.Unit) error {
	tx.Concerns(int64(to.ID))
	if err := tx.Exec(`INSERT INTO delivery VALUES ($1, $2, 0, 0, 0)`, s.ID, to.ID); err != nil {
		return err
	}
	if err := addToCounts(tx, to.ID, s.Thread, s.SenderID, Counts{Total: 1, Unread: 1}); err != nil {
		return err
	}
	return s.markOpen(tx, to)
}

// trackReport records who owes a report: a child owes one for each message from its parent
// or on the thread of its brief, until it writes to that parent or on the thread of its brief.
func (s Sent) trackReport(tx *hub.Tx, sender Sender, to unit.Unit) error {
	if s.Notice != "" { // parley wrote it.
		return nil
	}
	from := sender.From
	isAnswer := from.IsChild() && (to.ID == from.Parent || s.Thread == from.Thread)
	if isAnswer {
		if err := unit.MarkReported(tx, from.ID); err != nil {
			return err
		}
	}
	isFromParent := to.Parent == from.ID || to.Parent == sender.ReplyTo
	isAboutItsBrief := s.Thread == to.Thread && to.ID != from.ID
	if to.IsChild() && (isFromParent || isAboutItsBrief) {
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
		isOwnMail := id == s.Author && (id != to.ID || to.Kind != unit.Owner) // An owner is notified of their own too.
		if id == 0 || isOwnMail {
			continue
		}
		if err := unit.RequestWake(tx, id); err != nil {
			return err
		}
	}
	return nil
}
