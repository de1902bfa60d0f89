// Package spawn starts agents in panes of their own, brings them back, and closes them
// without losing their work.
//
// Each of those takes several steps, so it first stores the operation on the unit (see
// unit.Operation). If its process is then killed, Reconcile finishes the job or undoes it.
package spawn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Request is a child to start.
type Request struct {
	Harness string
	Handle  string
	Brief   string
	// HowToFinish is parley's own lines, which follow the brief.
	HowToFinish []string
	At          mux.Place
	// Owner is the owner that a person's child is to report to, if there are several.
	Owner string
	// Parent, if set, is who the child reports to in place of the caller, and whom its brief is from.
	Parent mail.Sender
	// WithEnrolment, if set, runs in the transaction that enrols the child, before it has a worktree.
	WithEnrolment func(tx *hub.Tx, child unit.Unit) error
	// AfterSetup, if set, runs once a setup command has prepared a new worktree.
	AfterSetup func(ctx context.Context, worktree git.Worktree) error
	// WithBrief, if set, runs in the transaction that stores the brief, before the child starts.
	WithBrief func(tx *hub.Tx, child unit.Unit) error
	Site
	Settings
}

func (r Request) check() error {
	if r.Brief != "" {
		if err := CheckBrief(r.Brief); err != nil {
			return err
		}
	}
	if !slices.Contains([]mux.Place{"", mux.Tab, mux.Right, mux.Down}, r.At) {
		return fault.New(fault.Usage, "--at is tab, right or down, and not %q", r.At)
	}
	return r.Tuning.Check()
}

// CheckBrief refuses what cannot be a brief.
func CheckBrief(brief string) error {
	if strings.TrimSpace(brief) == "" {
		return fault.New(fault.Usage, "the brief is empty").WithHint("give --brief 'TEXT' or --brief-file PATH")
	}
	return mail.Draft{Body: brief}.Check()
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
	// Attach is the command that shows a pane which was opened from outside a multiplexer.
	Attach string   `json:"attach,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// IsRunning reports whether anything was started. An error may come with a running child.
func (s Spawned) IsRunning() bool { return s.ID != 0 }

// Spawn starts a child of the caller, and returns once it has taken its first turn. A child
// that is running but has not done so is returned along with the error.
func (s *Service) Spawn(ctx context.Context, by caller.Principal, r Request) (Spawned, error) {
	h, err := s.InteractiveHarness(r.Harness)
	if err != nil {
		return Spawned{}, err
	}
	if err := r.check(); err != nil {
		return Spawned{}, err
	}
	prepared, err := s.Prepare(ctx, by, Child{Kind: unit.Session, Harness: h, Request: r})
	if err != nil {
		return Spawned{}, err
	}
	r.Account = h.CurrentAccount()
	if err := s.saveSettings(prepared.Child.ID, r.Settings); err != nil {
		return Spawned{}, s.Abandon(ctx, prepared.Child, err)
	}
	prompt, err := s.storeBrief(ctx, &prepared, r)
	if err != nil {
		return Spawned{}, s.Abandon(ctx, prepared.Child, err)
	}

	child := prepared.Child
	untouched, err := child.Worktree.Fingerprint(ctx)
	if err != nil {
		return Spawned{}, s.Abandon(ctx, child, err)
	}
	spawned, err := s.launch(ctx, by, start{unit: child, harness: h, settings: r.Settings, at: r.At, prompt: prompt + prepared.Directions})
	if !spawned.IsRunning() {
		return Spawned{}, s.undoSpawn(context.WithoutCancel(ctx), child, untouched, err)
	}
	spawned.Notes = append(spawned.Notes, prepared.Notes...)
	return spawned, err
}

// storeBrief mails the child its brief, if it has one, and gives its first prompt.
func (s *Service) storeBrief(ctx context.Context, p *Prepared, r Request) (prompt string, err error) {
	if r.Brief == "" {
		return fmt.Sprintf("You are %s, started by %s. Wait for mail or orders.", p.Child.Handle, p.Parent.Handle), nil
	}
	var sent mail.Sent
	var briefed unit.Unit
	err = s.Hub.Write(ctx, func(tx *hub.Tx) (err error) {
		draft := mail.Draft{Subject: "Your brief", Body: r.Brief, Quiet: true}.WithNext(r.HowToFinish...)
		sent, err = mail.Store(tx, mail.Sender{From: p.Parent, Via: r.Parent.Via}, []unit.Unit{p.Child}, draft)
		if err != nil {
			return err
		}
		briefed, err = unit.UpdateInOperation(tx, p.Child.ID, func(u *unit.Unit) { u.Thread = sent.Thread })
		if err != nil || r.WithBrief == nil {
			return err
		}
		return r.WithBrief(tx, briefed)
	})
	if err != nil {
		return "", err
	}
	p.Child = briefed
	const briefPrompt = "Carry out your brief, which is mail %s. Only if it is not shown with this, run: parley mail read %[1]s"
	return fmt.Sprintf(briefPrompt, sent.ID), nil
}
