package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/conductor"
	"github.com/parley/parley/internal/work/land"
)

// LandOptions say how to land.
type LandOptions struct {
	land.Options
	// Confirm, if set, shows a person what they may not know that they are approving, and asks.
	Confirm func(land.Approval) (bool, error)
	// Expect, if set, may refuse the candidates before anything is approved or checked.
	Expect func([]land.Candidate) error
}

// LandResult is a verdict, with what was then done about it.
type LandResult struct {
	land.Result
	Onto string `json:"onto"`
	Unit string `json:"unit,omitempty"`
	Task string `json:"task,omitempty"`
	// Mail told the worker what to put right.
	Mail  mail.ID  `json:"mail,omitzero"`
	Notes []string `json:"notes,omitempty"`
}

// Lines say what became of the work, and what was done about that. They are safe to print.
func (r LandResult) Lines() []string {
	reason, detail, _ := strings.Cut(r.Reason, "\n")
	verdict := fmt.Sprintf("%s %s: %s", r.Status, r.Branch, reason)
	if r.Status == land.Landed {
		if !r.WasMerged {
			reason = text.Count(len(r.Files), "file")
		}
		verdict = fmt.Sprintf("landed %s on %s at %.12s: %s", r.Branch, r.Onto, r.SHA, reason)
	}
	lines := []string{text.Clean(verdict)}
	if detail != "" {
		lines = append(lines, text.Quote(detail))
	}
	if r.Mail != 0 {
		lines = append(lines, fmt.Sprintf("  told %s in %s", r.Unit, r.Mail))
	}
	for _, note := range r.Notes {
		lines = append(lines, "  "+text.Hang(note))
	}
	return lines
}

func (a *App) openTarget(ctx context.Context, options land.Options) (*land.Target, error) {
	return land.Service{Service: a.spawn, Caller: a.caller}.Open(ctx, options)
}

// Land lands the work of units and branches. It then closes the units whose work has landed, and
// tells the others why theirs has not. With an error, it still gives the results that it reached.
func (a *App) Land(ctx context.Context, names []string, options LandOptions) ([]LandResult, error) {
	if err := a.require(observe); err != nil {
		return nil, err
	}
	target, err := a.openTarget(ctx, options.Options)
	if err != nil {
		return nil, err
	}
	tracker, err := a.newTracker(ctx, conductor.TrackerOptions{Target: target, Notify: options.Notify})
	if err != nil {
		return nil, err
	}
	defer tracker.Wait()
	landings, err := a.landable(ctx, tracker, names)
	if err != nil {
		return nil, err
	}
	var candidates []land.Candidate
	for _, l := range landings {
		candidates = append(candidates, l.Candidate)
	}
	if options.Expect != nil {
		if err := options.Expect(candidates); err != nil {
			return nil, err
		}
	}
	if err := a.approveAtTerminal(ctx, target, candidates, options.Confirm); err != nil {
		return nil, err
	}
	verdicts := map[int]land.Result{}
	err = target.Land(ctx, candidates, func(index int, r land.Result) error {
		verdicts[index] = r
		if l := landings[index]; l.isTask() {
			return tracker.Record(ctx, l.task, l.Candidate, r)
		}
		return nil
	})
	var results []LandResult
	for i, l := range landings {
		if verdict, isDecided := verdicts[i]; isDecided {
			result, followErr := a.followLanding(ctx, tracker, l, verdict)
			results = append(results, result)
			err = errors.Join(err, followErr)
		}
	}
	if err != nil && ctx.Err() != nil {
		return results, fault.From(context.Cause(ctx)).WithHint("to finish, run the same command again")
	}
	return results, err
}

// landable gives what each name stands for, once, if the caller may land it all.
func (a *App) landable(ctx context.Context, tracker *conductor.Tracker, names []string) ([]landing, error) {
	target := tracker.Target
	workers, err := a.workersOf(ctx, target)
	if err != nil {
		return nil, err
	}
	var landings []landing
	for _, name := range names {
		named, err := a.landingsNamed(ctx, target, workers, name)
		if err != nil {
			return nil, err
		}
		landings = append(landings, named...)
	}
	landings = distinctBy(landings, func(l landing) [2]string { return [2]string{l.Branch, l.task.ID} })
	for i, l := range landings {
		if l.isTask() {
			landings[i], err = a.taskLanding(ctx, tracker, workers, l.task)
		} else {
			err = a.requireLandableBranch(ctx, target, workers, l.Candidate)
		}
		if err != nil {
			return nil, err
		}
	}
	return landings, nil
}

func (a *App) requireLandableBranch(ctx context.Context, target *land.Target, workers []unit.Unit, c land.Candidate) error {
	if err := a.requireMayLand(ctx, target, workers, c); err != nil {
		return err
	}
	hasSwitched := c.Worker.ID != 0 && c.Worker.Worktree.Branch != c.Branch
	if c.Branch == target.Branch && !hasSwitched {
		return fault.New(fault.Usage, "%s is the target itself", c.Branch).WithHint("name another with --onto BRANCH")
	}
	return nil
}

// workersOf lists the units that have a worktree of the target's repository.
func (a *App) workersOf(ctx context.Context, target *land.Target) ([]unit.Unit, error) {
	units, err := read(ctx, a, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.List(tx, unit.Everyone) })
	return slices.DeleteFunc(units, func(u unit.Unit) bool { return !target.Covers(u) }), err
}

