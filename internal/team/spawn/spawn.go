// Package spawn starts agents in panes of their own, brings them back, and closes
// them without losing their work.
package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// Spawner starts and ends a caller's children.
type Spawner struct{ wake.Waker }

// Request is a child to start.
type Request struct {
	Harness string
	Handle  string
	Brief   string
	At      mux.Place
	Site
	Settings
}

// Spawned is a child that has been started.
type Spawned struct {
	ID       unit.ID      `json:"id"`
	Handle   string       `json:"handle"`
	Harness  string       `json:"harness"`
	State    unit.State   `json:"state"`
	Pane     string       `json:"pane"`
	Thread   string       `json:"thread"`
	Dir      string       `json:"dir"` // where it works
	Worktree git.Worktree `json:"worktree,omitzero"`
	// Attach shows a pane that was opened from outside a multiplexer.
	Attach string   `json:"attach,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// Spawn starts a child, and returns once it has taken its first turn. One that is
// running but has not is returned with the error.
func (s Spawner) Spawn(ctx context.Context, r Request) (Spawned, error) {
	h, err := s.harness(r.Harness)
	if r.Brief != "" {
		err = cmp.Or(err, CheckBrief(r.Brief))
	}
	if err := cmp.Or(err, r.Tuning.Check()); err != nil {
		return Spawned{}, err
	}
	if !slices.Contains([]mux.Place{"", mux.Tab, mux.Right, mux.Down}, r.At) {
		return Spawned{}, fault.New(fault.Usage, "--at is tab, right or down, and not %q", r.At)
	}
	prepared, err := s.Prepare(ctx, h, unit.Unit{Kind: unit.Session, Attended: true}, r.Handle, r.Site)
	if err != nil {
		return Spawned{}, err
	}
	u := prepared.Child
	parent := prepared.Parent
	r.Account = h.CurrentAccount()
	words := fmt.Sprintf("You are %s, started by %s. Wait for mail or orders.", u.Handle, parent.Handle)
	err = cmp.Or(s.remember(u, r.Settings), s.Hub.Write(ctx, func(tx *hub.Tx) error {
		if r.Brief == "" {
			return nil
		}
		sent, err := mail.Store(tx, mail.Sender{From: parent}, []unit.Unit{u}, mail.Draft{Subject: "Your brief", Body: r.Brief, Quiet: true})
		if err != nil {
			return err
		}
		words = fmt.Sprintf("Carry out your brief, which is mail %s (parley mail read %[1]s). Then ack it, and answer with parley report.", sent.ID)
		u, err = unit.Update(tx, u.ID, func(u *unit.Unit) { u.Thread, u.Unreported = sent.Thread, true })
		return err
	}))
	if err != nil {
		return Spawned{}, errors.Join(err, s.Abandon(ctx, u))
	}
	before := u.Worktree.Fingerprint(ctx)
	spawned, err := s.launch(ctx, u, h, r.Settings, r.At, words+prepared.Directions)
	if spawned.ID != 0 {
		spawned.Notes = append(spawned.Notes, prepared.Notes...)
	}
	if ctx = context.WithoutCancel(ctx); err == nil || spawned.ID != 0 {
		return spawned, err
	} else if u.Worktree.Fingerprint(ctx) == before {
		return spawned, errors.Join(err, s.Abandon(ctx, u))
	}
	err = fault.New(fault.Unconfirmed, "%w; it left work in %s, which is kept", err, u.Worktree.Path).WithHint("remove that with: parley unit close %s", u.Handle)
	return spawned, errors.Join(err, s.release(ctx, u.ID, func(u *unit.Unit) { u.Pane = mux.Pane{} }))
}

// CheckBrief refuses what cannot be one.
func CheckBrief(brief string) error {
	if strings.TrimSpace(brief) == "" {
		return fault.New(fault.Usage, "the brief is empty").WithHint("give --brief 'TEXT' or --brief-file PATH")
	}
	return mail.Draft{Body: brief}.Check()
}

// harness finds one that can be started here.
func (s Spawner) harness(name string) (harness.Harness, error) {
	if name == "" {
		return harness.Harness{}, fault.New(fault.Usage, "no harness is named").WithHint("give --harness NAME or --agent ROLE")
	}
	h, err := harness.Find(s.Config, name)
	if err != nil {
		return h, err
	}
	if h.TUI.Start == nil {
		return h, fault.New(fault.Usage, "%s has no interactive command", h.Name).WithHint("%s", h.Install)
	}
	_, err = h.Locate(h.TUI.Start(harness.Launch{})[0])
	return h, err
}

// Prepare enrols a child and makes its site. Until it is given a process of its
// own, it lives only as long as this one.
func (s Spawner) Prepare(ctx context.Context, h harness.Harness, u unit.Unit, handle string, site Site) (Prepared, error) {
	if err := site.Check(); err != nil {
		return Prepared{}, err
	}
	dir, err := filepath.Abs(site.Dir)
	if err != nil {
		return Prepared{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Prepared{}, fault.New(fault.NotFound, "%s is not a directory", dir)
	}
	if err := git.CheckChildDir(ctx, dir); err != nil {
		return Prepared{}, err
	}
	u.Harness = h.Name
	u.Dir = dir
	u.Reported = unit.Starting
	u.Process = proc.Of(os.Getpid())
	p := Prepared{Child: u}
	err = s.Hub.Write(ctx, func(tx *hub.Tx) error {
		p.Parent, err = s.Caller.Adopt(tx, &p.Child, handle)
		return err
	})
	if err != nil {
		return Prepared{}, err
	}
	if site.Worktree {
		if err := s.addWorktree(ctx, &p, h, site); err != nil {
			return Prepared{}, errors.Join(err, s.Abandon(ctx, p.Child))
		}
	} else if site.Dir != "" {
		p.Notes = missedSettings(ctx, h, dir)
	}
	return p, nil
}

// Abandon removes all trace of a child that has done no work.
func (s Spawner) Abandon(ctx context.Context, u unit.Unit) (err error) {
	ctx = context.WithoutCancel(ctx)
	if !u.Worktree.IsZero() {
		_, err = u.Worktree.Remove(ctx)
	}
	return errors.Join(err, s.Hub.Write(ctx, func(tx *hub.Tx) error {
		_, err := unit.Update(tx, u.ID, func(u *unit.Unit) {
			u.Discard(tx.Now)
			u.Worktree, u.Pane = git.Worktree{}, mux.Pane{}
		})
		return err
	}))
}

// launch opens the unit's pane. It returns the zero Spawned if nothing runs there.
func (s Spawner) launch(ctx context.Context, u unit.Unit, h harness.Harness, settings Settings, at mux.Place, words string) (_ Spawned, err error) {
	var notes []string
	env := settings.withoutAccount(h, unit.Anonymous())
	l := harness.Launch{
		Tuning: settings.Tuning, Resume: u.Session, Prompt: words, ReadOnly: settings.ReadOnly,
		Session: harness.Session{Dir: u.Dir, Env: slices.Concat(env, settings.Account.Variables()), Args: slices.Concat(h.TUI.Extra, settings.Args)},
	}
	if location := s.Hub.String(); !hub.IsURL(location) {
		l.HubDir = location
	}
	if h.TUI.Sandboxed && !u.Worktree.IsZero() && !settings.ReadOnly {
		if l.Writable, err = u.Worktree.Writable(ctx); err != nil {
			return Spawned{}, err
		}
		if u.Worktree.SandboxCanCommit() {
			notes = append(notes, "so that it can commit, its sandbox is asked to allow writes to: "+strings.Join(l.Writable, ", "))
		} else {
			notes = append(notes, NoCommitNote, "its sandbox is asked to allow writes to: "+strings.Join(l.Writable, ", "))
		}
	}
	beside := s.Caller.Pane
	if s.Caller.Self.Hooked { // Its variables may be those of a daemon's first pane.
		beside = s.Caller.Self.Pane
	}
	u, err = s.Launch(ctx, u, l, func(argv []string) (mux.Pane, error) {
		return mux.Open(ctx, beside, mux.Launch{
			Argv: argv, Dir: u.Dir, Title: u.Handle, At: at,
			Env: env,
			Own: slices.Concat(u.Identity(), settings.Account.Variables(), []string{s.Hub.Variable()}),
		})
	})
	if err != nil && !errors.Is(err, wake.ErrBlocked) && !errors.Is(err, wake.ErrSilent) {
		failure := fault.New(fault.Unconfirmed, "%s could not be started: %w", h.Title, err).WithHint("%s", fault.From(err).Hint)
		closeErr := u.Pane.Close(context.WithoutCancel(ctx))
		return Spawned{}, errors.Join(failure, closeErr)
	}
	if err == nil && !u.Hooked && h.Hooks.Events != nil {
		notes = append(notes, "its hooks have not fired, so only its screen shows that it began; to see why, run: parley doctor")
	}
	if refusal := s.Refusal(u); refusal != "" {
		notes = append(notes, "it cannot be woken: "+refusal)
	}
	if failure := s.Background("--for", u.ID.String()); failure != nil {
		notes = append(notes, "if it crashes, that is noticed only by parley watch: "+failure.Error())
	}
	spawned := Spawned{
		ID: u.ID, Handle: u.Handle, Harness: u.Harness, State: u.State(), Pane: u.Pane.ID,
		Thread: u.Thread, Dir: u.Dir, Worktree: u.Worktree, Notes: notes,
	}
	if errors.Is(err, wake.ErrBlocked) {
		spawned.State = unit.Blocked
	}
	if beside.IsZero() {
		spawned.Attach = u.Pane.Attach()
	}
	if err != nil {
		err = fault.New(fault.Unconfirmed, "%s is running, but %w", u.Handle, err).
			WithHint("do not spawn it again; a person can see it with: %s", cmp.Or(spawned.Attach, "parley unit focus "+u.Handle))
	}
	return spawned, err
}
