package decision

import (
	"cmp"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Actor is whoever changes a decision.
type Actor struct {
	// Unit is zero for a shell.
	Unit   unit.Unit
	Author event.Author
	// Dir is where it acts, and Repository is the one that holds Dir.
	Dir        string
	Repository git.Identity
	// Worktree is where its work stands. Use needs it for a decision that has a Commit.
	Worktree git.Summary
}

func refused(format string, args ...any) error {
	return fault.New(fault.Refused, format, args...).
		WithHint("do not go ahead; ask: parley report --action ACTION --target TARGET --body 'WHY'")
}

// getHeld loads a live decision that the actor holds.
func getHeld(tx *hub.Tx, by Actor, id ID) (Decision, error) {
	d, err := Get(tx, id)
	switch {
	case err != nil:
		return Decision{}, err
	case d.State == Spent:
		return Decision{}, fault.New(fault.Conflict, "%s is already spent", d.ID).
			WithHint("a decision allows its action once; ask again for another")
	case d.State != Live:
		return Decision{}, refused("%s is %s", d.ID, d.State)
	case d.holder != by.Unit.ID:
		return Decision{}, refused("%s is held by %s, not by %s", d.ID, d.Holder, by.Author.Agent)
	}
	return d, nil
}

// Use spends a decision. It succeeds once, for the holder, in scope and in time, in its
// repository and at its commit.
func Use(tx *hub.Tx, by Actor, id ID, s Scope) (Decision, error) {
	if err := s.Check(); err != nil {
		return Decision{}, err
	}
	d, err := getHeld(tx, by, id)
	if err != nil {
		return Decision{}, err
	}
	if !s.Narrows(d.Scope) {
		return Decision{}, refused("%s allows %s, and not %s", d.ID, d.Scope, s)
	}
	if err := d.requireNoLink(s, by.Dir); err != nil {
		return Decision{}, err
	}
	if err := d.requireSameWork(by); err != nil {
		return Decision{}, err
	}
	d.State = Spent
	d.Scope = s
	err = d.record(tx, by.Author, StepSpent, unit.Unit{})
	return d, err
}

// requireNoLink refuses a narrower target that a link may take out of the decision's.
func (d Decision) requireNoLink(s Scope, dir string) error {
	if link := cmp.Or(s.linkBelow(d.Scope, dir), s.linkBelow(d.Scope, config.Workspace(dir))); link != "" {
		return refused("%s allows %s, and %s is a symbolic link", d.ID, d.Scope, link)
	}
	return nil
}

// requireSameWork refuses an actor that is not where the person saw it: in another repository,
// or with other code.
func (d Decision) requireSameWork(by Actor) error {
	switch {
	case d.Repository == "" && by.Repository != "":
		return refused("%s was given outside any repository, and does not hold in %s", d.ID, by.Repository.Path())
	case !d.Repository.Same(by.Repository):
		return refused("%s holds only in the repository %s", d.ID, d.Repository.Path())
	case d.Commit == "":
		return nil
	case by.Worktree.Head == "":
		return refused("%s holds only at the commit %.12s, and %s has no worktree to check", d.ID, d.Commit, d.Holder)
	case by.Worktree.Head != d.Commit || by.Worktree.Dirty:
		return refused("%s holds only for a clean worktree at %.12s, and this is %s", d.ID, d.Commit, by.Worktree)
	}
	return nil
}

// WorktreeOf gives the worktree that a unit works in: its own, or else that of a unit above
// it. It is zero if there is none.
func WorktreeOf(tx *hub.Tx, holder unit.Unit) (git.Worktree, error) {
	if !holder.Worktree.IsZero() {
		return holder.Worktree, nil
	}
	for id := holder.Parent; id != 0; {
		above, err := unit.Get(tx, id)
		if err != nil {
			return git.Worktree{}, err
		}
		if !above.Worktree.IsZero() && above.Worktree.Path == config.Workspace(holder.Dir) {
			return above.Worktree, nil
		}
		id = above.Parent
	}
	return git.Worktree{}, nil
}

// Relayed is a decision that has moved, with the mail that tells its new holder.
type Relayed struct {
	Decision
	Child unit.Unit
	Mail  mail.ID
}

// Relay moves a decision from its holder to the holder's child with this name, and mails the
// child. The grant's target, revision and time narrow the decision, if they are set.
func Relay(tx *hub.Tx, by Actor, id ID, to string, g Grant) (Relayed, error) {
	d, err := getHeld(tx, by, id)
	if err != nil {
		return Relayed{}, err
	}
	child, err := unit.Find(tx, to)
	if err != nil {
		return Relayed{}, err
	}
	if child.Parent != d.holder || !CanHold(child) || !child.Live() {
		return Relayed{}, refused("a decision moves only to its holder's own live child, and %s is not one", child.Handle)
	}
	if err := d.narrow(g, by.Dir, tx.Now); err != nil {
		return Relayed{}, err
	}
	if err := d.record(tx, by.Author, StepRelayed, child); err != nil {
		return Relayed{}, err
	}
	sent, err := mail.Store(tx, mail.Sender{From: by.Unit}, []unit.Unit{child}, mail.Draft{
		Thread:  child.Thread,
		Subject: "You now hold decision " + d.ID.String(),
	}.WithNext(d.howToSpend()...))
	return Relayed{Decision: d, Child: child, Mail: sent.ID}, err
}

func (d *Decision) narrow(g Grant, dir string, now hub.Time) error {
	scope := Scope{Action: d.Action, Target: cmp.Or(g.Target, d.Target), Revision: cmp.Or(g.Revision, d.Revision)}
	if err := scope.Check(); err != nil {
		return err
	}
	if !scope.Narrows(d.Scope) {
		return refused("a relay can only narrow: %s allows %s, and not %s", d.ID, d.Scope, scope)
	}
	if err := d.requireNoLink(scope, dir); err != nil {
		return err
	}
	if g.TTL < 0 || now.Add(g.TTL) > d.ExpiresAt {
		return refused("a relay can only narrow: %s ends at %s", d.ID, d.ExpiresAt)
	}
	d.Scope = scope
	if g.TTL > 0 {
		d.ExpiresAt = now.Add(g.TTL)
	}
	return nil
}

// Revoke ends a live decision. A shell may end any. A unit may end one that it issued or
// holds, or that a unit below it holds.
func Revoke(tx *hub.Tx, by Actor, id ID) (Decision, error) {
	d, err := Get(tx, id)
	if err != nil {
		return Decision{}, err
	}
	if d.State != Live {
		return Decision{}, fault.New(fault.Conflict, "%s is already %s", d.ID, d.State)
	}
	if err := d.requireRevocableBy(tx, by.Unit.ID); err != nil {
		return Decision{}, err
	}
	d.State = Revoked
	err = d.record(tx, by.Author, StepRevoked, unit.Unit{})
	return d, err
}

func (d Decision) requireRevocableBy(tx *hub.Tx, revoker unit.ID) error {
	isShell := revoker == 0
	if isShell || revoker == d.issuer {
		return nil
	}
	for id := d.holder; id != 0; {
		if id == revoker {
			return nil
		}
		u, err := unit.Load(tx, id)
		if err != nil {
			return err
		}
		id = u.Parent
	}
	return fault.New(fault.Refused, "%s may be revoked by a shell, its issuer, its holder or one above the holder", d.ID)
}
