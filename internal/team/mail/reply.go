package mail

import (
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// ReplyDraft puts a draft on the message's thread. If the draft has no subject, it gets the
// message's, after "Re: ". A reply to a request for approval says that it is none.
func (m Message) ReplyDraft(d Draft) Draft {
	d.Thread = m.Thread
	if d.Subject == "" && m.Subject != "" {
		d.Subject = text.Cut("Re: "+strings.TrimPrefix(m.Subject, "Re: "), maxSubject)
	}
	if m.AsksApproval() {
		return d.WithNext("This reply approves nothing; only a decision does. To see them: parley decision list")
	}
	return d
}

// ReplyRecipients gives the units that a reply from a mailbox goes to. A reply to the
// mailbox's own message goes to that message's recipients.
func (m Message) ReplyRecipients(tx *hub.Tx, box unit.ID) ([]unit.Unit, error) {
	if !m.WasSentTo(box) {
		return m.Recipients(tx)
	}
	recipient, err := unit.Load(tx, m.ReplyTo)
	if err != nil {
		return nil, err
	}
	return []unit.Unit{recipient}, nil
}

// ReplyCommand is the command that answers the message, and acks it if it is unread.
func (m Message) ReplyCommand() string {
	command := "parley mail reply " + m.ID.String()
	if m.Unread {
		command += " --ack"
	}
	return command + " --body 'TEXT'"
}
