package land

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/gate"
)

// purpose is what a run of the checks is for. Items are batched only with others of one purpose.
type purpose int

const (
	// toConfirm is for work that is already on the target.
	toConfirm purpose = iota
	toLand
	// toAsk is for work that a person has yet to be asked about. It does not land.
	toAsk
)

// examine decides an item, if that can be done without its checks. Otherwise it sets their purpose.
func (l *landing) examine(ctx context.Context, it *item, checkout targetCheckout) error {
	if it.examinedAt != l.settings.Tip {
		var err error
		it.work, err = l.findWork(ctx, l.settings.Tip, it.Candidate)
		if err != nil {
			return err
		}
		refusal, err := l.findFault(ctx, it)
		if err != nil {
			return err
		}
		if refusal.Status != "" {
			return l.decide(it, refusal)
		}
		it.examinedAt = l.settings.Tip
	}
	if it.work.standing == isMerged {
		it.purpose = toConfirm
		return nil
	}
	it.purpose = toLand
	it.protected = protectedAmong(it.work.files, l.settings.Protect)
	hurdles := []func() (Result, error){
		func() (Result, error) { return l.findAnswer(ctx, it) },
		func() (Result, error) { return checkout.findObstacle(it.work.changes) },
		func() (Result, error) { return l.review(ctx, it) },
	}
	for _, hurdle := range hurdles {
		refusal, err := hurdle()
		if err != nil {
			return err
		}
		if refusal.Status != "" {
			return l.decide(it, refusal)
		}
	}
	return nil
}

// findFault gives a result for work that cannot land as it is, and otherwise the zero Result.
func (l *landing) findFault(ctx context.Context, it *item) (Result, error) {
	switch it.work.standing {
	case isMerged:
		return Result{}, nil
	case isEmpty:
		return Result{Status: Empty, Reason: l.describeEmpty(ctx, it.Worker)}, nil
	case isUnrelated:
		return Result{Status: Failed, Reason: "it shares no history with " + l.Branch}, nil
	case isReverted:
		reason := "its work has been on " + l.Branch + ", and was reverted there in " + gate.Names(it.work.files)
		return Result{Status: Failed, Reverted: true, Reason: reason}, nil
	}
	refusal, err := l.refuseRemovedCommits(ctx, it)
	if err != nil || refusal.Status != "" {
		return refusal, err
	}
	switch it.work.standing {
	case conflicts:
		reason := "it conflicts with " + l.Branch
		if len(it.work.files) > 0 {
			reason += " in " + gate.Names(it.work.files)
		}
		return Result{Status: Conflict, Reason: reason}, nil
	case losesRemovals:
		reason := fmt.Sprintf("%s has an earlier state of this branch, and a merge would keep what the branch has since removed from %s; "+
			"merge %[1]s into the branch, and remove that again", l.Branch, gate.Names(it.work.files))
		return Result{Status: Conflict, Reason: reason}, nil
	}
	return l.findFaultInTree(ctx, it)
}

// findFaultInTree is findFault for work that merges cleanly.
func (l *landing) findFaultInTree(ctx context.Context, it *item) (Result, error) {
	marked, err := l.filesWithMarkers(ctx, it.work.tree)
	if err != nil {
		return Result{}, err
	}
	if len(marked) > 0 {
		return Result{Status: Conflict, Files: marked, Reason: "it has conflict markers in " + gate.Names(marked)}, nil
	}
	err = l.Repo.CheckEncrypted(ctx, l.settings.Tip, it.work.tree)
	if fault.Is(err, fault.Refused) {
		return Result{Status: Failed, Reason: err.Error()}, nil
	}
	if err != nil || len(protectedAmong(it.work.files, nil)) == 0 {
		return Result{}, err
	}
	// Settings that cannot be read would stop every later landing.
	_, err = l.configIn(ctx, it.work.tree, it.Branch)
	if fault.Is(err, fault.Usage) {
		return Result{Status: Failed, Files: []string{config.RepositoryFile}, Reason: err.Error()}, nil
	}
	return Result{}, err
}

func (l *landing) describeEmpty(ctx context.Context, worker unit.Unit) string {
	const reason = "it has no committed changes"
	if !l.Covers(worker) {
		return reason
	}
	summary, err := worker.Worktree.Summary(ctx)
	if err != nil {
		return reason
	}
	if summary.Branch == detached {
		isOnTarget, err := l.Repo.Contains(ctx, l.settings.Tip, summary.Head)
		if err == nil && !isOnTarget {
			return reason + "; " + summary.Path + " is on a detached HEAD, and its commits there count only after: " +
				text.Command([]string{"git", "switch", "-C", worker.Worktree.Branch})
		}
	}
	if summary.Dirty {
		return reason + "; those in " + summary.Path + " have not been committed"
	}
	return reason
}

// filesWithMarkers lists the files to which a tree adds both ends of a conflict. As in git, a file
// that is meant to hold such lines says so with the attribute conflict-marker-size.
func (l *landing) filesWithMarkers(ctx context.Context, tree string) ([]string, error) {
	suspects, err := l.Repo.List(ctx, "diff-tree", "-r", "-z", "--name-only", "-M", "-G^<<<<<<< ", l.settings.Tip, tree)
	if err != nil {
		return nil, err
	}
	var marked []string
	for _, path := range suspects {
		patch, err := l.Repo.Run(ctx, "--literal-pathspecs", "diff-tree", "-r", "-U0", l.settings.Tip, tree, "--", path)
		if err != nil {
			return nil, err
		}
		size, err := l.Repo.Run(ctx, "check-attr", "conflict-marker-size", "--", path)
		if err != nil {
			return nil, err
		}
		hasBothEnds := strings.Contains(patch, "\n+<<<<<<< ") && strings.Contains(patch, "\n+>>>>>>> ")
		if hasBothEnds && strings.HasSuffix(size, ": unspecified") {
			marked = append(marked, path)
		}
	}
	return marked, nil
}

// findAnswer gives a result for work that waits for a person, or that one has refused.
func (l *landing) findAnswer(ctx context.Context, it *item) (Result, error) {
	if !l.settings.NeedsApproval && len(it.protected) == 0 {
		return Result{}, nil
	}
	standing, err := l.standingOf(ctx, it.Candidate)
	switch {
	case err != nil:
		return Result{}, err
	case standing.Waiting != 0:
		return waitingResult(it, standing.Waiting), nil
	case standing.Answer.State == decision.Denied:
		reason := "a person denied it (" + standing.Answer.ID.String() + ")"
		if standing.Answer.Words != "" {
			reason += ": " + standing.Answer.Words
		}
		return Result{Status: Failed, Denied: true, Reason: reason, Files: it.protected}, nil
	case standing.Answer.State != decision.Live:
		it.purpose = toAsk
	}
	return Result{}, nil
}
