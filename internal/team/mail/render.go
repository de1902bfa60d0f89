package mail

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/parley/parley/internal/text"
)

// Sender names whom the message is from, and who wrote it if another unit did.
func (m Message) Sender() string {
	if m.Via != "" {
		return m.From + " (written by " + m.Via + ")"
	}
	return m.From
}

// Content is everything that the sender wrote but the subject. The request comes first, so
// that an excerpt includes it.
func (m Message) Content() string {
	var b strings.Builder
	if m.AsksApproval() {
		fmt.Fprintf(&b, "Asks approval to: %s %s\n", m.Action, m.Target)
	}
	for _, question := range m.Ask {
		fmt.Fprintf(&b, "Asks: %s\n", question)
	}
	if m.Worktree != nil {
		fmt.Fprintf(&b, "Branch: %s\n", m.Worktree)
	}
	if b.Len() == 0 {
		return m.Body
	}
	return b.String() + m.Body
}

// Summary is the subject, or else the start of the message, as one line.
func (m Message) Summary(limit int) string {
	m.Worktree = nil
	return text.Line(cmp.Or(m.Subject, m.Content()), limit)
}

// Fenced is the subject and content, in at most limit characters, with a bar
// before every line so that none passes for parley's own. whole reports whether
// that is all of it.
func (m Message) Fenced(limit int) (fenced string, whole bool) {
	all := m.Content()
	if m.Subject != "" {
		all = "Subject: " + text.Line(m.Subject, maxSubject) + "\n" + all
	}
	all = text.Quote(all)
	fenced = text.Cut(all, limit)
	return fenced, fenced == all && !m.Cut
}

// String is the whole message as its reader sees it.
func (m Message) String() string {
	fenced, _ := m.Fenced(math.MaxInt)
	state := "acked"
	if m.Unread {
		state = "unread"
	}
	return fmt.Sprintf("%s from %s at %s, thread %s, %s\n%s", m.ID, m.Sender(), m.SentAt, text.Shell(m.Thread), state, fenced)
}
