package notify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/ntfy"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
)

const (
	// A phone shows a notification's buttons under only the start of its text, so what a button
	// approves comes first, and has to fit in about this much.
	screenRows    = 12
	screenColumns = 36

	// Limits, in characters. At four bytes each, a notification's parts fit in ntfy.MaxMessage.
	maxLine    = 200
	maxExcerpt = 340

	seeTop = "See: parley top"
)

// mayBeVeryWide matches all but the common alphabets, punctuation, symbols, East Asian scripts and emoji.
var mayBeVeryWide = text.Pattern(`[^\x00-\x{0AFF}\x{0E00}-\x{0EFF}\x{1E00}-\x{27BF}\x{3000}-\x{9FFF}\x{AC00}-\x{D7AF}` +
	`\x{FF00}-\x{FFEF}\x{1F300}-\x{1FAFF}]`)

// card is what a notification says of an item, and the answers that it offers.
type card struct {
	paragraphs []string
	verdicts   []Verdict
}

func bareCard() card { return card{paragraphs: []string{seeTop}} }

// mask hides keys, and the token whatever its shape.
func (s settings) mask(content string) string {
	masked, _ := secret.Mask(s.Token.Hide(content))
	return masked
}

// excerpt is the start of an agent's text, masked and quoted.
func (s settings) excerpt(content string) string {
	return text.Cut(text.Quote(dialog.Show(strings.TrimSpace(s.mask(content)))), maxExcerpt)
}

func cardFor(item attention.Item, v view, s settings) card {
	var c card
	switch item.Kind {
	case attention.Dialog:
		c = dialogCard(item, v, s)
	case attention.Approval:
		c = approvalCard(item, s)
	case attention.Question:
		c = card{verdicts: []Verdict{Reply}}
		c.add(s.excerpt(strings.Join(item.Message.Ask, "\n")))
		c.addContext(*item.Message, nil, s)
	default:
		c.add(s.excerpt(secret.MaskSummary(item.Summary)))
	}
	if !s.takesAnswers() {
		c.verdicts = nil
	}
	if len(c.verdicts) == 0 {
		c.add("At the desk: " + text.Line(s.mask(deskCommand(item)), maxLine))
	}
	return c
}

// deskCommand is never one that approves, since the notification may not have shown everything.
func deskCommand(item attention.Item) string {
	if item.Kind == attention.Dialog || item.Kind == attention.Approval {
		return "parley top"
	}
	return item.Next
}

func dialogCard(item attention.Item, v view, s settings) card {
	d := item.Dialog
	c := permissionCard(d.Asked(), s)
	switch {
	case v.elsewhere[item.ID]:
		c.verdicts = nil
		c.add("It is on another machine, and can be answered only there.")
	case !d.Answerable:
		c.verdicts = nil
		c.add("It can be answered only in its own terminal.")
	}
	return c
}

func approvalCard(item attention.Item, s settings) card {
	m := item.Message
	scope := m.Action + " " + m.Target
	if m.Worktree != nil {
		scope += fmt.Sprintf("\nat commit %.12s", m.Worktree.Head)
	}
	c := permissionCard(scope, s)
	if !item.Approvable {
		c.verdicts = []Verdict{Deny}
		c.add("It can only be denied.")
	}
	c.addContext(*m, m.Ask, s) // A decision ends its questions too.
	return c
}

// permissionCard offers Approve only if the person sees every character of what they would approve.
func permissionCard(asked string, s settings) card {
	masked := s.mask(asked)
	whole := text.Quote(dialog.Show(masked))
	c := card{verdicts: []Verdict{Deny}}
	switch {
	case !fitsOnScreen(whole):
		c.add("Too long to show whole, so approve it at the desk. It begins:")
		c.add(s.excerpt(asked))
	case masked != asked:
		c.add("A key in it is masked, so approve it at the desk.")
		c.add(whole)
	default:
		c.add(whole)
		c.verdicts = []Verdict{Approve, Deny}
	}
	return c
}

func fitsOnScreen(shown string) bool {
	const maxBytes = ntfy.MaxMessage / 3
	if len(shown) > maxBytes {
		return false
	}
	// A ligature or a sign of cuneiform has one column in a terminal, and a third of a row on a phone.
	widest := mayBeVeryWide().ReplaceAllLiteralString(shown, strings.Repeat("m", screenColumns/3))
	return strings.Count(ansi.Wrap(widest, screenColumns, ""), "\n") < screenRows
}

func (c *card) add(paragraph string) { c.paragraphs = append(c.paragraphs, paragraph) }

// addContext adds the start of a message, after any questions that the card does not show yet.
func (c *card) addContext(m mail.Message, questions []string, s settings) {
	lines := append(slices.Clone(questions), strings.TrimSpace(m.Subject+"\n"+m.Body))
	context := strings.TrimSpace(strings.Join(lines, "\n"))
	if context != "" {
		c.add("It wrote, in " + m.ID.String() + ":\n" + s.excerpt(context))
	}
}

// message is an entry's notification. No text of an agent's goes into a button.
func (l *ledger) message(e *entry, c card, s settings) ntfy.Message {
	m := ntfy.Message{Topic: s.Address.Topic, SequenceID: l.sequence(e.Item), Title: e.title()}
	for _, verdict := range c.verdicts {
		secret := l.secret(e, verdict)
		switch verdict {
		case Approve:
			m.Actions = append(m.Actions, ntfy.PublishButton("Approve", s.answerAddress(), s.buttonToken(), secret))
		case Deny:
			m.Actions = append(m.Actions, ntfy.PublishButton("Deny", s.answerAddress(), s.buttonToken(), secret))
		case Reply:
			m.Actions = append(m.Actions, ntfy.CopyButton("Copy the code", secret+" "))
			c.paragraphs = slices.Insert(slices.Clone(c.paragraphs), 1, "To reply, send this topic: "+secret+" YOUR REPLY")
		}
	}
	if e.Kind == attention.Dialog {
		m.Priority = ntfy.High
	}
	m.Text = strings.Join(c.paragraphs, "\n\n")
	return m
}
