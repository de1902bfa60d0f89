package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/task"
)

// Listing is a part of a Snapshot that is loaded only while it is shown.
type Listing int

// The listings.
const (
	NoListing Listing = iota
	TaskListing
	MailListing
	EventListing
)

// Query says what to load besides that which every Snapshot has.
type Query struct {
	Listing Listing
	// Search, with MailListing, makes the inbox the messages that hold its words.
	Search string
}

// Snapshot is what a dashboard shows of the hub.
type Snapshot struct {
	Query Query
	// Owner is the handle of the mailbox, and Unread its count.
	Owner  string
	Unread int64
	// InboxProblem says why no owner could be chosen, or why the search could not be made.
	InboxProblem *fault.Error
	Needs        []attention.Item
	// Agents has the blocked first and the exited last, and no owners.
	Agents []Agent

	// Tasks has the stuck first and the landed last.
	Tasks []TaskSummary
	// Inbox has what waits for approval, then what is unread, then the rest, each newest first.
	Inbox []mail.Message
	// Pending holds the requests in the mailbox that wait for approval.
	Pending map[mail.ID]bool
	// Events has the newest first.
	Events []event.Event
}

// Agent is a unit's row, with what the hub alone can say of its worktree.
type Agent struct {
	status.Row
	// Branch is empty for a unit with no worktree of its own.
	Branch string
	// IsOpen is set while there is something left to close.
	IsOpen bool
}

// TaskSummary is a task of any repository, without its history.
type TaskSummary struct {
	task.Row
	Key        task.Key
	Repository git.Identity
	Holder     unit.ID
	Since      time.Time
}

// Load reads the hub, and starts no program.
func (d Dashboard) Load(ctx context.Context, query Query) (Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, dashboardTimeout)
	defer cancel()
	s := Snapshot{Query: query}
	err := d.app.hub.Read(ctx, func(tx *hub.Tx) error { return d.load(tx, &s) })
	if err == nil && query.Search != "" {
		err = d.search(ctx, &s)
	}
	if err != nil && ctx.Err() != nil {
		return Snapshot{}, fault.New(fault.Unconfirmed, "the hub at %s did not answer in %s", d.app.hub, dashboardTimeout)
	}
	return s, err
}

func (d Dashboard) load(tx *hub.Tx, s *Snapshot) error {
	scope, err := d.app.scope(tx, d.Mail.repoDir)
	if err != nil {
		return err
	}
	box, err := d.Mail.mailbox(tx)
	if isBadChoice(err) {
		s.InboxProblem = fault.From(err)
	} else if err != nil {
		return err
	}
	if box.ID != 0 {
		if err := loadMailbox(tx, box, scope, s); err != nil {
			return err
		}
	}
	s.Needs, err = attention.List(tx, attention.Filter{Owner: box.ID, Scope: scope})
	if err != nil {
		return err
	}
	s.Agents, err = d.loadAgents(tx, scope)
	if err != nil {
		return err
	}
	switch s.Query.Listing {
	case TaskListing:
		s.Tasks, err = loadTasks(tx, scope)
	case EventListing:
		s.Events, err = event.Filter{Limit: dashboardPage, Scope: scope}.Page(tx)
		slices.Reverse(s.Events)
	}
	return err
}

func (d Dashboard) loadAgents(tx *hub.Tx, scope git.Scope) ([]Agent, error) {
	units, err := unit.List(tx, unit.Recent)
	if err != nil {
		return nil, err
	}
	if scope.IsLimited() {
		unit.FindRepositories(tx, units)
	}
	units = slices.DeleteFunc(units, func(u unit.Unit) bool { return u.Kind == unit.Owner || !scope.Includes(u.Repository) })
	rows, err := d.app.statusRows(tx, d.Mail.repoDir, units)
	if err != nil {
		return nil, err
	}
	agents := make([]Agent, len(units))
	for i, u := range units {
		agents[i] = Agent{Row: rows[i], Branch: u.Worktree.Branch, IsOpen: rows[i].State != unit.Exited || u.NeedsClosing()}
	}
	slices.SortStableFunc(agents, compareAgents)
	return agents, nil
}

