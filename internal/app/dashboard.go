package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

const (
	// dashboardPage is the most that is loaded of each kind of message, and of events.
	dashboardPage = 100
	// dashboardPoll is the longest that a dashboard goes without a load. A signal of a change
	// can be lost, and none comes when the hub goes out of reach.
	dashboardPoll = 3 * time.Second
	// dashboardTimeout is how long the hub may take to answer before it counts as out of reach.
	dashboardTimeout = 5 * time.Second
	// dashboardUnitsTimeout is longer, because listing the units also reads their panes.
	dashboardUnitsTimeout = 20 * time.Second
)

// Dashboard is a person's live view of the hub.
type Dashboard struct {
	app *App
	// Mail is the mailbox that the dashboard shows.
	Mail Mail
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
	if options.RepoDir != "" {
		if _, err := read(ctx, a, func(tx *hub.Tx) (git.Scope, error) { return a.scope(tx, options.RepoDir) }); err != nil {
			return Dashboard{}, err
		}
	}
	return Dashboard{app: a, Mail: a.Mail(options.Owner).In(options.RepoDir)}, nil
}

// Snapshot is all that a dashboard shows of the hub.
type Snapshot struct {
	// Owner is the handle of the mailbox, and Unread its count.
	Owner  string
	Unread int64
	// Search is the text that Inbox was searched for, if any.
	Search string
	// Inbox has what waits for approval, then what is unread, then the rest, each newest first.
	Inbox []mail.Message
	// InboxProblem says why no owner could be chosen, or why the search could not be made.
	InboxProblem string
	// Pending holds the requests in the mailbox that wait for approval.
	Pending map[mail.ID]bool
	// Units has the blocked first, and no owners.
	Units []status.Row
	// Events has the newest first.
	Events []event.Event
}

// Follow calls changed at once, and then whenever the dashboard should be loaded again, until
// ctx ends. Meanwhile it does the supervisor's work.
func (d Dashboard) Follow(ctx context.Context, changed func()) {
	go func() { _ = d.app.WatchBeside(ctx) }() // It logs and retries its own failures.
	changes := d.app.hub.Subscribe(ctx)
	for ctx.Err() == nil {
		changed()
		select {
		case <-changes:
		case <-time.After(dashboardPoll):
		case <-ctx.Done():
		}
	}
}

// Load reads the hub. If search is not empty, the inbox is the messages that hold its words.
func (d Dashboard) Load(ctx context.Context, search string) (Snapshot, error) {
	var snapshot Snapshot
	err := d.within(ctx, dashboardTimeout, func(ctx context.Context) (err error) {
		snapshot, err = d.loadMailAndEvents(ctx, search)
		return err
	})
	if err != nil {
		return Snapshot{}, err
	}
	err = d.within(ctx, dashboardUnitsTimeout, func(ctx context.Context) (err error) {
		snapshot.Units, err = d.loadUnits(ctx)
		return err
	})
	return snapshot, err
}

func (d Dashboard) within(ctx context.Context, limit time.Duration, load func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := load(ctx)
	if err != nil && ctx.Err() != nil {
		return fault.New(fault.Unconfirmed, "the hub at %s did not answer in %s", d.app.hub, limit)
	}
	return err
}

func (d Dashboard) loadMailAndEvents(ctx context.Context, search string) (Snapshot, error) {
	snapshot := Snapshot{Search: search, Pending: map[mail.ID]bool{}}
	err := d.loadInbox(ctx, &snapshot)
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Usage) {
		snapshot.InboxProblem = strings.TrimSuffix(err.Error()+"; "+fault.From(err).Hint, "; ")
	} else if err != nil {
		return Snapshot{}, err
	}
	snapshot.Events, err = read(ctx, d.app, func(tx *hub.Tx) ([]event.Event, error) {
		scope, err := d.app.scope(tx, d.Mail.repoDir)
		if err != nil {
			return nil, err
		}
		return event.Filter{Limit: dashboardPage, Scope: scope}.Page(tx)
	})
	if err != nil {
		return Snapshot{}, err
	}
	slices.Reverse(snapshot.Events)
	return snapshot, nil
}

func (d Dashboard) loadUnits(ctx context.Context) ([]status.Row, error) {
	rows, err := d.app.Status(ctx, status.Options{Scope: unit.Recent, RepoDir: d.Mail.repoDir})
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(r status.Row) bool { return r.Kind == unit.Owner })
	order := []unit.State{unit.Blocked, unit.Limited, unit.Busy, unit.Starting, unit.Idle, unit.Unknown, unit.Exited}
	slices.SortStableFunc(rows, func(a, b status.Row) int {
		return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State))
	})
	return rows, nil
}

func (d Dashboard) loadInbox(ctx context.Context, s *Snapshot) error {
	var messages mail.List
	page := mail.Page{Limit: dashboardPage, Excerpts: true}
	err := d.Mail.view(ctx, func(tx *hub.Tx, box unit.Unit, scope git.Scope) error {
		if _, err := mail.Inbox(tx, box.ID, mail.Filter{Unread: true}, page.In(scope), messages.Add); err != nil {
			return err
		}
		counts, err := mail.Inbox(tx, box.ID, mail.Filter{}, page.In(scope), messages.Add)
		if err != nil {
			return err
		}
		s.Owner = box.Handle
		s.Unread = counts.Unread
		requests, err := decision.Unanswered(tx, 0, dashboardPage)
		for _, request := range requests {
			if request.WasSentTo(box.ID) && scope.Includes(request.Repository) {
				s.Pending[request.ID] = true
				messages = append(messages, request)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if s.Search != "" {
		messages = nil
		if err := d.Mail.Search(ctx, s.Search, page, messages.Add); err != nil {
			return err
		}
	}
	s.Inbox = distinctBy(messages, func(m mail.Message) mail.ID { return m.ID })
	slices.SortFunc(s.Inbox, func(a, b mail.Message) int {
		return cmp.Or(cmp.Compare(s.urgency(b), s.urgency(a)), cmp.Compare(b.ID, a.ID))
	})
	return nil
}

// SpansRepositories reports whether the snapshot's mail and units are from more than one repository.
func (s Snapshot) SpansRepositories() bool {
	var repositories []git.Identity
	for _, m := range s.Inbox {
		repositories = append(repositories, m.Repository)
	}
	for _, r := range s.Units {
		repositories = append(repositories, r.Repository)
	}
	return git.AreSeveral(repositories)
}

func (s Snapshot) urgency(m mail.Message) int {
	switch {
	case s.Pending[m.ID]:
		return 2
	case m.Unread:
		return 1
	}
	return 0
}

// Reply answers a message, and acks it unless it asks for approval: a reply decides nothing.
func (d Dashboard) Reply(ctx context.Context, to mail.Message, body string) (wake.Receipt, error) {
	return d.Mail.Reply(ctx, to.ID, mail.Draft{Body: body}, ReplyOptions{Ack: to.Unread && !to.AsksApproval()})
}
