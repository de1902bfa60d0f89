package mail

import (
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// News is what a viewer has to be told about a mailbox.
type News struct {
	Box unit.Unit
	// Messages are unread, and new to the viewer. The mailbox may hold more such messages.
	Messages []Message
	// Unread counts the unread mail in the viewer's scope, Messages included.
	Unread int64
	// Elsewhere counts the rest of the unread mail.
	Elsewhere int64
	// Omitted is how many of the last Messages there was no room to show.
	Omitted int
	// Earlier are some of the unread messages that are not in Messages. LoadEarlier sets it.
	Earlier []ID

	scope        git.Scope
	viewer       unit.ID
	lastShown    ID
	newestUnread ID
}

// Unfinished reports whether the omitted messages will be new next time too. They
// will unless they are an owner's, or the start of a backlog longer than the limit.
func (n News) Unfinished() bool {
	if n.Omitted == 0 || n.Box.Kind == unit.Owner {
		return false
	}
	return n.Messages[len(n.Messages)-1].ID == n.newestUnread
}

// The viewers that are not units.
const (
	// RunLog is the output of `parley run`, which a model started by that run
	// does not see.
	RunLog unit.ID = 0
	// Notifier is the owner's notify command.
	Notifier unit.ID = -1
)

// NewsFor gives up to limit unread messages that the viewer has not been shown. An
// owner's are the newest, and leave out the viewer's own; a unit's are the oldest.
func NewsFor(tx *hub.Tx, viewer unit.ID, box unit.Unit, limit int) (News, error) {
	return NewsWithin(tx, git.Scope{}, viewer, box, limit)
}

// NewsWithin is NewsFor within a scope.
func NewsWithin(tx *hub.Tx, s git.Scope, viewer unit.ID, box unit.Unit, limit int) (News, error) {
	news := News{Box: box, scope: s, viewer: viewer}
	counts, err := Count(tx, box.ID, "", 0)
	if err != nil || counts.Unread == 0 {
		return news, err
	}
	news.Elsewhere, err = CountElsewhere(tx, box.ID, s)
	if err != nil {
		return news, err
	}
	news.Unread = counts.Unread - news.Elsewhere

	order, excludedSender := newsOrder(viewer, box)
	if box.Kind == unit.Owner {
		own, err := Count(tx, box.ID, "", excludedSender)
		if err != nil {
			return news, err
		}
		news.Unread -= own.Unread
	}

	err = tx.Row(`SELECT coalesce((SELECT message FROM shown WHERE viewer = $1 AND unit = $2), 0),
		(SELECT max(message) FROM delivery WHERE unit = $2 AND acked_at = 0)`, viewer, box.ID).Scan(&news.lastShown, &news.newestUnread)
	if err != nil || news.newestUnread <= news.lastShown {
		return news, err
	}
	args := hub.Args{box.ID, news.lastShown, excludedSender}
	inScope := s.Condition(args.Add)
	news.Messages, err = selection{
		ids: `SELECT message FROM delivery CROSS JOIN message WHERE unit = $1 AND acked_at = 0 AND message > $2
			AND id = message AND sender <> $3 AND ` + inScope + ` ORDER BY ` + order + hub.Limit(limit),
		args:           args,
		box:            box.ID,
		onlyOwnReceipt: true,
		excerpts:       true,
	}.all(tx)
	return news, err
}

// LoadEarlier finds up to limit of the messages that Unread counts and Messages leaves out.
func (n *News) LoadEarlier(tx *hub.Tx, limit int) error {
	if n.Unread <= int64(len(n.Messages)) {
		return nil
	}
	order, excludedSender := newsOrder(n.viewer, n.Box)
	args := hub.Args{n.Box.ID, excludedSender}
	inScope := n.scope.Condition(args.Add)
	unread, err := hub.All(tx, hub.Value[ID], `SELECT message FROM delivery CROSS JOIN message WHERE unit = $1 AND acked_at = 0
		AND id = message AND sender <> $2 AND `+inScope+` ORDER BY `+order+hub.Limit(limit+len(n.Messages)), args...)
	earlier := slices.DeleteFunc(unread, func(id ID) bool {
		return slices.ContainsFunc(n.Messages, func(m Message) bool { return m.ID == id })
	})
	n.Earlier = earlier[:min(len(earlier), limit)]
	slices.Sort(n.Earlier)
	return err
}

// newsOrder gives the order in which a viewer is told of a mailbox's mail, and the sender whose mail is left out.
func newsOrder(viewer unit.ID, box unit.Unit) (order string, excludedSender unit.ID) {
	if box.Kind == unit.Owner {
		return `message DESC`, viewer
	}
	return `message`, 0
}

// HasUnreadSQL is the condition that any of some mailboxes has unread mail. mailboxes is a
// query with a column named id.
func HasUnreadSQL(mailboxes string) string { return hasUnreadAfter(`0`, mailboxes) }

// HasNewsSQL is HasUnreadSQL for mail that a viewer has not been shown. If it is false,
// NewsFor gives no messages.
func HasNewsSQL(viewer, mailboxes string) string {
	return hasUnreadAfter(`coalesce((SELECT message FROM shown WHERE viewer = `+viewer+` AND unit = box.id), 0)`, mailboxes)
}

func hasUnreadAfter(message, mailboxes string) string {
	return `EXISTS (SELECT 1 FROM (` + mailboxes + `) box
		WHERE (SELECT max(message) FROM delivery WHERE unit = box.id AND acked_at = 0) > ` + message + `)`
}

// MarkShown records that the viewer was shown the messages, so that they are not new to it
// again. Unless the news is unfinished, the rest of the unread mail stops being new too.
func (n News) MarkShown(tx *hub.Tx) error {
	if len(n.Messages) == 0 {
		return nil
	}
	offer, err := n.Offer(tx)
	if err != nil {
		return err
	}
	return offer.Confirm(tx)
}

// PassOver is for news with no messages. It records that the newer mail, which is the viewer's
// own or out of its scope, need not be looked through again.
func (n News) PassOver(tx *hub.Tx) error {
	if n.newestUnread <= n.lastShown {
		return nil
	}
	return Offer{Viewer: int64(n.viewer), Box: int64(n.Box.ID)}.setShown(tx, int64(n.newestUnread))
}

// Offer is news that is on its way to a viewer, and may yet fail to arrive.
type Offer struct {
	Viewer int64
	Box    int64
	// Before is the last message that the viewer had been shown.
	Before   int64
	Messages []int64
}

// Offer keeps the news from being given again, until the offer is withdrawn. The news must
// have at least one message.
func (n News) Offer(tx *hub.Tx) (Offer, error) {
	shown := n.Messages[:len(n.Messages)-n.Omitted]
	last := n.newestUnread
	if n.Unfinished() {
		last = n.Messages[len(shown)].ID - 1
	}
	offer := Offer{Viewer: int64(n.viewer), Box: int64(n.Box.ID), Before: int64(n.lastShown)}
	for _, m := range shown {
		offer.Messages = append(offer.Messages, int64(m.ID))
	}
	return offer, offer.setShown(tx, int64(last))
}

// Confirm records that the messages arrived.
func (o Offer) Confirm(tx *hub.Tx) error {
	if len(o.Messages) == 0 {
		return nil
	}
	return tx.Exec(`UPDATE delivery SET shown_at = $1 WHERE unit = $2 AND shown_at = 0 AND `+hub.In(`message`, o.Messages), tx.Now, o.Box)
}

// Withdraw makes the messages new to the viewer again.
func (o Offer) Withdraw(tx *hub.Tx) error { return o.setShown(tx, o.Before) }

func (o Offer) setShown(tx *hub.Tx, last int64) error {
	return tx.Exec(`INSERT INTO shown VALUES ($1, $2, $3) ON CONFLICT (viewer, unit) DO UPDATE SET message = $3`, o.Viewer, o.Box, last)
}
