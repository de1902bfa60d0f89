package app

import (
	"context"
	"errors"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Mail is the caller's use of the mail.
type Mail struct {
	app *App
	// owner names the owner for whom the caller acts, if any.
	owner string
	// repoDir, if set, is in the one repository whose mail is wanted.
	repoDir string
}

// Mail gives the caller's use of the mail. ownerFlag is the value of --owner.
func (a *App) Mail(ownerFlag string) Mail { return Mail{app: a, owner: ownerFlag} }

// In narrows the listings to one repository's mail. repoFlag is the value of --repo.
func (m Mail) In(repoFlag string) Mail {
	m.repoDir = repoFlag
	return m
}

// scope is what the caller is shown of a mailbox. Its own mail was addressed to it, and so is
// shown whole.
func (m Mail) scope(tx *hub.Tx, box unit.Unit) (git.Scope, error) {
	if m.repoDir == "" && box.Kind != unit.Owner {
		return git.Scope{}, nil
	}
	return m.app.scope(tx, m.repoDir)
}

// mailbox is the owner's for a person or a caller that names an owner, and else the caller's own.
func (m Mail) mailbox(tx *hub.Tx) (unit.Unit, error) {
	if m.owner == "" && !m.app.caller.IsPerson() {
		return m.ownMailbox(tx)
	}
	if err := m.app.require(actForOwner); err != nil {
		return unit.Unit{}, err
	}
	owner, err := m.app.caller.ResolveOwner(tx, m.owner)
	hasNoOwner := fault.Is(err, fault.NotFound) && m.owner == "" && m.app.caller.OwnerName == ""
	if hasNoOwner {
		return m.standInMailbox(tx, err)
	}
	return owner, err
}

// standInMailbox is a person's own address, if mail has gone there for want of an owner. Otherwise
// the error is noOwner.
func (m Mail) standInMailbox(tx *hub.Tx, noOwner error) (unit.Unit, error) {
	address, err := m.ownMailbox(tx)
	if err != nil {
		return unit.Unit{}, err
	}
	counts, err := mail.Count(tx, address.ID, "", 0)
	if err != nil {
		return unit.Unit{}, err
	}
	if counts.Total == 0 {
		return unit.Unit{}, noOwner
	}
	return address, nil
}

func (m Mail) ownMailbox(tx *hub.Tx) (unit.Unit, error) {
	if err := m.app.require(useMailbox); err != nil {
		return unit.Unit{}, err
	}
	return m.app.caller.Mailbox(tx)
}

// view runs fn on the mailbox, in a reading transaction.
func (m Mail) view(ctx context.Context, fn func(tx *hub.Tx, box unit.Unit, scope git.Scope) error) error {
	return m.app.hub.Read(ctx, func(tx *hub.Tx) error {
		box, err := m.mailbox(tx)
		if err != nil {
			return err
		}
		scope, err := m.scope(tx, box)
		if err != nil {
			return err
		}
		return fn(tx, box, scope)
	})
}

// seesOnlyItsOwn reports whether the caller is a child or runs inside one. Such a caller sees
// no thread and no decision in which it has no part.
func (a *App) seesOnlyItsOwn() bool {
	return roleOf(a.caller) == child || roleOf(a.caller) == oneShot
}

// Inbox describes the mailbox of which a page was shown.
type Inbox struct {
	Box unit.Unit
	mail.Counts
	// Elsewhere is how many unread messages were left out for being from other repositories.
	Elsewhere int64
	// UsersUnread is how much unread mail the owner has, if a person types into the calling session.
	UsersUnread int64
}

// Inbox shows one page of the mailbox.
func (m Mail) Inbox(ctx context.Context, f mail.Filter, p mail.Page, show mail.Show) (Inbox, error) {
	var inbox Inbox
	err := m.view(ctx, func(tx *hub.Tx, box unit.Unit, scope git.Scope) error {
		counts, err := mail.Inbox(tx, box.ID, f, p.In(scope), show)
		if err != nil {
			return err
		}
		elsewhere, err := mail.CountElsewhere(tx, box.ID, scope)
		if err != nil {
			return err
		}
		usersUnread, err := m.countUsersUnread(tx)
		inbox = Inbox{Box: box, Counts: counts, Elsewhere: elsewhere, UsersUnread: usersUnread}
		return err
	})
	return inbox, err
}

// Thread shows a conversation, or its last p.Limit messages.
func (m Mail) Thread(ctx context.Context, name string, p mail.Page, show mail.Show) error {
	findMailbox := m.mailbox
	if m.owner == "" { // A person needs no owner to follow a thread.
		findMailbox = m.ownMailbox
	}
	return m.app.hub.Read(ctx, func(tx *hub.Tx) error {
		box, err := findMailbox(tx)
		if err != nil {
			return err
		}
		var thread string
		if m.app.seesOnlyItsOwn() {
			thread, err = mail.FindOwnThread(tx, box.ID, name)
		} else {
			thread, err = mail.FindThread(tx, name)
		}
		if err != nil {
			return err
		}
		scope, err := m.app.scope(tx, m.repoDir)
		if err != nil {
			return err
		}
		return mail.Thread(tx, box.ID, m.app.caller.Self.ID, thread, p.In(scope), show)
	})
}

// Sent shows the newest messages that the mailbox sent. A person's include those that were
// sent from their shell's address.
func (m Mail) Sent(ctx context.Context, p mail.Page, show mail.Show) error {
	return m.view(ctx, func(tx *hub.Tx, box unit.Unit, scope git.Scope) error {
		senders := []unit.ID{box.ID}
		if m.app.caller.IsPerson() {
			address, err := m.app.caller.Mailbox(tx)
			if err != nil {
				return err
			}
			senders = append(senders, address.ID)
		}
		return mail.SentBy(tx, senders, p.In(scope), show)
	})
}

// Search shows the newest messages, sent or received, that hold every word of a text.
func (m Mail) Search(ctx context.Context, words string, p mail.Page, show mail.Show) error {
	query, err := mail.ParseQuery(words)
	if err != nil {
		return err
	}
	if err := m.app.hub.WriteNoSync(ctx, mail.Index); err != nil {
		return err
	}
	return m.view(ctx, func(tx *hub.Tx, box unit.Unit, scope git.Scope) error {
		return mail.Search(tx, box.ID, query, p.In(scope), show)
	})
}

// Read gives a message, and leaves it unread.
func (m Mail) Read(ctx context.Context, id mail.ID) (mail.Message, error) {
	return read(ctx, m.app, func(tx *hub.Tx) (mail.Message, error) {
		box, err := m.mailbox(tx)
		if err != nil {
			return mail.Message{}, err
		}
		return m.get(tx, box, id)
	})
}

// get loads a message of the mailbox, and refuses one that is out of the caller's scope.
func (m Mail) get(tx *hub.Tx, box unit.Unit, id mail.ID) (mail.Message, error) {
	message, err := mail.GetFrom(tx, box.ID, id)
	if err != nil {
		return mail.Message{}, m.hintAtOwner(tx, id, err)
	}
	scope, err := m.scope(tx, box)
	if err != nil {
		return mail.Message{}, err
	}
	if !scope.Includes(message.Repository) {
		return mail.Message{}, fault.New(fault.Refused, "%s was sent from another repository", id).
			WithHint("a person reads it at a terminal with: parley mail read %s", id)
	}
	return message, nil
}

// Await gives the first unread message that matches, and waits for one until ctx ends.
func (m Mail) Await(ctx context.Context, f mail.Filter) (mail.Message, error) {
	var message mail.Message
	err := m.app.hub.Wait(ctx, func(tx *hub.Tx) (bool, error) {
		box, err := m.mailbox(tx)
		if err != nil {
			return false, err
		}
		scope, err := m.scope(tx, box)
		if err != nil {
			return false, err
		}
		message, err = mail.FirstUnread(tx, box.ID, f, scope)
		return message.ID != 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) && !fault.Is(err, fault.Unconfirmed) {
		return mail.Message{}, fault.New(fault.TimedOut, "no unread mail came in time")
	}
	return message, err
}

// hintAtOwner adds a hint to the error for a message that is not in the mailbox, if an owner
// has the message and the caller may act for owners.
func (m Mail) hintAtOwner(tx *hub.Tx, id mail.ID, cause error) error {
	if !fault.Is(cause, fault.NotFound) || !may(m.app.caller, actForOwner, unit.Unit{}) {
		return cause
	}
	message, err := mail.Get(tx, id)
	if err != nil {
		return cause
	}
	recipients, err := message.Recipients(tx)
	if err != nil {
		return err
	}
	for _, recipient := range recipients {
		if recipient.Kind == unit.Owner {
			return fault.From(cause).WithHint("it is the owner's mail; when acting for them, add: --owner %s", recipient.Handle)
		}
	}
	return cause
}

// distinctBy keeps the first of the items that share a key.
func distinctBy[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	var distinct []T
	for _, item := range items {
		if !seen[key(item)] {
			seen[key(item)] = true
			distinct = append(distinct, item)
		}
	}
	return distinct
}
