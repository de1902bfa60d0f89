package mail

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// AddressedTo notes how the sender named the recipients, which a repeat with the same key has to
// match. The names are compared and not looked up, so a repeat succeeds even if a unit has gone.
func (d Draft) AddressedTo(names ...string) Draft {
	if d.Key != "" {
		d.addressed = text.Fold(strings.Join(slices.Sorted(slices.Values(names)), " "))
	}
	return d
}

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
	// A shell has one address in every repository, and its groups and reports differ in each.
	// A job or session that has a repository keeps its mail when that is moved.
	hasItsOwn := (s.From.Kind == unit.Script || s.From.Kind == unit.Session) && s.From.Repository != ""
	if !hasItsOwn && git.AreSeveral([]git.Identity{m.Repository, s.Repository}) {
		return Sent{}, keyInUse(m.ID, "was sent from another repository")
	}
	addressed, err := hub.Value[string](tx.Row(`SELECT addressed FROM message WHERE id = $1`, m.ID))
	if err != nil {
		return Sent{}, err
	}
	if addressed != d.addressed && addressed != "" { // Format 1 did not keep the names.
		return Sent{}, keyInUse(m.ID, "was addressed differently")
	}
	recipients, err := m.Recipients(tx)
	if err != nil {
		return Sent{}, err
	}
	return Sent{Message: m, To: recipients, Author: s.author(), Repeated: true}, nil
}

// KeysUsedBy lists the keys of a sender's messages.
func KeysUsedBy(tx *hub.Tx, sender unit.ID) ([]string, error) {
	return hub.All(tx, hub.Value[string], `SELECT idem FROM message WHERE sender = $1 AND idem <> ''`, sender)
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
	case !slices.Equal(m.Ask, d.Ask), m.Action != d.Action, m.Target != d.Target:
		return "request"
	}
	return ""
}

func keyInUse(earlier ID, difference string) error {
	return fault.New(fault.Conflict, "that key was used for %s, which %s; nothing was stored", earlier, difference).
		WithHint("give each message a --key of its own")
}
