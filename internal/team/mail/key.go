package mail

import (
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// SentWithKey finds the message that a sender has already stored under a draft's key. If there
// is none, or the key is empty, the result is zero. It is a conflict if that message differs.
func SentWithKey(tx *hub.Tx, s Sender, d Draft) (Sent, error) {
	if d.Key == "" {
		return Sent{}, nil
	}
	m, err := selection{
		ids:  `SELECT id FROM message WHERE sender = $1 AND idem = $2 AND idem <> ''`,
		args: hub.Args{s.From.ID, d.Key},
	}.first(tx)
	if err != nil || m.ID == 0 {
		return Sent{}, err
	}
	if part := m.differenceFrom(d); part != "" {
		return Sent{}, keyInUse(m.ID, "has another "+part)
	}
	recipients, err := m.Recipients(tx)
	if err != nil {
		return Sent{}, err
	}
	return Sent{Message: m, To: recipients, Author: s.author(), Repeated: true}, nil
}

// differenceFrom names a part in which the message is not the draft, if there is one. The
// state of the sender's worktree does not count, as that moves on by itself.
func (m Message) differenceFrom(d Draft) string {
	isOnItsOwnThread := d.Thread == "" && m.Thread == m.ID.String()
	switch {
	case m.Body != d.Body:
		return "body"
	case m.Subject != d.Subject:
		return "subject"
	case m.Thread != d.Thread && !isOnItsOwnThread:
		return "thread"
	case !slices.Equal(m.Ask, d.Ask), m.Action != d.Action, m.Target != d.Target, m.Report != d.Report:
		return "request"
	}
	return ""
}

// RequireRecipients refuses a repeat for any unit that did not get the message the first time.
func (s Sent) RequireRecipients(wanted ...unit.Unit) error {
	for _, u := range wanted {
		if !s.WasSentTo(u.ID) {
			return keyInUse(s.ID, "was not sent to "+u.Handle)
		}
	}
	return nil
}

func keyInUse(earlier ID, difference string) error {
	return fault.New(fault.Conflict, "that key was used for %s, which %s; nothing was stored", earlier, difference).
		WithHint("give each message a --key of its own")
}
