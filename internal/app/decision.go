package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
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
	if to == "" {
		return Decided{}, fault.New(fault.Usage, "a decision needs a holder").WithHint("give --to UNIT")
	}
	return a.decide(ctx, func(tx *hub.Tx, by decision.Issuer) (decision.Issued, error) {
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
	return a.decide(ctx, func(tx *hub.Tx, by decision.Issuer) (decision.Issued, error) {
		return decision.Approve(tx, by, request, g)
	})
}

// Deny refuses a request, and tells and wakes the unit that asked.
func (a *App) Deny(ctx context.Context, request mail.ID, g decision.Grant) (Decided, error) {
	if err := g.CheckAnswer(); err != nil {
		return Decided{}, err
	}
	return a.decide(ctx, func(tx *hub.Tx, by decision.Issuer) (decision.Issued, error) {
		return decision.Deny(tx, by, request, g)
	})
}

// decisionRecorder stores a new decision and its mail.
type decisionRecorder func(*hub.Tx, decision.Issuer) (decision.Issued, error)

// decide checks that the caller speaks for a person, runs record, and wakes those who were mailed.
func (a *App) decide(ctx context.Context, record decisionRecorder) (Decided, error) {
	prompt, err := a.requirePerson(ctx)
	if err != nil {
		return Decided{}, err
	}
	issued, err := write(ctx, a, func(tx *hub.Tx) (decision.Issued, error) {
		issuer, err := a.issuer(tx, prompt)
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

// requirePerson refuses a caller that is neither a person who is at the keyboard now, nor a
// session that a person types into. For a session it gives their last prompt.
func (a *App) requirePerson(ctx context.Context) (*decision.Prompt, error) {
	if err := a.require(decide); err != nil {
		return nil, err
	}
	if a.caller.IsPerson() {
		return nil, a.requireKeyboard(ctx)
	}
	self := a.caller.Self
	isAttendedRoot := self.IsRoot() && self.Attended && a.caller.InAgent()
	if !isAttendedRoot {
		return nil, refusal(a.caller, decide, unit.Unit{})
	}
	return decision.LastPrompt(ctx, a.settings, self)
}

func (a *App) requireKeyboard(ctx context.Context) error {
	if err := caller.RequireKeyboard(ctx, a.settings); err != nil {
		return notAtKeyboard(err)
	}
	return nil
}

func (a *App) issuer(tx *hub.Tx, prompt *decision.Prompt) (decision.Issuer, error) {
	sender, err := a.ownSender(tx)
	if err != nil {
		return decision.Issuer{}, err
	}
	issuer := decision.Issuer{Sender: sender, Author: a.caller.Author(), Place: "a terminal on " + proc.Hostname(), Prompt: prompt}
	if prompt != nil {
		issuer.Place = "the " + a.caller.Self.Harness + " session " + a.caller.Self.Handle
		prompt.Reader, err = a.decisionReader(tx)
	}
	return issuer, err
}

func (a *App) decisionReader(tx *hub.Tx) (decision.Reader, error) {
	scope, err := a.scope(tx, "")
	return decision.Reader{Scope: scope, Unit: a.caller.Self.ID}, err
}

func (a *App) decisionActor(tx *hub.Tx) decision.Actor {
	dir := a.caller.Dir
	if a.caller.Serves != "" { // A harness starts its MCP servers wherever it likes.
		dir = cmp.Or(a.caller.Self.Dir, dir)
	}
	return decision.Actor{Unit: a.caller.Self, Author: a.caller.Author(), Dir: dir, Repository: unit.RepositoryAt(tx, dir)}
}

// UseDecision spends a decision.
func (a *App) UseDecision(ctx context.Context, id decision.ID, s decision.Scope) (decision.Decision, error) {
	if err := a.require(useDecision); err != nil {
		return decision.Decision{}, err
	}
	worktree, err := a.worktreeFor(ctx, id)
	if err != nil {
		return decision.Decision{}, err
	}
	return write(ctx, a, func(tx *hub.Tx) (decision.Decision, error) {
		actor := a.decisionActor(tx)
		actor.Worktree = worktree
		return decision.Use(tx, actor, id, s)
	})
}

// worktreeFor says where the caller's work stands, if a decision depends on that. Asking git
// takes time, so it is done outside any transaction.
func (a *App) worktreeFor(ctx context.Context, id decision.ID) (git.Summary, error) {
	if a.caller.Self.Parent == 0 && a.caller.Self.Worktree.IsZero() {
		return git.Summary{}, nil
	}
	worktree, err := read(ctx, a, func(tx *hub.Tx) (git.Worktree, error) {
		d, err := decision.Get(tx, id)
		if err != nil || d.Commit == "" || d.State != decision.Live {
			return git.Worktree{}, err
		}
		return decision.WorktreeOf(tx, a.caller.Self)
	})
	if err != nil || worktree.IsZero() {
		return git.Summary{}, err
	}
	summary, err := worktree.Summary(ctx)
	if err != nil {
		return git.Summary{}, fault.New(fault.Refused, "%s holds only at one commit, and the worktree cannot be read: %w", id, err).
			WithHint("do not go ahead; ask: %s", askCommand)
	}
	return summary, nil
}

// RevokeDecision ends a live decision.
func (a *App) RevokeDecision(ctx context.Context, id decision.ID) (decision.Decision, error) {
	if err := a.require(useDecision); err != nil {
		return decision.Decision{}, err
	}
	return write(ctx, a, func(tx *hub.Tx) (decision.Decision, error) { return decision.Revoke(tx, a.decisionActor(tx), id) })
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
	relayed, err := write(ctx, a, func(tx *hub.Tx) (decision.Relayed, error) {
		return decision.Relay(tx, a.decisionActor(tx), id, to, g)
	})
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
	return read(ctx, a, func(tx *hub.Tx) (decision.Decision, error) {
		reader, err := a.decisionReader(tx)
		if err != nil {
			return decision.Decision{}, err
		}
		return decision.GetFor(tx, reader, id)
	})
}

// DecisionList is the newest decisions, and the newest requests that wait for one.
type DecisionList struct {
	Decisions []decision.Decision
	Requests  []mail.Message
}

// Decisions lists decisions and requests, oldest first. A child sees only its own, and a model
// nothing of other repositories.
func (a *App) Decisions(ctx context.Context, f decision.Filter) (DecisionList, error) {
	if err := a.require(observe); err != nil {
		return DecisionList{}, err
	}
	if a.seesOnlyItsOwn() {
		f.Holder = a.caller.Self.ID
	}
	return read(ctx, a, func(tx *hub.Tx) (DecisionList, error) {
		reader, err := a.decisionReader(tx)
		if err != nil {
			return DecisionList{}, err
		}
		f.Reader = reader
		decisions, err := decision.List(tx, f)
		if err != nil {
			return DecisionList{}, err
		}
		requests, err := decision.Requests(tx, f)
		return DecisionList{Decisions: decisions, Requests: requests}, err
	})
}
