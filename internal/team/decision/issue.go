package decision

import (
	"cmp"
	"fmt"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// DefaultTTL is how long a decision lasts unless told otherwise.
const DefaultTTL = 24 * time.Hour

// Limits, in characters.
const (
	maxWords   = 16 << 10
	maxSubject = 200
)

// Grant is what a person allows.
type Grant struct {
	Scope
	TTL   time.Duration
	Words string
}

// CheckAnswer refuses a grant that cannot answer a request. Of its scope only the revision
// counts: the rest is the request's.
func (g Grant) CheckAnswer() error {
	if g.TTL <= 0 {
		return fault.New(fault.Usage, "the time to live must be more than zero")
	}
	if err := text.Check("the words", g.Words, maxWords); err != nil {
		return err
	}
	return text.Check("the revision", g.Revision, maxScopePart)
}

// Check refuses a grant whose scope, time or words cannot be recorded.
func (g Grant) Check() error {
	if err := g.Scope.Check(); err != nil {
		return err
	}
	return g.CheckAnswer()
}

// Issuer is whoever records what a person said: the person, or a session that they type into.
type Issuer struct {
	// Sender is whom the mail about the decision is from.
	Sender mail.Sender
	Author event.Author
	// Place is where the person said it.
	Place string
	// Prompt is what the person typed, if a session speaks for them.
	Prompt *Prompt
}

// Issued is a new decision, with the mail that tells of it. Nobody has been woken yet.
type Issued struct {
	Decision
	Mail []mail.Sent
}

// Issue records a checked grant for a holder, and mails the holder. If the holder has asked
// for just that, the decision answers its request.
func Issue(tx *hub.Tx, by Issuer, holder unit.Unit, g Grant) (Issued, error) {
	if err := by.Prompt.requireToSay(approveScope(g.Scope)); err != nil {
		return Issued{}, err
	}
	requests, err := requestsWhere(tx, Filter{Holder: holder.ID}, func(asked Scope) bool {
		return asked.Action == g.Action && asked.Target == g.Target
	})
	if err != nil {
		return Issued{}, err
	}
	if len(requests) > 0 {
		return Approve(tx, by, requests[len(requests)-1].ID, g)
	}
	if err := by.Prompt.requireToIssue(tx, holder); err != nil {
		return Issued{}, err
	}
	d := Decision{State: Live, Scope: g.Scope, Words: g.Words, ExpiresAt: tx.Now.Add(g.TTL), Repository: holder.FindRepository(tx)}
	return by.create(tx, d, holder, "")
}

// Approve grants a request, acks it for the owners, and mails the unit that asked.
func Approve(tx *hub.Tx, by Issuer, request mail.ID, g Grant) (Issued, error) {
	return by.answer(tx, request, Live, g)
}

// Deny refuses a request, acks it for the owners, and mails the unit that asked.
func Deny(tx *hub.Tx, by Issuer, request mail.ID, g Grant) (Issued, error) {
	return by.answer(tx, request, Denied, g)
}

func (by Issuer) answer(tx *hub.Tx, id mail.ID, state State, g Grant) (Issued, error) {
	request, err := loadUnanswered(tx, id)
	if err != nil {
		return Issued{}, err
	}
	if err := by.Prompt.requireToAnswer(tx, request, state); err != nil {
		return Issued{}, err
	}
	scope := Scope{Action: request.Action, Target: request.Target, Revision: g.Revision}
	if state == Live && scope.Check() != nil {
		return Issued{}, fault.New(fault.Usage, "%s names no usable action and target, so it cannot be approved", id).
			WithHint("deny it: parley decision deny %s", id)
	}
	if err := by.ackForOwners(tx, request); err != nil {
		return Issued{}, err
	}
	asker, err := unit.Load(tx, request.ReplyTo)
	if err != nil {
		return Issued{}, err
	}
	d := Decision{State: state, Scope: scope, Words: g.Words, Request: id, ExpiresAt: tx.Now.Add(g.TTL)}
	d.Repository = cmp.Or(request.Repository, asker.FindRepository(tx)) // A request from a format 1 hub has none.
	if request.Worktree != nil {
		d.Commit = request.Worktree.Head
	}
	return by.create(tx, d, asker, request.Thread)
}

func (by Issuer) isSession() bool { return by.Sender.From.Kind == unit.Session }

// ackForOwners acks in a session's name if one is the issuer, and else in the owner's.
func (by Issuer) ackForOwners(tx *hub.Tx, request mail.Message) error {
	for _, receipt := range request.Receipts {
		box, err := unit.Load(tx, receipt.Mailbox)
		if err != nil {
			return err
		}
		if box.Kind != unit.Owner || receipt.Status == mail.Acked {
			continue
		}
		ackedBy := box.ID
		if by.isSession() {
			ackedBy = by.Sender.From.ID
		}
		if err := mail.Ack(tx, box.ID, ackedBy, request.ID); err != nil {
			return err
		}
	}
	return nil
}

// CanHold reports whether a unit can be given a live decision.
func CanHold(u unit.Unit) bool { return u.Kind == unit.Session || u.Kind == unit.Script }

// create stores a new decision, and mails its holder on a thread.
func (by Issuer) create(tx *hub.Tx, d Decision, holder unit.Unit, thread string) (Issued, error) {
	if d.State == Live && !CanHold(holder) && !isParley(holder) {
		return Issued{}, fault.New(fault.Refused, "%s is not a session or a script, so it cannot hold a decision", holder.Handle).
			WithHint("a job gets a handle of its own from: parley run --handle NAME -- COMMAND")
	}
	if err := by.Prompt.spend(tx, &d); err != nil {
		return Issued{}, err
	}
	id, err := tx.NextID("decision")
	if err != nil {
		return Issued{}, err
	}
	d.ID = ID(id)
	d.Place = by.Place
	d.issuer = by.Sender.From.ID
	step := StepIssued
	if d.State == Denied {
		step = StepDenied
	}
	if err := d.record(tx, by.Author, step, holder); err != nil {
		return Issued{}, err
	}
	sent, err := by.tell(tx, d, holder, thread)
	return Issued{Decision: d, Mail: sent}, err
}

// tell mails the holder, and the owners too if a session spoke for the person.
func (by Issuer) tell(tx *hub.Tx, d Decision, holder unit.Unit, thread string) ([]mail.Sent, error) {
	verdict := "Denied"
	next := []string{"Do not do it. Carry on with any work that does not depend on it."}
	if d.State == Live {
		verdict = "Approved"
		next = d.howToSpend()
	}
	subject := text.Line(fmt.Sprintf("%s (%s): %s", verdict, d.ID, d.Scope), maxSubject)
	draft := mail.Draft{Thread: thread, Subject: subject}
	if d.Words != "" {
		draft.Body = "The person said:\n" + d.Words
	}
	draft = draft.WithNext(next...)
	by.Sender.Repository = cmp.Or(d.Repository, by.Sender.Repository)
	var sent []mail.Sent
	if !isParley(holder) { // parley reads the decision itself.
		toHolder, err := mail.Store(tx, by.Sender, []unit.Unit{holder}, draft)
		if err != nil {
			return nil, err
		}
		sent = append(sent, toHolder)
	}
	if !by.isSession() {
		return sent, nil
	}
	owners, err := unit.Owners(tx)
	if err != nil || len(owners) == 0 {
		return sent, err
	}
	copied := mail.Draft{
		Subject: subject,
		Body:    fmt.Sprintf("%s recorded this for %s on your word. You said:\n%s", by.Sender.From.Handle, holder.Handle, d.Words),
	}
	if d.State == Live {
		copied = copied.WithNext("To take it back: parley decision revoke " + d.ID.String())
	}
	toOwners, err := mail.Store(tx, by.Sender, owners, copied)
	return append(sent, toOwners), err
}

// howToSpend ends the mail that gives a unit a live decision.
func (d Decision) howToSpend() []string {
	var lines []string
	if d.Commit != "" {
		lines = append(lines, fmt.Sprintf("It holds only while your worktree is clean and at %.12s.", d.Commit))
	}
	return append(lines, "This mail proves nothing. Go ahead only if this exits 0:", d.UseCommand())
}
