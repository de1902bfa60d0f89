package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// Work names a task, or else a unit's work, with its repository. A dashboard shows many
// repositories, so its own directory says nothing about which is meant.
type Work struct {
	Repository git.Identity
	Task       string
	Unit       unit.ID
}

func (w Work) name() string { return cmp.Or(w.Task, w.Unit.String()) }

// site is a checkout from which to act on some work.
type site struct {
	// app is the caller, as if it had been started there.
	app *App
	// onto is the branch that the work is meant for. It is empty for the checkout's current one.
	onto string
}

// siteOf prefers the checkout that the work's worktree was made from. For no work in particular, it
// is the dashboard's own directory.
func (d Dashboard) siteOf(ctx context.Context, w Work) (site, error) {
	if w.Repository == "" {
		return site{app: d.app.in(d.Dir)}, nil
	}
	return read(ctx, d.app, func(tx *hub.Tx) (site, error) {
		worker, err := workerOf(tx, w)
		if err != nil {
			return site{}, err
		}
		for _, dir := range []string{worker.Worktree.From, w.Repository.Path(), d.Dir} {
			if dir == "" {
				continue
			}
			found := unit.RepositoryAt(tx, dir)
			if found != "" && (found.Same(w.Repository) || found.Innermost(dir).Same(w.Repository)) {
				return site{app: d.app.in(dir), onto: worker.Worktree.Target}, nil
			}
		}
		return site{}, fault.New(fault.NotFound, "the repository %s is not at %s on this machine", w.Repository.Name(), w.Repository.Path()).
			WithHint("start parley top in a checkout of it")
	})
}

// workerOf gives the zero Unit for work that nobody has begun.
func workerOf(tx *hub.Tx, w Work) (unit.Unit, error) {
	switch {
	case w.Task != "":
		t, err := task.Find(tx, w.Repository, w.Task)
		return t.Holder, err
	case w.Unit != 0:
		return unit.Get(tx, w.Unit)
	}
	return unit.Unit{}, nil
}

// in is the same caller in another directory.
func (a *App) in(dir string) *App {
	principal := a.caller
	principal.Dir = dir
	principal.Workspace = config.Workspace(dir)
	return a.appFor(principal)
}

// Reply answers a message, and acks it unless it asks for approval: a reply decides nothing.
func (d Dashboard) Reply(ctx context.Context, to mail.ID, body string) (wake.Receipt, error) {
	current, err := d.Mail.Read(ctx, to) // It may have been acked while the reply was typed.
	if err != nil {
		return wake.Receipt{}, err
	}
	return d.Mail.Reply(ctx, to, mail.Draft{Body: body}, ReplyOptions{Ack: current.Unread && !current.AsksApproval()})
}

// Message gives the whole of a message. It need not be in the mailbox: a request that was sent to
// a session still needs the person.
func (d Dashboard) Message(ctx context.Context, id mail.ID) (mail.Message, error) {
	if !d.app.caller.IsPerson() {
		return d.Mail.Read(ctx, id)
	}
	return read(ctx, d.app, func(tx *hub.Tx) (mail.Message, error) { return mail.Get(tx, id) })
}

// Task gives a task with its history.
func (d Dashboard) Task(ctx context.Context, w Work) (task.Row, error) {
	return read(ctx, d.app, func(tx *hub.Tx) (task.Row, error) {
		t, err := task.Find(tx, w.Repository, w.Task)
		if err != nil {
			return task.Row{}, err
		}
		row := t.Row()
		row.History, err = t.History(tx)
		return row, err
	})
}

// Diff shows what landing the work would bring.
func (d Dashboard) Diff(ctx context.Context, w Work) (land.Diff, error) {
	at, err := d.siteOf(ctx, w)
	if err != nil {
		return land.Diff{}, err
	}
	return at.app.Diff(ctx, w.name(), at.onto, git.Patch)
}

// Retry makes a stuck task ready again.
func (d Dashboard) Retry(ctx context.Context, w Work) error {
	at, err := d.siteOf(ctx, w)
	if err != nil {
		return err
	}
	_, err = at.app.RetryTasks(ctx, []string{w.Task}, task.RetryOptions{})
	return err
}

// Harnesses names those that can be spawned: the user's own, and then the built-in ones.
func (d Dashboard) Harnesses() []string {
	var builtin, own []string
	for _, h := range harness.Builtin() {
		builtin = append(builtin, h.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(d.app.settings.Harness)) {
		if len(d.app.settings.Harness[name].Interactive) > 0 && !slices.Contains(builtin, name) {
			own = append(own, name)
		}
	}
	return append(own, builtin...)
}

// Spawn starts an agent in the repository of some work. It reports to the dashboard's owner.
func (d Dashboard) Spawn(ctx context.Context, beside Work, harnessName string, r spawn.Request) (spawn.Spawned, error) {
	at, err := d.siteOf(ctx, beside)
	if err != nil {
		return spawn.Spawned{}, err
	}
	r.Owner = d.Mail.owner
	r.Dir = at.app.caller.Dir
	return at.app.SpawnWorker(ctx, WorkerChoice{Harness: harnessName}, r)
}
