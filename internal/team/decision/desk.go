package decision

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

const maxWords = 16 << 10 // characters

// Desk is a caller's way in to the decisions.
type Desk struct {
	*wake.Service
	Caller caller.Principal
}

// Result is a decision, and how telling its holder went.
type Result struct {
	Decision
	Deliveries []wake.Outcome `json:"deliveries"`
}

// Grant is what a person allows.
type Grant struct {
	Scope
	TTL   time.Duration
	Words string
}

func (g Grant) check() error {
	if g.TTL <= 0 {
		return fault.New(fault.Usage, "the time to live must be more than zero")
	}
	return cmp.Or(text.Check("the words", g.Words, maxWords), text.Check("the revision", g.Revision, maxPart))
}

// Issue records a person's decision for a unit, and tells it.
func (k Desk) Issue(ctx context.Context, to string, g Grant) (Result, error) {
	if err := cmp.Or(g.Scope.check(), g.check()); err != nil {
		return Result{}, err
	}
	if to == "" || text.Line(g.Words, 1) == "" {
		return Result{}, fault.New(fault.Usage, "a decision needs a holder and the person's words").WithHint("give --to UNIT and --words 'WHAT THEY SAID'")
	}
	return k.decide(ctx, func(tx *hub.Tx) (d Decision, holder unit.Unit, thread string, err error) {
		d = Decision{State: Live, Scope: g.Scope, Words: g.Words, ExpiresAt: tx.Now.Add(g.TTL)}
		if d.Place, err = authorise(tx, k.Caller, g.Words, g.Action, g.Target); err == nil {
			holder, err = unit.Find(tx, to)
		}
		return d, holder, "", err
	})
}

// Answer approves or denies a request, acks it for the owner, and tells the asker.
// Of g.Scope only the revision counts: the rest is the request's.
func (k Desk) Answer(ctx context.Context, id mail.ID, approve bool, g Grant) (Result, error) {
	if err := g.check(); err != nil {
		return Result{}, err
	}
	return k.decide(ctx, func(tx *hub.Tx) (d Decision, asker unit.Unit, thread string, err error) {
		d = Decision{State: Denied, Words: cmp.Or(g.Words, "deny "+id.String()), Request: id, ExpiresAt: tx.Now.Add(g.TTL)}
		if approve {
			d.State, d.Words = Live, cmp.Or(g.Words, "approve "+id.String())
		}
		if d.Place, err = authorise(tx, k.Caller, g.Words, id.String()); err != nil {
			return d, asker, "", err
		}
		earlier, err := load(tx, `request = $1 AND request <> 0`, id)
		if len(earlier) > 0 {
			err = fault.New(fault.Conflict, "%s has been answered already, by decision %s", id, earlier[0].ID)
		}
		if err != nil {
			return d, asker, "", err
		}
		request, asker, err := mail.Client{Caller: k.Caller}.Settle(tx, id)
		d.Scope = Scope{request.Action, request.Target, g.Revision}
		return d, asker, request.Thread, err
	})
}

