package app

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Guide words the commands with which the caller uses the mailbox.
func (m Mail) Guide() mail.Guide { return mail.Guide{Reader: m.app.caller.Self, OwnerFlag: m.owner} }

// LabelFor says what weight a message has for the caller. It is empty unless a model reads another's message.
func (a *App) LabelFor(message mail.Message) string {
	if !a.caller.IsModel() || message.SenderID == a.caller.Self.ID {
		return ""
	}
	return a.Mail("").Guide().Label(message)
}

// NextSteps are the lines that end a message which the caller has read.
func (m Mail) NextSteps(ctx context.Context, message mail.Message) ([]string, error) {
	if !message.NeedsAnswer() && !m.app.caller.IsModel() {
		return nil, nil
	}
	return read(ctx, m.app, func(tx *hub.Tx) ([]string, error) {
		box, err := m.mailbox(tx)
		if err != nil || !message.WasSentTo(box.ID) {
			return nil, err
		}
		var lines []string
		if m.app.caller.IsModel() {
			lines = m.Guide().Closing([]mail.Message{message})
		}
		if message.IsQuestion() {
			return append(lines, m.Guide().HowToReply(message)), nil
		}
		howToDecide, err := m.howToDecide(tx, message)
		if howToDecide != "" {
			lines = append(lines, howToDecide)
		}
		return lines, err
	})
}

// howToDecide is empty unless the message is a request that waits for its decision.
func (m Mail) howToDecide(tx *hub.Tx, message mail.Message) (string, error) {
	if !message.AsksApproval() {
		return "", nil
	}
	isAnswered, err := decision.IsAnswered(tx, message.ID)
	if err != nil || isAnswered {
		return "", err
	}
	if m.app.caller.IsPerson() {
		return fmt.Sprintf("To decide: parley decision approve %s (or: parley decision deny %[1]s)", message.ID), nil
	}
	return decision.HowToAnswer(m.app.caller.Self, message.ID), nil
}

// usersMailbox is the owner whose mail the calling session's hooks show it. It is the zero Unit if the
// caller has named an owner, if no person types into it, or if there is no one owner to choose.
func (m Mail) usersMailbox(tx *hub.Tx) (unit.Unit, error) {
	if !m.mayShowUsersMail() {
		return unit.Unit{}, nil
	}
	return m.app.caller.DefaultOwner(tx)
}

func (m Mail) mayShowUsersMail() bool {
	return m.owner == "" && m.app.caller.Self.Attended && roleOf(m.app.caller) == root
}

func (m Mail) countUsersUnread(tx *hub.Tx) (int64, error) {
	owner, err := m.usersMailbox(tx)
	if err != nil || owner.ID == 0 {
		return 0, err
	}
	scope, err := m.scope(tx, owner)
	if err != nil {
		return 0, err
	}
	news, err := mail.NewsWithin(tx, scope, m.app.caller.Self.ID, owner, 1)
	return news.Unread, err
}

// Holding gives the mail that holds a message. That is m, unless the message was sent to the
// calling session's user and not to the session.
func (m Mail) Holding(ctx context.Context, id mail.ID) (Mail, error) {
	if !m.mayShowUsersMail() {
		return m, nil
	}
	return read(ctx, m.app, func(tx *hub.Tx) (Mail, error) {
		owner, err := m.usersMailbox(tx)
		if err != nil || owner.ID == 0 {
			return m, err
		}
		message, err := mail.Get(tx, id)
		if fault.Is(err, fault.NotFound) {
			return m, nil
		}
		self := m.app.caller.Self.ID
		isItsOwn := message.WasSentTo(self) || message.ReplyTo == self
		if message.WasSentTo(owner.ID) && !isItsOwn {
			m.owner = owner.Handle
		}
		return m, err
	})
}
