package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// summaryWidth is how many characters of a message a listing shows.
const summaryWidth = 80

// listing prints whole messages as they come, so that only one body is held at a time.
type listing struct {
	*program
	// asText prints a message. If it is nil, the messages are kept, and summarised at the end.
	asText func(mail.Message)
	kept   []mail.Message
	// inbox is set if the messages were sent to the caller, who can so answer them.
	inbox *app.Mail
	count int
}

const listingStart = `{"messages":[`

func (l *listing) show(m mail.Message) error {
	l.count++
	if !l.json && l.asText == nil {
		l.kept = append(l.kept, m)
		return nil
	}
	if !l.json {
		l.asText(m)
		return nil
	}
	if l.count == 1 {
		fmt.Fprint(l.out, listingStart)
	} else {
		fmt.Fprint(l.out, ",")
	}
	encode(l.out, m)
	return nil
}

// end closes the listing, with more JSON members or a last line of text.
func (l *listing) end(members, summary string) error {
	switch {
	case !l.json:
		l.printSummaries()
		l.linef("%s", summary)
	case l.count == 0:
		l.linef(`%s]%s}`, listingStart, members)
	default:
		l.linef(`]%s}`, members)
	}
	return l.flush()
}

// listMessages prints the messages that list shows, and then their number.
func (a *program) listMessages(asText func(mail.Message), list func(mail.Show) error) error {
	l := &listing{program: a, asText: asText}
	if err := list(l.show); err != nil {
		return err
	}
	return l.end("", text.Count(l.count, "message"))
}

func messageAge(m mail.Message) string { return text.Age(time.Since(m.SentAt.UTC())) }

// printSummaries names each message's repository, if they are from several.
func (l *listing) printSummaries() {
	areSeveral := mail.SpanRepositories(l.kept)
	for _, m := range l.kept {
		mark := ""
		if m.Unread {
			mark = "*"
		}
		sender := m.Sender()
		if areSeveral && m.Repository != "" {
			sender += " in " + text.Line(m.Repository.Name(), summaryWidth)
		}
		label, next := l.whatItNeeds(m)
		l.linef("%s%s  %s  %s  %s%s", m.ID, mark, messageAge(m), sender, label, m.Summary(summaryWidth))
		if next != "" {
			l.linef("    %s", next)
		}
	}
}

// whatItNeeds gives the label and the next command of an unread message that waits for an answer.
func (l *listing) whatItNeeds(m mail.Message) (label, next string) {
	switch {
	case l.inbox == nil || !m.Unread:
		return "", ""
	case m.AsksApproval():
		return "APPROVAL  ", ""
	case m.IsQuestion():
		return "QUESTION  ", l.inbox.Guide().HowToReply(m)
	}
	return "", ""
}

// nextCommand ends an inbox that a model reads.
func (l *listing) nextCommand(inbox app.Inbox) string {
	if !l.caller().IsModel() {
		return ""
	}
	var unread []mail.ID
	for _, m := range l.kept {
		if m.Unread {
			unread = append(unread, m.ID)
		}
	}
	var next string
	if len(unread) > 0 {
		next = "\nto read them whole: " + l.inbox.Guide().Command("parley mail read", unread...)
	}
	if inbox.UsersUnread > 0 {
		next += fmt.Sprintf("\nthat is your own mailbox; your user's has %d unread: parley mail inbox --unread --owner %s",
			inbox.UsersUnread, unit.UsersOwner)
	}
	return next
}

func (a *program) printReceipts(m mail.Message) {
	var receipts []string
	for _, r := range m.Receipts {
		receipts = append(receipts, fmt.Sprintf("%s (%s)", r.To, r.Status))
	}
	a.linef("%s  %s  to %s  %s", m.ID, messageAge(m), strings.Join(receipts, ", "), m.Summary(summaryWidth))
}