func compareAgents(a, b Agent) int {
	if a.State == unit.Exited && b.State == unit.Exited {
		return cmp.Or(trueFirst(a.IsOpen, b.IsOpen), cmp.Compare(b.Seen, a.Seen))
	}
	order := []unit.State{unit.Blocked, unit.Limited, unit.Busy, unit.Starting, unit.Idle, unit.Unknown, unit.Exited}
	return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func loadTasks(tx *hub.Tx, scope git.Scope) ([]TaskSummary, error) {
	tasks, err := task.Current(tx, scope, tx.Now.Add(-dashboardLandedAge))
	if err != nil {
		return nil, err
	}
	summaries := make([]TaskSummary, len(tasks))
	for i, t := range tasks {
		summaries[i] = TaskSummary{Row: t.Row(), Key: t.Key, Repository: t.Repository, Holder: t.Holder.ID, Since: t.Since.UTC()}
	}
	order := []task.State{task.Stuck, task.Submitted, task.Working, task.Ready, task.Waiting, task.Landed}
	slices.SortStableFunc(summaries, func(a, b TaskSummary) int {
		return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State))
	})
	return summaries, nil
}

// loadMailbox counts the unread mail, and lists the mail if the query asks for it.
func loadMailbox(tx *hub.Tx, box unit.Unit, scope git.Scope, s *Snapshot) error {
	var messages mail.List
	page := mail.Page{Limit: 1, Excerpts: true}
	if s.Query.Listing == MailListing {
		page.Limit = dashboardPage
	}
	counts, err := mail.Inbox(tx, box.ID, mail.Filter{}, page.In(scope), messages.Add)
	s.Owner = box.Handle
	s.Unread = counts.Unread
	if err != nil || s.Query.Listing != MailListing {
		return err
	}
	if _, err := mail.Inbox(tx, box.ID, mail.Filter{Unread: true}, page.In(scope), messages.Add); err != nil {
		return err
	}
	requests, err := decision.Unanswered(tx, 0, dashboardPage)
	if err != nil {
		return err
	}
	s.Pending = map[mail.ID]bool{}
	for _, request := range requests {
		if request.WasSentTo(box.ID) && scope.Includes(request.Repository) {
			s.Pending[request.ID] = true
			messages = append(messages, request)
		}
	}
	s.setInbox(messages)
	return nil
}

func (d Dashboard) search(ctx context.Context, s *Snapshot) error {
	var found mail.List
	err := d.Mail.Search(ctx, s.Query.Search, mail.Page{Limit: dashboardPage, Excerpts: true}, found.Add)
	s.setInbox(found)
	if isBadChoice(err) {
		s.InboxProblem = fault.From(err)
		return nil
	}
	return err
}

// isBadChoice is true of an owner or a search that is at fault, where the hub is not.
func isBadChoice(err error) bool {
	return fault.Is(err, fault.NotFound) || fault.Is(err, fault.Usage)
}

func (s *Snapshot) setInbox(messages []mail.Message) {
	s.Inbox = distinctBy(messages, func(m mail.Message) mail.ID { return m.ID })
	slices.SortFunc(s.Inbox, func(a, b mail.Message) int {
		return cmp.Or(trueFirst(s.Pending[a.ID], s.Pending[b.ID]), trueFirst(a.Unread, b.Unread), cmp.Compare(b.ID, a.ID))
	})
}

// SpansRepositories reports whether the snapshot is of more than one repository.
func (s Snapshot) SpansRepositories() bool {
	var repositories []git.Identity
	for _, item := range s.Needs {
		repositories = append(repositories, item.Repository)
	}
	for _, agent := range s.Agents {
		repositories = append(repositories, agent.Repository)
	}
	for _, t := range s.Tasks {
		repositories = append(repositories, t.Repository)
	}
	for _, m := range s.Inbox {
		repositories = append(repositories, m.Repository)
	}
	return git.AreSeveral(repositories)
}
