package mail

import (
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Page is how much of a listing to give. Messages come oldest first.
type Page struct {
	Limit int
	// Excerpts cuts each body down to its opening.
	Excerpts bool
	scope    git.Scope
}

// In limits the page to a scope.
func (p Page) In(scope git.Scope) Page {
	p.scope = scope
	return p
}

// Filter narrows a mailbox.
type Filter struct {
	// From is a unit's handle or id.
	From   string
	Thread string
	Unread bool
	// After is nil for the newest page.
	After *ID
}

// Inbox shows one page of a mailbox: the oldest that is unread or comes after an id, or else
// the newest. The counts are of all the mail in the page's scope from that sender on that
// thread, and not only of the page.
func Inbox(tx *hub.Tx, box unit.ID, f Filter, p Page, show Show) (Counts, error) {
	q, err := f.resolve(tx, box)
	if err != nil {
		return Counts{}, err
	}
	page, counts, err := q.page(tx, p)
	if err != nil {
		return Counts{}, err
	}
	if p.scope.IsLimited() {
		counts, err = q.countWithin(tx, p.scope)
		if err != nil {
			return Counts{}, err
		}
	}
	return counts, page.each(tx, show)
}

// FirstUnread is the oldest unread message in a mailbox that passes a filter, or the zero
// Message. A Wait that calls it is woken by mail for that mailbox.
func FirstUnread(tx *hub.Tx, box unit.ID, f Filter, scope git.Scope) (Message, error) {
	q, err := f.resolve(tx, box)
	if err != nil {
		return Message{}, err
	}
	return q.firstUnread(tx, scope)
}

// NextUnread is FirstUnread within a thread and from a sender, if these are not zero.
func NextUnread(tx *hub.Tx, box unit.ID, thread string, from unit.ID) (Message, error) {
	return inboxQuery{box: box, thread: thread, sender: from}.firstUnread(tx, git.Scope{})
}

// inboxQuery is a Filter on one mailbox, with the sender looked up.
type inboxQuery struct {
	box    unit.ID
	sender unit.ID
	thread string
	unread bool
	after  *ID
}

func (f Filter) resolve(tx *hub.Tx, box unit.ID) (inboxQuery, error) {
	if err := checkThread(f.Thread); err != nil {
		return inboxQuery{}, err
	}
	q := inboxQuery{box: box, thread: f.Thread, unread: f.Unread, after: f.After}
	if f.From == "" {
		return q, nil
	}
	sender, err := unit.Find(tx, f.From)
	if err != nil {
		return inboxQuery{}, err
	}
	q.sender = sender.ID
	return q, nil
}

func (q inboxQuery) firstUnread(tx *hub.Tx, scope git.Scope) (Message, error) {
	if q.box != 0 { // A shell has no mailbox until it first writes.
		tx.Concerns(int64(q.box))
	}
	q.unread = true
	page, _, err := q.page(tx, Page{Limit: 1, scope: scope})
	if err != nil {
		return Message{}, err
	}
	return page.first(tx)
}

func (q inboxQuery) page(tx *hub.Tx, p Page) (selection, Counts, error) {
	counts, err := Count(tx, q.box, q.thread, q.sender)
	if err != nil {
		return selection{}, Counts{}, err
	}
	source, err := q.chooseSource(tx, counts, p.scope)
	if err != nil {
		return selection{}, Counts{}, err
	}

	var args hub.Args
	conditions := q.conditions(source, p.scope, &args)
	matching := counts.Total
	if q.unread {
		conditions = append(conditions, `acked_at = 0`)
		matching = counts.Unread
	}
	if q.after != nil {
		conditions = append(conditions, source.idColumn+` > `+args.Add(*q.after))
	}
	order := source.idColumn
	if q.after == nil && !q.unread {
		order += ` DESC`
	}
	// With the number of matches as a limit, the scan stops at the last of them.
	limit := min(p.Limit, int(matching))
	ids := `SELECT ` + source.idColumn + ` FROM ` + source.tables + ` WHERE ` + strings.Join(conditions, ` AND `) +
		` ORDER BY ` + order + hub.Limit(limit)
	return selection{ids: ids, args: args, box: q.box, onlyOwnReceipt: true, excerpts: p.Excerpts}, counts, nil
}

// conditions pick the mailbox's mail in a scope, from the query's sender and on its thread.
func (q inboxQuery) conditions(source inboxSource, scope git.Scope, args *hub.Args) []string {
	conditions := []string{source.join, `unit = ` + args.Add(q.box), scope.Condition(args.Add)}
	if q.thread != "" {
		conditions = append(conditions, `thread = `+args.Add(q.thread))
	}
	if q.sender != 0 {
		conditions = append(conditions, `sender = `+args.Add(q.sender))
	}
	return conditions
}

// countWithin reads the whole mailbox, because no counts are kept for each repository.
func (q inboxQuery) countWithin(tx *hub.Tx, scope git.Scope) (Counts, error) {
	var args hub.Args
	conditions := strings.Join(q.conditions(deliveriesFirst, scope, &args), ` AND `)
	query := `SELECT count(*), count(*) FILTER (WHERE acked_at = 0) FROM ` + deliveriesFirst.tables + ` WHERE ` + conditions
	var counts Counts
	err := tx.Row(query, args...).Scan(&counts.Total, &counts.Unread)
	return counts, err
}

// inboxSource is the tables that a query of a mailbox scans.
type inboxSource struct {
	tables   string
	join     string
	idColumn string
}

var (
	deliveriesAlone = inboxSource{tables: `delivery`, join: `TRUE`, idColumn: `message`}
	deliveriesFirst = inboxSource{tables: `delivery CROSS JOIN message`, join: `message.id = delivery.message`, idColumn: `message`}
	messagesFirst   = inboxSource{tables: `message CROSS JOIN delivery`, join: `message.id = delivery.message`, idColumn: `id`}
)

// chooseSource puts the table with fewer rows to scan first, because SQLite scans the first
// table of a CROSS JOIN. That is the unread mail, or else the thread's or the sender's messages.
func (q inboxQuery) chooseSource(tx *hub.Tx, matching Counts, scope git.Scope) (inboxSource, error) {
	isWholeMailbox := q.thread == "" && q.sender == 0
	if isWholeMailbox && scope.IsLimited() {
		return deliveriesFirst, nil
	}
	if isWholeMailbox {
		return deliveriesAlone, nil
	}
	whole, err := Count(tx, q.box, "", 0)
	if err != nil {
		return inboxSource{}, err
	}
	if q.unread && whole.Unread <= matching.Total {
		return deliveriesFirst, nil
	}
	return messagesFirst, nil
}

// SentBy shows the newest messages from any of these units, and how far each has got.
func SentBy(tx *hub.Tx, senders []unit.ID, p Page, show Show) error {
	var args hub.Args
	conditions := hub.In(`sender`, senders) + ` AND ` + p.scope.Condition(args.Add)
	return selection{
		ids:      `SELECT id FROM message WHERE ` + conditions + ` ORDER BY id DESC` + hub.Limit(p.Limit),
		args:     args,
		excerpts: p.Excerpts,
	}.each(tx, show)
}
