package top

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/mail"
)

func (m *model) allow(e entry) tea.Cmd {
	asked := describeDialog(e)
	asked.title = "Allow this once? " + asked.title
	m.overlay = &confirmation{text: asked, verb: "allow", confirm: func() tea.Cmd {
		return m.answer(e, nil, dialog.Answer{Verdict: dialog.Allow, ID: e.dialog.ID})
	}}
	return nil
}

func (m *model) denyDialog(e entry) tea.Cmd {
	m.ask(&form{
		id:     "deny " + e.dialog.ID,
		title:  "Deny " + e.dialog.Tool + "? Give a reason, if you like",
		verb:   "deny",
		fields: []*field{{}},
		submit: func(f *form) tea.Cmd {
			return m.answer(e, f, dialog.Answer{Verdict: dialog.Deny, ID: e.dialog.ID, Reason: f.value(0)})
		},
	})
	return nil
}

func (m *model) answer(e entry, typedIn *form, answer dialog.Answer) tea.Cmd {
	return m.start("answer the dialog "+answer.ID, typedIn, func(r run) (string, error) {
		answered, err := r.app.AnswerDialog(r.ctx, e.work.Unit.String(), answer)
		if err != nil {
			return "", err
		}
		return withWarning(fmt.Sprintf("%s %s for %s", answered.Status, answered.Dialog.Tool, answered.Unit), answered.Warning), nil
	})
}

// approve reads the request again, since a list holds only the opening of a long one.
func (m *model) approve(e entry) tea.Cmd {
	id := e.message.ID
	b := m.backend
	confirm := func() tea.Cmd {
		return m.start("approve "+id.String(), nil, func(r run) (string, error) {
			decided, err := r.app.Approve(r.ctx, id, decision.Grant{TTL: decision.DefaultTTL})
			if err != nil {
				return "", err
			}
			return withDeliveries(fmt.Sprintf("approved %s, as %s", id, decided.ID), decided.Deliveries), nil
		})
	}
	return m.prepare(e, func() (*confirmation, error) {
		request, err := b.dashboard.Message(b.showing, id)
		asked := describeMessage(request)
		asked.title = "Approve " + id.String() + " from " + request.Sender() + "?"
		return &confirmation{text: asked, verb: "approve", confirm: confirm}, err
	})
}

func (m *model) denyRequest(e entry) tea.Cmd {
	id := e.message.ID
	title := "deny " + id.String()
	m.ask(&form{
		id:     title,
		title:  "Deny " + id.String() + "? Give a reason, if you like",
		verb:   "deny",
		fields: []*field{{}},
		submit: func(f *form) tea.Cmd {
			grant := decision.Grant{TTL: decision.DefaultTTL, Words: f.value(0)}
			return m.start(title, f, func(r run) (string, error) {
				decided, err := r.app.Deny(r.ctx, id, grant)
				if err != nil {
					return "", err
				}
				return withDeliveries("denied "+id.String(), decided.Deliveries), nil
			})
		},
	})
	return nil
}

func (m *model) reply(e entry) tea.Cmd {
	if problem := m.snapshot.InboxProblem; problem != nil { // It is better said before the reply is typed.
		m.notice = describeError(problem)
		m.ignoreTyping()
		return nil
	}
	id := e.message.ID
	title := "reply to " + id.String()
	f := &form{id: title, title: "Reply to " + id.String() + " from " + e.message.From, verb: "send", fields: []*field{{}}}
	if e.isPending {
		f.title += ". It approves nothing"
	}
	f.submit = func(f *form) tea.Cmd {
		body := f.fields[0].value()
		return m.start(title, f, func(r run) (string, error) {
			receipt, err := r.dashboard.Reply(r.ctx, id, body)
			if err != nil {
				return "", err
			}
			return withDeliveries("sent "+receipt.ID.String(), receipt.Deliveries), nil
		})
	}
	m.ask(f)
	return nil
}

// ack moves on at once, so that one message after another can be acked.
func (m *model) ack(e entry) tea.Cmd {
	id := e.message.ID
	if m.isZoomed { // The list was hidden.
		m.selectionChangedAt = m.now()
	}
	m.isZoomed = false
	m.list().move(1)
	return m.start("ack "+id.String(), nil, func(r run) (string, error) {
		if _, err := r.dashboard.Mail.Ack(r.ctx, []mail.ID{id}); err != nil {
			return "", err
		}
		return "acked " + id.String(), nil
	})
}
