package app

import (
	"context"
	"path/filepath"
	"time"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
)

const (
	// dashboardPage is the most that is loaded of each kind of message, and of events.
	dashboardPage = 100
	// dashboardTimeout is how long the hub may take to answer before it counts as out of reach.
	dashboardTimeout = 5 * time.Second
	// dashboardObserveTimeout is longer, because observing the units reads their panes.
	dashboardObserveTimeout = 20 * time.Second
	// dashboardLandedAge is how long a task stays listed after it has landed.
	dashboardLandedAge = 24 * time.Hour
)

// Dashboard is a person's live view of the hub.
type Dashboard struct {
	app *App
	// Mail is the mailbox that the dashboard shows.
	Mail Mail
	// Dir is that of --repo, or else the caller's.
	Dir string
}

// DashboardOptions are the values of --owner and --repo.
type DashboardOptions struct {
	Owner   string
	RepoDir string
}

// OpenDashboard refuses any caller that is not at a terminal.
func (a *App) OpenDashboard(ctx context.Context, options DashboardOptions) (Dashboard, error) {
	if err := a.require(openDashboard); err != nil {
		return Dashboard{}, err
	}
	if !a.caller.HasTerminal || a.caller.InAgent() {
		return Dashboard{}, refusal(a.caller, openDashboard, unit.Unit{})
	}
	dashboard := Dashboard{app: a, Mail: a.Mail(options.Owner).In(options.RepoDir), Dir: a.caller.Dir}
	if options.RepoDir == "" {
		return dashboard, nil
	}
	if _, err := read(ctx, a, func(tx *hub.Tx) (git.Scope, error) { return a.scope(tx, options.RepoDir) }); err != nil {
		return Dashboard{}, err
	}
	var err error
	dashboard.Dir, err = filepath.Abs(options.RepoDir)
	return dashboard, err
}

// Follow calls changed once it is listening, and then after each change to the hub, until ctx ends.
// Meanwhile it does the supervisor's work. A signal can be lost, and none comes when the hub goes
// out of reach, so the caller also loads on a timer.
func (d Dashboard) Follow(ctx context.Context, changed func()) {
	go func() { _ = d.app.WatchBeside(ctx) }() // It logs and retries its own failures.
	changes := d.app.hub.Subscribe(ctx)
	for ctx.Err() == nil {
		changed()
		select {
		case <-changes:
		case <-ctx.Done():
		}
	}
}

// Observe records in the hub what only the units' processes, screens and transcripts show.
func (d Dashboard) Observe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, dashboardObserveTimeout)
	defer cancel()
	_, _ = d.app.Status(ctx, status.Options{Scope: unit.OnlyLive}) // If the hub is at fault, Load says so.
}
