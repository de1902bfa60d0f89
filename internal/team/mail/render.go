package mail

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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

// Heading is a message's first line in a hook.
func (m Message) Heading(label string) string {
	if m.Via != "" {
		return fmt.Sprintf("%s from %s, written by %s (%s):", m.ID, m.From, m.Via, label)
	}
	return fmt.Sprintf("%s from %s (%s):", m.ID, m.From, label)
}

// Content is everything in the message but the subject.
func (m Message) Content() string {
	return strings.Join(slices.Concat(m.requestLines(), m.worktreeLines(), []string{m.Body}), "\n")
}

func (m Message) worktreeLines() []string {
	if m.Worktree == nil {
		return nil
	}
	return []string{fmt.Sprint("Branch: ", m.Worktree)}
}

// sendersLines is what the sender wrote. The request comes before the body, so that an excerpt includes it.
func (m Message) sendersLines() []string {
	var lines []string
	if m.Subject != "" {
		lines = append(lines, "Subject: "+text.Line(m.Subject, maxSubject))
	}
	lines = append(lines, m.requestLines()...)
	body := m.Body
	if len(m.Next) > 0 {
		body = strings.TrimSuffix(strings.TrimSuffix(body, strings.Join(m.Next, "\n")), "\n")
	}
	if body != "" {
		lines = append(lines, body)
	}
	return lines
}

// Footer is what parley itself says with the message. It is empty, or each of its lines follows a newline.
func (m Message) Footer() string {
	var footer strings.Builder
	for _, line := range slices.Concat(m.worktreeLines(), m.Next) {
		footer.WriteString("\n" + text.Hang(line))
	}
	return footer.String()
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

// Fenced is what the sender wrote, in at most limit characters, with a bar
// before every line so that none passes for parley's own. whole reports whether
// that is all of it.
func (m Message) Fenced(limit int) (fenced string, whole bool) {
	all := text.Quote(strings.Join(m.sendersLines(), "\n"))
	fenced = text.Cut(all, limit)
	return fenced, fenced == all && !m.Cut
}

// String is the whole message as a person or a script sees it.
func (m Message) String() string { return m.Labelled("") }

// Labelled is String with a label, if there is one, at the end of its first line.
func (m Message) Labelled(label string) string {
	state := "acked"
	if m.Unread {
		state = "unread"
	}
	thread := text.Shell(m.Thread)
	fenced, _ := m.Fenced(math.MaxInt)
	if label != "" {
		state += " (" + label + ")"
	}
	if label != "" && thread != m.Thread { // The sender chose the name, and several words could pass for a label.
		thread = "as below"
		fenced = text.Quote("Thread: "+m.Thread) + "\n" + fenced
	}
	heading := fmt.Sprintf("%s from %s at %s, thread %s, %s", m.ID, m.Sender(), m.SentAt, thread, state)
	return heading + "\n" + fenced + m.Footer()
}
