package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// Decided is a decision, and how waking its holder went.
type Decided struct {
	decision.Decision
	Deliveries []wake.Outcome `json:"deliveries"`
}

// IssueDecision records a person's approval for a unit, and tells and wakes the unit.
func (a *App) IssueDecision(ctx context.Context, to string, g decision.Grant) (Decided, error) {
	if err := g.Check(); err != nil {
		return Decided{}, err
	}
	if to == "" || text.Line(g.Words, 1) == "" {
		return Decided{}, fault.New(fault.Usage, "a decision needs a holder and the person's words").
			WithHint("give --to UNIT and --words 'WHAT THEY SAID'")
	}
	return a.decide(ctx, g.Words, []string{g.Action, g.Target}, func(tx *hub.Tx, by decision.Issuer) (decision.Issued, error) {
		holder, err := unit.Find(tx, to)
		if err != nil {
			return decision.Issued{}, err
		}
		return decision.Issue(tx, by, holder, g)
	})
}

// Answer is Approve or Deny.
type Answer func(a *App, ctx context.Context, request mail.ID, g decision.Grant) (Decided, error)

// Approve grants a request, and tells and wakes the unit that asked.
func (a *App) Approve(ctx context.Context, request mail.ID, g decision.Grant) (Decided, error) {
	if err := g.CheckAnswer(); err != nil {
		return Decided{}, err
	}
	return a.decide(ctx, g.Words, []string{request.String()}, func(tx *hub.Tx, by decision.Issuer) (decision.Issued, error) {
		return decision.Approve(tx, by, request, g)
	})
}

// Deny refuses a request, and tells and wakes the unit that asked.
func (a *App) Deny(ctx context.Context, request mail.ID, g decision.Grant) (Decided, error) {
	if err := g.CheckAnswer(); err != nil {
		return Decided{}, err
	}
	return a.decide(ctx, g.Words, []string{request.String()}, func(tx *hub.Tx, by decision.Issuer) (decision.Issued, error) {
		return decision.Deny(tx, by, request, g)
	})
}

// decisionRecorder stores a new decision and its mail.
type decisionRecorder func(*hub.Tx, decision.Issuer) (decision.Issued, error)

// decide checks that the caller speaks for a person, runs record, and wakes those who were
// mailed. A session's words must mention each of the names.
func (a *App) decide(ctx context.Context, words string, names []string, record decisionRecorder) (Decided, error) {
	if err := a.require(decide); err != nil {
		return Decided{}, err
	}
	self := a.caller.Self
	isAttendedRoot := self.IsRoot() && self.Attended && a.caller.InAgent()
	if !a.caller.IsPerson() && !isAttendedRoot {
		return Decided{}, refusal(a.caller, decide, unit.Unit{})
	}
	if decision.PromptWasPlaced(a.settings, self) {
		if err := a.hub.Write(ctx, func(tx *hub.Tx) error { return decision.DiscardPrompt(tx, self.ID) }); err != nil {
			return Decided{}, err
		}
	}
	issued, err := write(ctx, a, func(tx *hub.Tx) (decision.Issued, error) {
		issuer, err := a.issuer(tx, words, names)
		if err != nil {
			return decision.Issued{}, err
		}
		return record(tx, issuer)
	})
	if err != nil {
		return Decided{}, err
	}
	decided := Decided{Decision: issued.Decision}
	for _, sent := range issued.Mail {
		decided.Deliveries = append(decided.Deliveries, a.wake.Announce(ctx, sent).Deliveries...)
	}
	return decided, nil
}

// issuer uses up a session's last prompt, which must be the words.
func (a *App) issuer(tx *hub.Tx, words string, names []string) (decision.Issuer, error) {
	place := "a terminal on " + proc.Hostname()
	if !a.caller.IsPerson() {
		session := a.caller.Self
		if err := decision.UsePrompt(tx, session.ID, words, names...); err != nil {
			return decision.Issuer{}, err
		}
		place = "the " + session.Harness + " session " + session.Handle
	}
	sender, err := a.ownSender(tx)
	return decision.Issuer{Sender: sender, Author: a.caller.Author(), Place: place}, err
}

func (a *App) decisionActor() decision.Actor {
	return decision.Actor{Unit: a.caller.Self, Author: a.caller.Author()}
}

// UseDecision spends a decision.
func (a *App) UseDecision(ctx context.Context, id decision.ID, s decision.Scope) (decision.Decision, error) {
	if err := a.require(useDecision); err != nil {
		return decision.Decision{}, err
	}
	return write(ctx, a, func(tx *hub.Tx) (decision.Decision, error) { return decision.Use(tx, a.decisionActor(), id, s) })
}

// RevokeDecision ends a live decision.
func (a *App) RevokeDecision(ctx context.Context, id decision.ID) (decision.Decision, error) {
	if err := a.require(useDecision); err != nil {
		return decision.Decision{}, err
	}
	return write(ctx, a, func(tx *hub.Tx) (decision.Decision, error) { return decision.Revoke(tx, a.decisionActor(), id) })
}

// RelayDecision moves a decision to the caller's child, and nudges the child. The child's mail
// outlasts a nudge that does not get through.
func (a *App) RelayDecision(ctx context.Context, id decision.ID, to string, g decision.Grant) (Decided, error) {
	if to == "" {
		return Decided{}, fault.New(fault.Usage, "the relay has no recipient").WithHint("give --to CHILD")
	}
	if err := a.require(useDecision); err != nil {
		return Decided{}, err
	}
	relayed, err := write(ctx, a, func(tx *hub.Tx) (decision.Relayed, error) { return decision.Relay(tx, a.decisionActor(), id, to, g) })
	if err != nil {
		return Decided{}, err
	}
	order := fmt.Sprintf("You now hold decision %s. To spend it, see mail %s.", id, relayed.Mail)
	outcome, err := a.wake.Nudge(ctx, relayed.Child, a.caller.Author(), order)
	if err != nil {
		outcome.To = relayed.Holder
		outcome.Status = cmp.Or(outcome.Status, wake.Failed)
		outcome.Warning = "the decision has moved and its mail is stored, but " + err.Error()
	}
	return Decided{Decision: relayed.Decision, Deliveries: []wake.Outcome{outcome}}, nil
}

// Decision gives a decision's whole record.
func (a *App) Decision(ctx context.Context, id decision.ID) (decision.Decision, error) {
	if err := a.require(observe); err != nil {
		return decision.Decision{}, err
	}
	return read(ctx, a, func(tx *hub.Tx) (decision.Decision, error) { return decision.Get(tx, id) })
}

// DecisionList is the newest decisions, and the newest requests that wait for one.
type DecisionList struct {
	Decisions []decision.Decision
	Requests  []mail.Message
}

// Decisions lists decisions and requests, oldest first. A child sees only its own.
func (a *App) Decisions(ctx context.Context, f decision.Filter) (DecisionList, error) {
	if err := a.require(observe); err != nil {
		return DecisionList{}, err
	}
	if a.seesOnlyItsOwn() {
		f.Holder = a.caller.Self.ID
	}
	return read(ctx, a, func(tx *hub.Tx) (DecisionList, error) {
		decisions, err := decision.List(tx, f)
		if err != nil {
			return DecisionList{}, err
		}
		requests, err := decision.Unanswered(tx, f.Holder, f.Limit)
		return DecisionList{Decisions: decisions, Requests: requests}, err
	})
}
