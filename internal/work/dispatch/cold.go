package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
)

const coldRules = `

You work alone in %s, and nobody can answer you while you do.%s Start no other agent. Your final message is your result.
If you cannot finish without an answer, make it exactly: ` + mail.ExamplePacket

// cold runs a brief in a headless harness.
func (d Dispatcher) cold(ctx context.Context, r Request, brief string) (Result, error) {
	h, err := harness.Find(d.Config, r.Worker.Harness)
	if err != nil {
		return Result{}, err
	}
	prepared, err := d.Prepare(ctx, d.Caller, spawn.Child{Kind: unit.OneShot, Harness: h, Handle: r.Spawn.Handle, Owner: r.Spawn.Owner, Site: r.Spawn.Site})
	if err != nil {
		return Result{}, err
	}
	u := prepared.Child
	result := Result{ID: u.ID.String(), Handle: u.Handle, Notes: prepared.Notes}
	_, t, err := d.logStart(ctx, u.ID, r)
	if err != nil {
		return result, errors.Join(err, d.Abandon(ctx, u))
	}
	if needsGitAccess(h, u, r) && !u.Worktree.SandboxCanCommit() {
		result.Notes = append(result.Notes, spawn.NoCommitNote)
		prepared.Directions += " Your sandbox cannot commit here, so leave your changes uncommitted."
	}
	before := u.Worktree.Fingerprint(ctx)
	answer, err := d.call(ctx, h, prepared, r, brief)
	switch result.Usage = answer.Usage; {
	case fault.Is(err, fault.TimedOut):
		result.Verdict, result.Reason = TimedOut, err.Error()
	case err != nil:
		result.Verdict, result.Reason = Failed, err.Error()
	default:
		packet := mail.Returned(ctx, d.Hub, u, answer.Text)
		if result.judge(packet.Body, packet.Request, r.Schema); packet.Action != "" {
			result.NeedsInput[len(result.NeedsInput)-1] += " (" + d.askOwner(ctx, u, packet) + ")"
		}
	}
	result.Notes = append(result.Notes, spawn.RestoreFilters(context.WithoutCancel(ctx), u.Worktree)...)
	result.Worktree = keepIfUsed(context.WithoutCancel(ctx), &u, before)
	return result, d.logEnd(ctx, u, t, result.Verdict)
}

func (d Dispatcher) call(ctx context.Context, h harness.Harness, prepared spawn.Prepared, r Request, brief string) (_ harness.Answer, err error) {
	u := prepared.Child
	job := harness.Job{Tuning: r.Worker.Tuning, Dir: u.Dir, Write: r.Write}
	if r.Write && r.Worker.ownTools(h) {
		job.Tools, job.Denied = r.Worker.Role.Tools, r.Worker.Role.Denied
	}
	if needsGitAccess(h, u, r) {
		if job.Writable, err = u.Worktree.Writable(ctx); err != nil {
			return harness.Answer{}, err
		}
	}
	env := h.WithAccount(unit.CleanEnv(), h.CurrentAccount())
	return headless.Run(ctx, headless.Call{
		Harness: h, Job: job, Limit: r.Timeout,
		Prompt: r.Worker.brief(brief) + fmt.Sprintf(coldRules, u.Dir, prepared.Directions), Env: slices.Concat(env, u.Identity(), []string{d.Hub.Variable()}),
	})
}

// needsGitAccess reports whether a worker writes a worktree from inside a sandbox.
func needsGitAccess(h harness.Harness, u unit.Unit, r Request) bool {
	return r.Write && h.TUI.Sandboxed && !u.Worktree.IsZero()
}

// keepIfUsed removes a worktree in which nothing was done, and describes any other.
func keepIfUsed(ctx context.Context, u *unit.Unit, before string) *git.Standing {
	if u.Worktree.IsZero() {
		return nil
	}
	if u.Worktree.Fingerprint(ctx) == before {
		if _, err := u.Worktree.Remove(ctx); err == nil {
			u.Worktree = git.Worktree{}
			return nil
		}
	}
	standing, _ := u.Worktree.Standing(ctx) // At the least it has the path.
	return &standing
}

// askOwner passes on a cold unit's request for approval, as the caller's own: only
// the caller can hold the answer. It says how that went.
func (d Dispatcher) askOwner(ctx context.Context, u unit.Unit, packet mail.Packet) string {
	var owner unit.Unit
	err := d.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		owner, err = d.Caller.ResolveOwner(tx, "")
		return err
	})
	var sent mail.Sent
	if err == nil {
		err = d.Hub.Write(ctx, func(tx *hub.Tx) error {
			self, err := d.Caller.Address(tx)
			if err != nil {
				return err
			}
			sent, err = decision.Ask(tx, mail.Sender{From: self}, []unit.Unit{owner}, mail.Draft{
				Subject: "A request from " + u.Handle, Body: packet.Body, Request: mail.Request{Action: packet.Action, Target: packet.Target},
			})
			return err
		})
	}
	if err != nil {
		return "the owner could not be asked: " + err.Error()
	}
	d.Wake.Announce(ctx, sent)
	return "the owner is asked in " + sent.ID.String()
}
