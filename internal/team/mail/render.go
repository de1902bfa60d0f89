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
	lines := m.requestLines()
	if m.Worktree != nil {
		lines = append(lines, fmt.Sprint("Branch: ", m.Worktree))
	}
	return strings.Join(append(lines, m.Body), "\n")
}

func (r Request) requestLines() []string {
	var lines []string
	if r.AsksApproval() { // On one line, so that no part of the target can pass for the body.
		lines = append(lines, "Asks approval to: "+strings.ReplaceAll(r.Action+" "+r.Target, "\n", `\n`))
	}
	for _, question := range r.Ask {
		lines = append(lines, "Asks: "+question)
	}
	return lines
}

// Summary is what the message asks, and then its subject or else the start of its body, as one line.
func (m Message) Summary(limit int) string {
	parts := m.requestLines()
	if about := text.Line(cmp.Or(m.Subject, m.Body), limit); about != "" {
		parts = append(parts, about)
	}
	return text.Line(strings.Join(parts, " — "), limit)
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