// candidateNamed turns a unit's or a branch's name into its work. A unit's branch stands for the unit.
func (a *App) candidateNamed(ctx context.Context, target *land.Target, workers []unit.Unit, name string) (land.Candidate, error) {
	named, err := read(ctx, a, func(tx *hub.Tx) (unit.Unit, error) { return unit.Lookup(tx, name) })
	if err != nil && !fault.Is(err, fault.Usage) { // A branch's name may be too long for a handle.
		return land.Candidate{}, err
	}
	c, err := target.OfBranch(ctx, name)
	if fault.Is(err, fault.NotFound) && named.ID != 0 {
		return target.OfUnit(ctx, named)
	}
	if fault.Is(err, fault.NotFound) {
		return c, fault.New(fault.NotFound, "no task, unit or branch is called %q", text.Cut(name, 200)).
			WithHint("list them with: parley task list, parley status and git branch")
	}
	if err != nil {
		return c, err
	}
	if target.Covers(named) && named.Worktree.Branch != c.Branch {
		return c, fault.New(fault.Usage, "%s is both a unit and a branch", name).WithHint("write %s or refs/heads/%s", named.ID, name)
	}
	for _, worker := range workers {
		if worker.Worktree.Branch == c.Branch && worker.ID > c.Worker.ID {
			c.Worker = worker
			c.Base = worker.Worktree.Base
		}
	}
	return c, nil
}

// requireMayLand goes by whose commits would land, and not only by the name that they were given.
func (a *App) requireMayLand(ctx context.Context, target *land.Target, workers []unit.Unit, c land.Candidate) error {
	if err := a.requireMayLandFor(ctx, c.Worker); err != nil {
		return err
	}
	for _, worker := range workers {
		refused := a.requireMayLandFor(ctx, worker)
		if refused == nil {
			continue
		}
		other, err := target.OfUnit(ctx, worker)
		if fault.Is(err, fault.NotFound) {
			continue
		}
		if err != nil {
			return err
		}
		isCarried, err := target.Carries(ctx, c, other)
		if err != nil {
			return err
		}
		if isCarried {
			return fault.New(fault.Refused, "%s has commits of %s, and %w", c.Branch, worker.Handle, refused).
				WithHint("%s", fault.From(refused).Hint)
		}
	}
	return nil
}

// requireMayLandFor refuses a caller that may not land a unit's work. The zero Unit stands for a bare branch.
func (a *App) requireMayLandFor(ctx context.Context, worker unit.Unit) error {
	if worker.ID == 0 {
		return a.require(landBranch)
	}
	if worker.ID == a.caller.Self.ID || worker.ID == a.caller.Outer.ID {
		return refusal(a.caller, landUnit, worker)
	}
	for u := worker; !may(a.caller, landUnit, u); {
		if !u.IsChild() {
			return refusal(a.caller, landUnit, worker)
		}
		parent, err := read(ctx, a, func(tx *hub.Tx) (unit.Unit, error) { return unit.Get(tx, u.Parent) })
		if err != nil {
			return err
		}
		u = parent
	}
	return nil
}

// approveAtTerminal takes a person's command for their approval, if they are at the keyboard. It is
// recorded as any other, and so outlasts a landing that is interrupted or blocked.
func (a *App) approveAtTerminal(
	ctx context.Context, target *land.Target, candidates []land.Candidate, confirm func(land.Approval) (bool, error),
) error {
	if !a.caller.IsPerson() || confirm == nil {
		return nil
	}
	lacking, err := target.Unapproved(ctx, candidates)
	if err != nil || len(lacking) == 0 || !a.isAtKeyboard(ctx) {
		return err
	}
	for _, approval := range lacking {
		if len(approval.Protected) > 0 || approval.WasDenied {
			isConfirmed, err := confirm(approval)
			if err != nil {
				return err
			}
			if !isConfirmed || !a.isAtKeyboard(ctx) {
				continue
			}
		}
		if err := a.hub.Write(ctx, func(tx *hub.Tx) error { return a.recordApproval(tx, target, approval) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) isAtKeyboard(ctx context.Context) bool { return a.requireKeyboard(ctx) == nil }

func (a *App) recordApproval(tx *hub.Tx, target *land.Target, approval land.Approval) error {
	request, err := target.Request(tx, approval, nil)
	if err != nil {
		return err
	}
	issuer, err := a.issuer(tx, nil)
	if err != nil {
		return err
	}
	_, err = decision.Approve(tx, issuer, request.ID, decision.Grant{TTL: decision.DefaultTTL})
	return err
}

// followLanding does what a result calls for: it tidies up, or tells the worker.
func (a *App) followLanding(ctx context.Context, tracker *conductor.Tracker, l landing, r land.Result) (LandResult, error) {
	if l.isTask() {
		return a.followTaskLanding(ctx, tracker, l, r)
	}
	target := tracker.Target
	c := l.Candidate
	result := LandResult{Result: r, Onto: target.Branch, Unit: c.Worker.Handle}
	var err error
	if r.Status == land.Landed {
		result.Notes, err = target.Tidy(ctx, c)
		return result, err
	}
	feedback := target.Feedback(r)
	isStillWorking := r.Status == land.Empty && c.Worker.OwesReport && c.Worker.State() != unit.Idle
	if feedback.IsZero() || c.Worker.Kind != unit.Session || isStillWorking {
		return result, nil
	}
	subject := "Not landed: " + string(r.Status)
	receipt, err := a.storeAndWake(ctx, sendMail, feedback.Draft(subject), func(tx *hub.Tx) (mail.Sent, error) {
		sender, err := a.ownSender(tx)
		if err != nil {
			return mail.Sent{}, err
		}
		draft := feedback.Draft(subject, mail.AskForReport(sender, c.Worker)...)
		draft.Thread = c.Worker.Thread
		return mail.Store(tx, sender, []unit.Unit{c.Worker}, draft)
	})
	result.Mail = receipt.ID
	for _, delivery := range receipt.Deliveries {
		if delivery.Warning != "" {
			result.Notes = append(result.Notes, delivery.Warning)
		}
	}
	return result, err
}