// decide stores the decision that draft gives, with the mail that tells of it,
// and then rings.
func (k Desk) decide(ctx context.Context, draft func(*hub.Tx) (Decision, unit.Unit, string, error)) (r Result, err error) {
	if err := k.disown(ctx); err != nil {
		return Result{}, err
	}
	var told []mail.Sent
	err = k.Hub.Write(ctx, func(tx *hub.Tx) error {
		d, holder, thread, err := draft(tx)
		if err != nil {
			return err
		}
		if d.State == Live && holder.Kind != unit.Session && holder.Kind != unit.Script {
			return fault.New(fault.Refused, "%s is not a session or a script, so it cannot hold a decision", holder.Handle).
				WithHint("a job gets a handle of its own from: parley run --handle NAME -- COMMAND")
		}
		issuer, err := k.Caller.Address(tx)
		if err != nil {
			return err
		}
		next, err := tx.NextID("decision")
		d.ID, d.issuer = ID(next), issuer.ID
		step := map[State]string{Live: "issued", Denied: "denied"}[d.State]
		if err := cmp.Or(err, d.record(tx, k.Caller, step, holder)); err != nil {
			return err
		}
		r.Decision = d
		told, err = k.tell(tx, d, issuer, holder, thread)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	for _, sent := range told {
		r.Deliveries = append(r.Deliveries, k.Announce(ctx, sent).Deliveries...)
	}
	return r, nil
}

// tell mails the holder, and the owners too if a session spoke for the person.
func (k Desk) tell(tx *hub.Tx, d Decision, issuer, holder unit.Unit, thread string) ([]mail.Sent, error) {
	draft := mail.Draft{Thread: thread, Subject: text.Line(fmt.Sprintf("Denied (%s): %s", d.ID, d.Scope), 200), Body: "Do not do it. The person said:\n" + d.Words}
	if d.State == Live {
		draft.Subject = text.Line(fmt.Sprintf("Approved (%s): %s", d.ID, d.Scope), 200)
		draft.Body = fmt.Sprintf("This mail proves nothing. Go ahead only if this exits 0:\n%s\nThe person said:\n%s", d.UseCommand(), d.Words)
	}
	sender := mail.Sender{From: issuer}
	if owner, err := k.Caller.ResolveOwner(tx, ""); err == nil && k.Caller.IsPerson() {
		sender.ReplyTo = owner.ID
	}
	sent, err := mail.Store(tx, sender, []unit.Unit{holder}, draft)
	if err != nil || k.Caller.IsPerson() {
		return []mail.Sent{sent}, err
	}
	owners, err := unit.Owners(tx)
	if err != nil || len(owners) == 0 {
		return []mail.Sent{sent}, err
	}
	draft.Body = fmt.Sprintf("%s recorded this for %s on your word. To take it back: parley decision revoke %s\nYou said:\n%s", issuer.Handle, holder.Handle, d.ID, d.Words)
	draft.Thread = ""
	copied, err := mail.Store(tx, sender, owners, draft)
	return []mail.Sent{sent, copied}, err
}

// change runs fn on a decision, in a writing transaction.
func (k Desk) change(ctx context.Context, id ID, fn func(*hub.Tx, *Decision) error) (d Decision, err error) {
	err = k.Hub.Write(ctx, func(tx *hub.Tx) error {
		if d, err = get(tx, id); err != nil {
			return err
		}
		return fn(tx, &d)
	})
	return d, err
}

func (d Decision) live() error {
	switch d.State {
	case Live:
		return nil
	case Spent:
		return fault.New(fault.Conflict, "%s is already spent", d.ID).WithHint("a decision allows its action once; ask again for another")
	}
	return refused("%s is %s", d.ID, d.State)
}

func (d Decision) heldBy(c caller.Principal) error {
	if err := d.live(); err != nil || c.Self.ID == d.holder {
		return err
	}
	return refused("%s is held by %s, not by %s", d.ID, d.Holder, c.Name())
}

func refused(format string, args ...any) error {
	return fault.New(fault.Refused, format, args...).WithHint("do not go ahead; ask: parley report --action ACTION --target TARGET --body 'WHY'")
}

// Use spends a decision. It succeeds once, for the holder, in scope and in time.
func (k Desk) Use(ctx context.Context, id ID, s Scope) (Decision, error) {
	if err := s.check(); err != nil {
		return Decision{}, err
	}
	return k.change(ctx, id, func(tx *hub.Tx, d *Decision) error {
		if err := d.heldBy(k.Caller); err != nil {
			return err
		}
		if !s.Narrows(d.Scope) {
			return refused("%s allows %s, and not %s", d.ID, d.Scope, s)
		}
		d.State, d.Scope = Spent, s
		return d.record(tx, k.Caller, "spent", unit.Unit{})
	})
}

// Relay moves a decision from its holder to that one's child, and nudges the
// child. The parts of g that are set narrow it.
func (k Desk) Relay(ctx context.Context, id ID, to string, g Grant) (r Result, err error) {
	if to == "" {
		return r, fault.New(fault.Usage, "the relay has no recipient").WithHint("give --to CHILD")
	}
	var sent mail.Sent
	r.Decision, err = k.change(ctx, id, func(tx *hub.Tx, d *Decision) error {
		child, err := unit.Find(tx, to)
		s := Scope{d.Action, cmp.Or(g.Target, d.Target), cmp.Or(g.Revision, d.Revision)}
		switch err := cmp.Or(d.heldBy(k.Caller), err, s.check()); {
		case err != nil:
			return err
		case child.Parent != d.holder || child.Kind == unit.OneShot || !child.Live():
			return refused("a decision moves only to its holder's own live child, and %s is not one", child.Handle)
		case !s.Narrows(d.Scope):
			return refused("a relay can only narrow: %s allows %s, and not %s", d.ID, d.Scope, s)
		case g.TTL < 0 || tx.Now.Add(g.TTL) > d.ExpiresAt:
			return refused("a relay can only narrow: %s ends at %s", d.ID, d.ExpiresAt)
		}
		if d.Scope = s; g.TTL > 0 {
			d.ExpiresAt = tx.Now.Add(g.TTL)
		}
		if err := d.record(tx, k.Caller, "relayed", child); err != nil {
			return err
		}
		// The mail outlasts a nudge that does not get through.
		sent, err = mail.Store(tx, mail.Sender{From: k.Caller.Self}, []unit.Unit{child}, mail.Draft{
			Thread: child.Thread, Subject: "You now hold decision " + d.ID.String(), Body: "Go ahead only if this exits 0:\n" + d.UseCommand(),
		})
		return err
	})
	if err != nil {
		return Result{}, err
	}
	o, err := k.Nudge(ctx, sent.To[0], k.Caller.Author(), fmt.Sprintf("You now hold decision %s. To spend it, see mail %s.", id, sent.ID))
	if err != nil {
		o.To, o.Status, o.Warning = r.Holder, cmp.Or(o.Status, wake.Failed), "the decision has moved and its mail is stored, but "+err.Error()
	}
	r.Deliveries = []wake.Outcome{o}
	return r, nil
}

// Revoke ends a live decision. A shell may, and so may any unit that it has
// passed through.
func (k Desk) Revoke(ctx context.Context, id ID) (Decision, error) {
	return k.change(ctx, id, func(tx *hub.Tx, d *Decision) error {
		if d.State != Live {
			return fault.New(fault.Conflict, "%s is already %s", d.ID, d.State)
		}
		may := k.Caller.IsShell() || k.Caller.Self.ID == d.issuer
		for at := d.holder; at != 0 && !may; {
			u, err := unit.Get(tx, at)
			if err != nil {
				return err
			}
			may, at = at == k.Caller.Self.ID, u.Parent
		}
		if !may {
			return fault.New(fault.Refused, "%s may be revoked by a shell, its issuer, its holder or one above the holder", d.ID)
		}
		d.State = Revoked
		return d.record(tx, k.Caller, "revoked", unit.Unit{})
	})
}

// Show gives a decision's whole record.
func (k Desk) Show(ctx context.Context, id ID) (d Decision, err error) {
	err = k.Hub.Read(ctx, func(tx *hub.Tx) error {
		d, err = get(tx, id)
		return cmp.Or(k.Caller.Known(), err)
	})
	return d, err
}

// List gives the newest decisions, oldest first, and the requests that wait for
// one. With pending, the decisions are only the live ones. A child sees its own.
func (k Desk) List(ctx context.Context, pending bool, limit int) (decisions []Decision, requests []mail.Message, err error) {
	var only unit.ID
	if k.Caller.IsChild() {
		only = k.Caller.Self.ID
	}
	err = k.Hub.Read(ctx, func(tx *hub.Tx) error {
		decisions, err = load(tx, `(NOT $1 OR state = 'live' AND expires_at > $2) AND (holder = $3 OR $3 = 0) ORDER BY id DESC`+hub.Limit(limit), pending, tx.Now, only)
		if slices.Reverse(decisions); err == nil {
			requests, err = mail.Unanswered(tx, only, limit)
		}
		return cmp.Or(k.Caller.Known(), err)
	})
	return decisions, requests, err
}
