package wake

import (
	"context"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

const stopByHand = "stop it in its own terminal (parley unit focus UNIT), or end it (parley unit close UNIT)"

var (
	notInTurn  = skipped("it is not in a turn")
	noKnownKey = result{status: Deferred, reason: "parley knows no key that safely stops its harness, so it sent none", fix: stopByHand}
	outOfReach = result{status: Deferred, reason: "it has no pane that can be reached from here", fix: stopByHand}
)

// Interrupt stops a unit's turn, and then gives it words, if there are any, as a nudge. A unit
// that is not in a turn is no error. The Outcome is the nudge's if there was one. Otherwise it
// is Taken if a turn was seen to stop, and Skipped if none was running.
func (s *Service) Interrupt(ctx context.Context, u unit.Unit, by event.Author, words string) (Outcome, error) {
	r := s.stop(ctx, u, interruption{by: by, hasWords: words != ""})
	if r != taken && r != notInTurn {
		return r.outcomeFor(u), unconfirmed(u, r, u.Handle+" was not seen to stop")
	}
	if words == "" {
		return r.outcomeFor(u), nil
	}
	now, err := s.load(ctx, u.ID)
	if err != nil {
		return Outcome{}, err
	}
	return s.Nudge(ctx, now, by, words)
}

// interruption is one request to stop a turn.
type interruption struct {
	by event.Author
	// hasWords is set when a nudge is to follow.
	hasWords bool
}

func (s *Service) stop(ctx context.Context, u unit.Unit, request interruption) result {
	t := s.target(u)
	if r := t.checkStoppable(ctx); r.stops() {
		return r
	}
	a := attempt{unit: u.ID, kind: forInterrupt, caller: request.by.Agent}
	u, r, err := s.lease(ctx, &a)
	if err != nil {
		return failure(err)
	}
	if r.stops() {
		return r
	}
	t.Unit = u
	t.leased = true
	r, err = s.stopLeased(ctx, &t, request)
	if err != nil {
		r = failure(err)
	}
	// Its row is not kept, since it is no wake-up.
	s.record(ctx, func(tx *hub.Tx) error { return a.release(tx, Skipped) })
	s.superviseAfter(t.Unit, r)
	return r
}

// checkStoppable gives proceed for a unit that can be given keys.
func (t target) checkStoppable(ctx context.Context) result {
	switch {
	case t.State() == unit.Exited:
		return notInTurn
	case t.hasScreen() && t.harness.TUI.Interruption.ByEscape:
		return proceed
	case t.Hooked && t.Recorded().AtPrompt():
		return notInTurn
	case !t.hasScreen():
		return outOfReach
	case t.look(ctx).Activity == harness.Ready:
		return notInTurn
	}
	return noKnownKey
}

func (s *Service) stopLeased(ctx context.Context, t *target, request interruption) (result, error) {
	keys := escapeKeys{terminal: t, clock: s.clock, expectsDialog: func() bool { return s.hasNewDialog(ctx, t.ID) }}
	wasHidden := t.harness.TUI.Interruption.InsertModeHidesTurn && keys.revealTurn(ctx)
	hooksSayIdle := t.Hooked && t.Recorded().AtPrompt() && !wasHidden
	if hooksSayIdle && s.awaitRedraw(ctx, t, t.look(ctx)).Activity != harness.Working {
		return notInTurn, nil
	}
	if r := keys.awaitTurn(ctx); r.stops() {
		s.observe(ctx, t)
		if r == notInTurn && waitsOutLimit(t.Unit) { // Its turn is only put off, so that is called off.
			return taken, s.recordInterruption(ctx, t, request)
		}
		return r, nil
	}
	// The mark comes first: a hook or the supervisor may see the turn's end before this process does.
	if err := s.markInterrupted(ctx, t.ID, true); err != nil {
		return proceed, err
	}
	r := keys.stopTurn(ctx)
	if r != taken {
		return r, s.markInterrupted(context.WithoutCancel(ctx), t.ID, false)
	}
	if err := s.recordInterruption(ctx, t, request); err != nil {
		return proceed, err
	}
	keys.restoreBox(ctx)
	return s.endCommands(ctx, *t), nil
}

func (s *Service) recordInterruption(ctx context.Context, t *target, request interruption) error {
	return s.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) (err error) {
		t.Unit, err = request.record(tx, t.ID)
		return err
	})
}

// hasNewDialog reports whether a hook has told of a dialog that may not have been drawn yet.
func (s *Service) hasNewDialog(ctx context.Context, id unit.ID) bool {
	u, err := s.load(ctx, id)
	return err != nil || u.Recorded() == unit.Blocked && age(s.clock, u) <= staleAfter
}

func (s *Service) markInterrupted(ctx context.Context, id unit.ID, isInterrupted bool) error {
	return s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		u, err := unit.Load(tx, id)
		if err != nil {
			return err
		}
		u.Interrupted = isInterrupted
		return unit.Save(tx, &u)
	})
}

// record stores that a turn has stopped, and gives the unit as it then stands.
func (i interruption) record(tx *hub.Tx, id unit.ID) (unit.Unit, error) {
	u, err := unit.Load(tx, id)
	if err != nil {
		return u, err
	}
	u.Interrupted = u.Interrupted || waitsOutLimit(u)
	if !u.Interrupted { // A hook has since told of the turn's own end, or of a new turn.
		return u, nil
	}
	if err := ResolveOffer(tx, &u, harness.Call{Moment: harness.Idle}); err != nil {
		return u, err
	}
	if i.hasWords && u.WakeAt != 0 { // The words go first, and bring the mail with them.
		u.WakeAt = tx.Now.Add(retryAfter)
	}
	if err := lifecycle.Apply(tx, &u, unit.Input{Trigger: unit.SeenIdle}); err != nil {
		return u, err
	}
	if err := event.Log(tx, i.by, event.Interrupted, event.Data{"to": u.Handle}); err != nil {
		return u, err
	}
	return u, i.tellParent(tx, u)
}

// tellParent tells an agent that waits for a report why none is coming.
func (i interruption) tellParent(tx *hub.Tx, u unit.Unit) error {
	if i.hasWords || !u.IsChild() || !u.OwesReport || unit.ID(i.by.Unit) == u.Parent {
		return nil
	}
	parent, err := unit.Load(tx, u.Parent)
	if err != nil || parent.Kind != unit.Session {
		return err
	}
	_, err = mail.Tell(tx, u, mail.Draft{
		Subject: u.Handle + " was interrupted by " + i.by.Agent,
		Body:    "Its turn was stopped on purpose, before it had reported.",
		Request: mail.Request{Notice: mail.Interrupted},
	}.WithNext("To see how far it got: parley unit read "+u.Handle))
	return err
}

// endCommands ends the shell commands that a harness has kept running. It gives taken once there are none.
func (s *Service) endCommands(ctx context.Context, t target) result {
	v := t.look(ctx)
	if !v.HasCommands {
		return taken
	}
	command := attempt{unit: t.ID, kind: forClear, words: t.harness.TUI.Interruption.EndCommands}
	r, err := s.keysTo(t, v).send(ctx, command, func() bool {
		now := t.look(ctx)
		return now.Activity == harness.Ready && now.Input == "" && !now.HasCommands
	})
	if err != nil || r != taken {
		return result{
			status: Failed,
			reason: "its turn has stopped, but its shell commands may run on",
			fix:    "type " + command.words + " into it (parley unit focus UNIT)",
		}
	}
	return taken
}
