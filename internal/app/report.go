package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/work/task"
)

// Report is a result or a question for whoever collects the caller's.
type Report struct {
	mail.Draft
	// To names the recipient. Without it, a child's report goes to its parent, and any other
	// to the owner. A request for approval always reaches the owner too.
	To string
	// Owner names the owner, if there are several.
	Owner string
}

// Reported is what became of a report.
type Reported struct {
	Receipt wake.Receipt
	// Returned is a one-shot unit's report. It is the unit's return value, and is not sent.
	Returned *mail.Packet
	// Undelivered comes with an error. It is a valid report that could not be stored, and is
	// to be shown so that a job's log keeps it.
	Undelivered *mail.Packet
	// Submitted is the id of the task that the report has submitted, if any.
	Submitted string
	// MustAwait is set when the report needs an answer, and the caller will not be woken for it.
	MustAwait bool
	// WillBeWoken is set when the report needs an answer, and the caller will be woken for it.
	WillBeWoken bool
}

// Undelivered is the outcome of a report that could not be stored, such as for want of a hub.
func (r Report) Undelivered(cause error) (Reported, error) {
	if err := r.Check(); err != nil {
		return Reported{}, err
	}
	return Reported{Undelivered: new(r.Packet())}, cause
}

// Report stores a report, and wakes its recipients.
func (a *App) Report(ctx context.Context, r Report) (Reported, error) {
	if err := r.Check(); err != nil {
		return Reported{}, err
	}
	if a.caller.Self.Kind == unit.OneShot {
		return a.returnReport(ctx, r), nil
	}
	draft := r.AddressedTo("to:"+r.To, "owner:"+cmp.Or(r.Owner, a.caller.OwnerName))
	draft.Report = true
	draft.Thread = cmp.Or(draft.Thread, a.caller.Self.Thread)
	draft.Worktree = a.ownWorktreeSummary(ctx, draft.Request)
	reported := a.taskReportedBy(ctx, r)
	draft.Quiet = draft.Quiet || reported.task.Conducted // The conductor checks it, and says what came of it.
	receipt, err := a.storeAndWake(ctx, report, draft, func(tx *hub.Tx) (mail.Sent, error) {
		sender, err := a.ownSender(tx)
		if err != nil {
			return mail.Sent{}, err
		}
		sent, err := storeOnce(tx, sender, draft, func() ([]unit.Unit, error) { return a.reportRecipients(tx, r) })
		if err != nil {
			return mail.Sent{}, err
		}
		return sent, reported.submit(tx, sent)
	})
	if err != nil {
		return r.Undelivered(err)
	}
	if r.AsksApproval() && !decision.CanHold(a.caller.Self) {
		addWarning(&receipt.Deliveries[0], a.caller.Name()+" cannot hold a decision, so this cannot be approved; "+
			"a job gets a handle from: parley run --handle NAME -- COMMAND")
	}
	addWarning(&receipt.Deliveries[0], reported.warning())
	isSession := a.caller.Self.Kind == unit.Session
	return Reported{
		Receipt:     receipt,
		Submitted:   reported.submittedID,
		MustAwait:   r.NeedsAnswer() && !isSession,
		WillBeWoken: r.NeedsAnswer() && isSession,
	}, nil
}

func (a *App) returnReport(ctx context.Context, r Report) Reported {
	if r.NeedsAnswer() {
		// A sandbox may forbid the write. The packet stands without it.
		_ = a.hub.WriteNoSync(ctx, func(tx *hub.Tx) error { return mail.LogRequest(tx, a.caller.Self, r.Request) })
	}
	return Reported{Returned: new(r.Packet())}
}

// ownWorktreeSummary is nil if the caller has no worktree, or git cannot read it.
func (a *App) ownWorktreeSummary(ctx context.Context, request mail.Request) *git.Summary {
	// An MCP server asks git only for what an approval is held to.
	leavesGitAlone := a.caller.Serves != "" && !request.AsksApproval()
	if leavesGitAlone || a.caller.Self.Worktree.IsZero() {
		return nil
	}
	summary, err := a.caller.Self.Worktree.Summary(ctx)
	if err != nil {
		return nil
	}
	return &summary
}

func (a *App) reportRecipients(tx *hub.Tx, r Report) ([]unit.Unit, error) {
	if a.caller.IsChild() && r.Owner != "" {
		return nil, refusal(a.caller, actForOwner, unit.Unit{})
	}
	reader, err := a.reportReader(tx, r)
	if err != nil {
		return nil, err
	}
	if r.NeedsAnswer() && r.To == "" && reader.Kind == unit.Shell {
		if owners, err := a.ownersSinceRunBegan(tx); err != nil || len(owners) > 0 {
			return owners, err
		}
	}
	if !r.AsksApproval() || reader.Kind == unit.Owner {
		return []unit.Unit{reader}, nil
	}
	owner, err := a.caller.ResolveOwner(tx, r.Owner)
	return []unit.Unit{reader, owner}, err
}

// ownersSinceRunBegan is for a caller whose parent is a shell. If it is a conductor's worker, that
// shell only stood in for want of an owner, and the owners that there now are take its place.
func (a *App) ownersSinceRunBegan(tx *hub.Tx) ([]unit.Unit, error) {
	held, err := task.HeldBy(tx, a.caller.Self.ID)
	if err != nil || !slices.ContainsFunc(held, func(t task.Task) bool { return t.Conducted }) {
		return nil, err
	}
	return unit.Owners(tx)
}

func (a *App) reportReader(tx *hub.Tx, r Report) (unit.Unit, error) {
	switch {
	case r.To != "":
		return unit.Find(tx, r.To)
	case a.caller.IsChild():
		return unit.Load(tx, a.caller.Self.Parent)
	}
	return a.caller.ResolveOwner(tx, r.Owner)
}

func addWarning(outcome *wake.Outcome, warning string) {
	if outcome.Warning != "" && warning != "" {
		outcome.Warning += "; "
	}
	outcome.Warning += warning
}
