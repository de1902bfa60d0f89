// Package mail stores messages and gives them to their readers. A message is on disk before
// anyone is told of it. It is unread until someone acks it: listing, reading and showing do
// not change that. The package owns the tables message, delivery, mailbox_count, open_message,
// shown and search.
//
// Start with Message, here, and then Store, in store.go. Package app chooses the mailbox and
// the sender, and package wake tells the recipient.
package mail

import (
	"slices"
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

// ParseIDs reads several ids, and fails at the first that is malformed.
func ParseIDs(given []string) ([]ID, error) {
	var ids []ID
	for _, s := range given {
		id, err := ParseID(s)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// Request is what a report asks of its reader. It carries no authority.
type Request struct {
	Ask    []string `json:"ask,omitempty"`
	Action string   `json:"action,omitempty"`
	Target string   `json:"target,omitempty"`
	// Report tells a report from other mail.
	Report bool `json:"report,omitempty"`
	// PassedOn is set when the unit in Via chose to write for an owner, with --owner. It is not
	// set on a conductor's mail to the workers that it runs for that owner.
	PassedOn bool `json:"passed_on,omitempty"`
	// Worktree is where the sender's work stood when it reported.
	Worktree *git.Summary `json:"worktree,omitempty"`
	// Notice is set when parley wrote the message, about its sender.
	Notice Notice `json:"notice,omitempty"`
	// Next is parley's own lines about what to do next. They are also the last lines of the body.
	Next []string `json:"next,omitempty"`
	// FailingBranch is set on a TaskBlocked notice about a target that fails its checks by itself.
	FailingBranch string `json:"failing_branch,omitempty"`
}

// AsksApproval reports whether the request is for a person's decision.
func (r Request) AsksApproval() bool { return r.Action != "" }

// NeedsAnswer reports whether the request has a question or asks for approval.
func (r Request) NeedsAnswer() bool { return len(r.Ask) > 0 || r.AsksApproval() }

// Message is a message as one mailbox sees it.
type Message struct {
	ID   ID     `json:"id"`
	From string `json:"from"`
	// Via is the unit that wrote the message, when it acted for the owner in From.
	Via     string   `json:"via,omitempty"`
	Subject string   `json:"subject"`
	Thread  string   `json:"thread"`
	SentAt  hub.Time `json:"sent_at"`
	// Repository is the one that it was sent from, if any.
	Repository git.Identity `json:"repository,omitempty"`
	// Unread is the mailbox's own state. For a message that the mailbox did not receive, it
	// is set while any recipient has yet to ack.
	Unread bool `json:"unread"`
	Request
	Body string `json:"body"`
	// Cut is set when Body is only the opening of a longer one.
	Cut      bool      `json:"cut,omitempty"`
	Receipts []Receipt `json:"deliveries"`
	// SenderID is the unit that From names.
	SenderID unit.ID `json:"-"`
	// ReplyTo is the mailbox that answers go to.
	ReplyTo unit.ID `json:"-"`
}

// Status is how far a message has got with one recipient.
type Status string

const (
	// Stored means that the message is in the mailbox.
	Stored Status = "stored"
	// Shown means that parley has put the message before the recipient's model.
	Shown Status = "shown"
	// Acked means that the message has been marked as handled.
	Acked Status = "acked"
)

// Receipt is the state of a message in one recipient's mailbox.
type Receipt struct {
	To      string   `json:"to"`
	Status  Status   `json:"status"`
	ShownAt hub.Time `json:"shown_at,omitzero"`
	AckedAt hub.Time `json:"acked_at,omitzero"`
	AckedBy string   `json:"acked_by,omitempty"`
	Mailbox unit.ID  `json:"-"`
}

func (r Receipt) status() Status {
	switch {
	case r.AckedAt != 0:
		return Acked
	case r.ShownAt != 0:
		return Shown
	}
	return Stored
}

// WasSentTo reports whether a mailbox is among the message's recipients.
func (m Message) WasSentTo(box unit.ID) bool {
	return slices.ContainsFunc(m.Receipts, func(r Receipt) bool { return r.Mailbox == box })
}

// isUnreadFor gives the value of Unread as a mailbox sees it.
func (m Message) isUnreadFor(box unit.ID) bool {
	anyUnread := false
	for _, r := range m.Receipts {
		if r.Mailbox == box {
			return r.Status != Acked
		}
		anyUnread = anyUnread || r.Status != Acked
	}
	return anyUnread
}

// Recipients loads the units that the message was sent to.
func (m Message) Recipients(tx *hub.Tx) ([]unit.Unit, error) {
	var recipients []unit.Unit
	for _, r := range m.Receipts {
		u, err := unit.Load(tx, r.Mailbox)
		if err != nil {
			return nil, err
		}
		recipients = append(recipients, u)
	}
	return recipients, nil
}
