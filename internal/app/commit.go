package app

import (
	"context"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/work/commit"
)

// CommitOptions say what to commit.
type CommitOptions struct {
	// Request is the commit. Commit fills in its Dir, Host and Settings.
	Request commit.Request
	// OnCommitted is called as soon as the commit has landed, since the hub may be slow to
	// take its events.
	OnCommitted func(commit.Result)
}

// CommitEvents says how the logging of a commit went.
type CommitEvents struct {
	// Plans are those for which artifact.ready was written.
	Plans []string
	// Err is why no event was written. The commit stands all the same.
	Err error
}

// Commit commits the named files if the conditions hold, and then writes the commit's events.
// Only the events need the hub. An error means that the commit itself failed.
//
// No permission is asked: whoever may run git may commit, and the events are parley's own
// record of what happened, not the caller's words.
func Commit(ctx context.Context, invocation Invocation, options CommitOptions) (CommitEvents, error) {
	settings, err := config.Load()
	if err != nil {
		return CommitEvents{}, err
	}
	origin := caller.Here()
	request := options.Request
	request.Settings = settings
	request.Dir = origin.Dir
	request.Host = origin.Host.Name
	result, err := commit.Run(ctx, request)
	if err != nil {
		return CommitEvents{}, err
	}
	options.OnCommitted(result)

	// The commit stands, so its events are written even after an interrupt.
	plans, logErr := logCommit(context.WithoutCancel(ctx), invocation, origin, result)
	return CommitEvents{Plans: plans, Err: logErr}, nil
}

func logCommit(ctx context.Context, invocation Invocation, origin caller.Origin, result commit.Result) (plans []string, err error) {
	a, err := invocation.Open(ctx, origin)
	if err != nil {
		return nil, err
	}
	defer a.Finish()
	return result.Log(ctx, a.hub, a.caller.Author())
}
