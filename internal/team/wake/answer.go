package wake

import (
	"context"
	"errors"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

const answerByHand = "answer it in its own terminal: parley unit focus %s"

// DialogToAnswer gives the dialog at which a unit waits, if an answer can reach it from here.
func (s *Service) DialogToAnswer(ctx context.Context, u unit.Unit) (dialog.Dialog, error) {
	t := s.target(u)
	s.followDialogs(ctx, &t)
	shown, err := s.shownDialog(ctx, t.Unit)
	if err != nil {
		return dialog.Dialog{}, err
	}
	request, err := s.findRequest(ctx, t.Unit, shown.ID)
	return request.Dialog(), err
}

// Answer gives a person's answer, which has passed its Check, to the dialog that it names.
// It succeeds only on proof that the answer took effect.
func (s *Service) Answer(ctx context.Context, u unit.Unit, answer dialog.Answer, by dialog.Answerer) (dialog.Outcome, error) {
	request, err := s.findRequest(ctx, u, answer.ID)
	if err != nil {
		return dialog.Outcome{}, err
	}
	claim, err := request.Claim()
	if errors.Is(err, dialog.ErrClosed) || errors.Is(err, dialog.ErrAnswered) {
		return dialog.Outcome{}, notThatDialog(u, err.Error())
	}
	if err != nil {
		return dialog.Outcome{}, err
	}
	defer claim.Release()

	a := newAnswering(s, s.target(u), claim, answer)
	ruling, err := a.give(ctx)
	if ruling != harness.NoRuling || errors.Is(err, dialog.ErrClosed) {
		claim.Close(ruling)
	}
	outcome := dialog.Outcome{Unit: u.Handle, Status: dialog.StatusOf(ruling), Dialog: request.Dialog()}
	if ruling != harness.NoRuling && ruling != answer.Verdict.Ruling() {
		err = notThatDialog(u, "it was "+string(outcome.Status)+" at its own terminal first")
	}
	s.recordAnswer(context.WithoutCancel(ctx), a, by, ruling)
	s.followDialogs(ctx, &a.target)
	if errors.Is(err, dialog.ErrClosed) {
		return dialog.Outcome{}, notThatDialog(u, err.Error())
	}
	if err != nil {
		return dialog.Outcome{}, err
	}
	hookGaveReason := request.Route == harness.ByHook && a.harness.Permissions.TakesMessage
	if answer.Reason != "" && !hookGaveReason {
		outcome.Warning = s.tellReason(ctx, a, by)
	}
	return outcome, nil
}

func (s *Service) shownDialog(ctx context.Context, u unit.Unit) (dialog.Dialog, error) {
	shown, err := hub.ReadValue(ctx, s.Hub, func(tx *hub.Tx) (map[unit.ID]dialog.Dialog, error) {
		return dialog.Of(tx, []unit.Unit{u})
	})
	return shown[u.ID], err
}

// findRequest gives the request that has this id, or says why it cannot be answered. What the
// hub has only chooses the words of a refusal.
func (s *Service) findRequest(ctx context.Context, u unit.Unit, id string) (dialog.Request, error) {
	refuse := func(reason string) (dialog.Request, error) {
		return dialog.Request{}, fault.New(fault.Refused, "%s's dialog cannot be answered from here: %s", u.Handle, reason).
			WithHint(answerByHand, u.Handle)
	}
	switch {
	case u.State() != unit.Blocked:
		return dialog.Request{}, notThatDialog(u, "it is not at a dialog")
	case u.Elsewhere():
		return refuse("it is on another machine")
	}
	if request, isPending := dialog.Find(u, id); isPending {
		if request.Route == harness.NoRoute {
			return refuse(request.Obstacle)
		}
		return request, nil
	}
	shown, err := s.shownDialog(ctx, u)
	if err != nil {
		return dialog.Request{}, err
	}
	if shown.ID == id && !shown.Answerable {
		return refuse("its harness has not reported it as a request for permission")
	}
	return dialog.Request{}, notThatDialog(u, "that dialog has closed, or been replaced")
}

func notThatDialog(u unit.Unit, reason string) error {
	return fault.New(fault.Conflict, "nothing was done to %s: %s", u.Handle, reason).WithHint("see what it waits for now: parley status")
}

// recordAnswer logs an answer that was sent, and moves the unit on if its dialog has closed.
// The answer stands even if that fails.
func (s *Service) recordAnswer(ctx context.Context, a *answering, by dialog.Answerer, ruling harness.Ruling) {
	err := s.Hub.Write(ctx, func(tx *hub.Tx) error {
		if a.wasSent {
			if err := event.Log(tx, by.Author, event.Answered, a.eventData(by, ruling)); err != nil {
				return err
			}
		}
		return a.moveOn(tx)
	})
	if err != nil {
		s.Log.Error("cannot record an answer", logfile.Unit(a.ID, a.Handle), "error", err)
	}
	s.Supervise()
}

func (a *answering) eventData(by dialog.Answerer, ruling harness.Ruling) event.Data {
	status := string(dialog.StatusOf(ruling))
	if ruling == harness.NoRuling {
		status = "unconfirmed"
	} else if ruling != a.answer.Verdict.Ruling() {
		status = "overtaken"
	}
	return event.Data{
		"to": a.Handle, "id": a.answer.ID, "verdict": a.answer.Verdict, "status": status, "place": by.Place,
		"prompt": a.claim.Prompt(), "reason": a.answer.Reason,
	}
}

// moveOn takes the unit from a dialog that has closed, unless a hook has done so already.
func (a *answering) moveOn(tx *hub.Tx) (err error) {
	a.Unit, err = unit.Load(tx, a.ID)
	if err != nil || a.claim.IsOpen() {
		return err
	}
	shown, err := dialog.Of(tx, []unit.Unit{a.Unit})
	if err != nil || shown[a.ID].ID != a.answer.ID {
		return err
	}
	next, err := dialog.Next(tx, a.Unit)
	if err != nil {
		return err
	}
	return lifecycle.Apply(tx, &a.Unit, next)
}

// tellReason gives the reason for a denial as a nudge, and says so if that fails.
func (s *Service) tellReason(ctx context.Context, a *answering, by dialog.Answerer) (warning string) {
	// A denial mostly ends the turn, and a nudge that was queued behind it would wait for that to be seen.
	waitFor(ctx, s.clock, drawTimeout, func() bool { return !a.hasScreen() || a.look(ctx).Activity != harness.Working })
	u, err := s.load(ctx, a.ID)
	if err == nil {
		_, err = s.Nudge(ctx, u, by.Author, a.message())
	}
	if err != nil {
		return "the reason did not reach its model: " + err.Error()
	}
	return ""
}
