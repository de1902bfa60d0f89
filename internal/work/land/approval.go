package land

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/gate"
)

const (
	approvalAction = "land"
	// maxListed is how many protected paths a request lists.
	maxListed = 200
)

// approvalOf names one commit of one branch, for this target alone.
func (t *Target) approvalOf(tx *hub.Tx, c Candidate) decision.Own {
	return decision.Own{Action: approvalAction, Target: t.approvalPrefix(c) + c.Commit, Repository: unit.RepositoryAt(tx, t.Repo.Root)}
}

// approvalPrefix is what the approvals of all of a branch's commits begin with.
func (t *Target) approvalPrefix(c Candidate) string {
	return text.Line(c.Branch, maxSubject) + " on " + text.Line(t.Branch, maxSubject) + " at "
}

func (t *Target) standingOf(ctx context.Context, c Candidate) (decision.Standing, error) {
	return hub.ReadValue(ctx, t.service.Hub, func(tx *hub.Tx) (decision.Standing, error) { return t.approvalOf(tx, c).Standing(tx) })
}

// IsAnswered reports whether a request for approval no longer waits, so that Land may get further.
func (t *Target) IsAnswered(tx *hub.Tx, request mail.ID) (bool, error) {
	return decision.IsAnswered(tx, request)
}

// Approval is what a person has yet to approve.
type Approval struct {
	Candidate
	// Protected are the protected paths that it changes. With none, it is the autonomy that asks.
	Protected []string
	// WasDenied is set if a person has refused this commit before.
	WasDenied bool
}

// Unapproved gives the approvals that the candidates lack now.
func (t *Target) Unapproved(ctx context.Context, candidates []Candidate) ([]Approval, error) {
	settings, err := t.Settings(ctx)
	if err != nil {
		return nil, err
	}
	var lacking []Approval
	for _, c := range candidates {
		if err := t.RequireCheck(settings, c.Checks); err != nil {
			return nil, err
		}
		w, err := t.findWork(ctx, settings.Tip, c)
		if err != nil {
			return nil, err
		}
		protected := protectedAmong(w.files, settings.Protect)
		if w.standing != isNew || !settings.NeedsApproval && len(protected) == 0 {
			continue
		}
		standing, err := t.standingOf(ctx, c)
		if err != nil {
			return nil, err
		}
		if standing.Answer.State != decision.Live {
			lacking = append(lacking, Approval{Candidate: c, Protected: protected, WasDenied: standing.Answer.State == decision.Denied})
		}
	}
	return lacking, nil
}

// Request gives the request that waits for an approval. If it has to make one, that has its
// recipients in To, who have not been woken yet. A request for an earlier commit is withdrawn.
func (t *Target) Request(tx *hub.Tx, a Approval, checks []Check) (mail.Sent, error) {
	own := t.approvalOf(tx, a.Candidate)
	standing, err := own.Standing(tx)
	if err != nil || standing.Waiting != 0 {
		return mail.Sent{Message: mail.Message{ID: standing.Waiting}}, err
	}
	if err := t.withdrawRequests(tx, a.Candidate); err != nil {
		return mail.Sent{}, err
	}
	owners, err := unit.Owners(tx)
	if err != nil {
		return mail.Sent{}, err
	}
	subject := text.Line(fmt.Sprintf("Land %s on %s?", a.Branch, t.Branch), maxSubject)
	return own.Ask(tx, owners, mail.Draft{Subject: subject, Body: t.describeRequest(a, checks)})
}

func (t *Target) withdrawRequests(tx *hub.Tx, c Candidate) error {
	isOfBranch := func(target string) bool { return strings.HasPrefix(target, t.approvalPrefix(c)) }
	return t.approvalOf(tx, c).Withdraw(tx, t.service.Caller.Author(), isOfBranch)
}

// describeRequest puts the protected paths first, since a listing shows only the start of a body.
func (t *Target) describeRequest(a Approval, checks []Check) string {
	lines := []string{"At autonomy 0 and 1, each landing waits for a person."}
	if len(a.Protected) > 0 {
		lines = []string{"It changes " + text.Count(len(a.Protected), "protected path") + ":"}
	}
	for _, path := range a.Protected[:min(len(a.Protected), maxListed)] {
		lines = append(lines, "  "+text.Line(path, maxSubject))
	}
	if a.Title != "" {
		lines = append(lines, "Its task: "+text.Line(a.Title, maxSubject))
	}
	for _, check := range checks {
		lines = append(lines, "Passed: "+text.Line(check.Command, maxSubject))
	}
	lines = append(lines, "To read it: "+text.Command([]string{"git", "diff", t.Branch + "..." + a.Commit}))
	if a.Task == "" {
		lines = append(lines, "Once it is approved, run the same parley land again.")
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "?")
}

// ask puts an item whose checks have passed to the owners.
func (l *landing) ask(ctx context.Context, it *item, checks []Check) error {
	var sent mail.Sent
	err := l.service.Hub.Write(ctx, func(tx *hub.Tx) (err error) {
		sent, err = l.Request(tx, Approval{Candidate: it.Candidate, Protected: it.protected}, checks)
		return err
	})
	if err != nil {
		return err
	}
	l.service.Wake.Announce(ctx, sent)
	result := waitingResult(it, sent.ID)
	result.Checks = checks
	return l.decide(it, result)
}

func waitingResult(it *item, request mail.ID) Result {
	why := "each landing needs approval at autonomy 0 and 1"
	if len(it.protected) > 0 {
		why = "it changes the protected " + gate.Names(it.protected)
	}
	reason := fmt.Sprintf("%s; a person answers with: parley decision approve %s", why, request)
	return Result{Status: NeedsApproval, Request: request, Files: it.protected, Reason: reason}
}
