package top

import (
	"strconv"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
)

// maxSummary is more characters than a row of any list shows.
const maxSummary = 300

func mailEntries(s scene) []entry {
	entries := make([]entry, len(s.Inbox))
	for i := range s.Inbox {
		message := &s.Inbox[i]
		e := entry{id: message.ID.String(), message: message, isPending: s.Pending[message.ID]}
		e.work.Repository = message.Repository
		e.about(s.Snapshot, message.SenderID)
		label := span{"acked", muted}
		from := span{message.From, muted}
		summary := span{message.Summary(maxSummary), muted}
		if message.Unread || e.isPending {
			label = span{"unread", accent}
			from.tone = strong
			summary.tone = plain
		}
		if e.isPending {
			label = span{"approve?", urgent}
			summary.text = message.Action + " " + message.Target
		} else if message.Unread && message.IsQuestion() {
			label.text = "question"
		}
		e.cells = []span{label, {e.id, muted}, from, s.repositoryCell(e), s.ageCell(message.SentAt.UTC()), summary}
		entries[i] = e
	}
	return entries
}

func mailBadge(s *app.Snapshot) span {
	if s.Unread == 0 {
		return span{}
	}
	return span{strconv.FormatInt(s.Unread, 10), accent}
}

func previewMail(e entry, more detail) document {
	message := e.message
	if more.message != nil {
		message = more.message
	}
	d := describeMessage(*message)
	addProblem(&d, more.problem)
	return d
}

func describeMessage(message mail.Message) document {
	d := document{title: message.ID.String() + " from " + message.Sender() + " · " + clock(message.SentAt.UTC())}
	if message.AsksApproval() {
		d.scope("Action", message.Action)
		d.scope("Target", message.Target)
		d.fact("Repository", message.Repository.Name())
	}
	d.field("Subject", span{message.Subject, strong})
	for _, question := range message.Ask {
		d.field("Asks", span{question, accent})
	}
	if message.Worktree != nil {
		d.fact("Branch", message.Worktree.String())
	}
	d.gap()
	d.quote(wrapped, message.Body)
	if message.Cut {
		d.say(muted, "…")
	}
	return d
}

func noMail(s *app.Snapshot) document {
	d := emptyNote("No mail yet.", "A job or an agent writes here with: parley report --body 'TEXT'")
	if s.InboxProblem != nil {
		d = emptyNote("No mailbox is shown.", "")
	}
	addProblem(&d, s.InboxProblem)
	return d
}

func addProblem(d *document, problem *fault.Error) {
	if problem == nil {
		return
	}
	d.gap()
	d.say(bad, problem.Message)
	d.say(muted, problem.Hint)
}
