package wake

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/dialog"
)

// proofPoll is the time between two searches for an answer's effect, each of which may read a transcript.
const proofPoll = 50 * time.Millisecond

// answering is one answer on its way to a dialog.
type answering struct {
	target
	clock  clock
	claim  dialog.Claim
	answer dialog.Answer
	// signature ends the message that a hook gives. A transcript has a call as the model made it, and
	// the dialog has it with its paths expanded and other hooks' changes, so the two may not match.
	signature string
	// earlier are the calls that were over before it began.
	earlier []harness.RecordedCall
	// wasSent is set once the answer has gone to the harness.
	wasSent bool
}

func newAnswering(s *Service, t target, claim dialog.Claim, answer dialog.Answer) *answering {
	a := &answering{target: t, clock: s.clock, claim: claim, answer: answer, signature: newSignature()}
	a.earlier = slices.DeleteFunc(a.recorded(), func(c harness.RecordedCall) bool { return !c.IsOver })
	return a
}

func (a *answering) recorded() []harness.RecordedCall {
	return a.harness.Permissions.Recorded(a.claim.Transcript)
}

// message is what the model is told of a denial.
func (a *answering) message() string {
	return strings.TrimSpace(harness.DenialMessage + " " + a.answer.Reason)
}

// newSignature is random, since a model can learn a dialog's id and have another call fail with it.
func newSignature() string { return "(answer " + rand.Text() + ")" }

// give sends the answer, and gives the ruling that is then proved. That may be the person's own,
// from the dialog's terminal.
func (a *answering) give(ctx context.Context) (harness.Ruling, error) {
	if a.hasClosed() {
		return harness.NoRuling, dialog.ErrClosed
	}
	if a.claim.Route == harness.ByKey {
		return a.giveByKey(ctx)
	}
	return a.giveByHook(ctx)
}

func (a *answering) hasClosed() bool { return !a.claim.Waits(a.harness.Permissions) }

func (a *answering) giveByHook(ctx context.Context) (harness.Ruling, error) {
	order := dialog.Order{ID: a.answer.ID, Ruling: a.answer.Verdict.Ruling(), Message: a.message() + " " + a.signature}
	if err := a.claim.Hand(order); err != nil {
		return harness.NoRuling, err
	}
	waitFor(ctx, a.clock, proofTimeout, func() bool { return a.claim.WasSent() || !a.claim.IsOpen() })
	a.wasSent = a.claim.WasSent()
	if !a.wasSent && !a.claim.IsOpen() {
		return harness.NoRuling, dialog.ErrClosed
	}
	if !a.wasSent {
		return harness.NoRuling, a.unconfirmed("its hook did not take the answer")
	}
	return a.awaitRuling(ctx, func() bool { return false })
}

// awaitRuling waits for the harness to say what became of the request, or for other proof
// that the answer has been taken.
func (a *answering) awaitRuling(ctx context.Context, isProved func() bool) (harness.Ruling, error) {
	deadline := a.clock.now().Add(proofTimeout)
	for {
		if ruling := a.ruling(); ruling != harness.NoRuling {
			return ruling, nil
		}
		if isProved() {
			return a.answer.Verdict.Ruling(), nil
		}
		if a.clock.now().After(deadline) || !a.clock.sleep(ctx, proofPoll) {
			return harness.NoRuling, a.unconfirmed("the answer was sent, but nothing showed its effect")
		}
	}
}

// ruling is what a hook or the transcript has said of the request.
func (a *answering) ruling() harness.Ruling {
	if ruling := a.claim.Ruling(); ruling != harness.NoRuling {
		return ruling
	}
	for _, call := range a.recorded() {
		wasOver := slices.ContainsFunc(a.earlier, func(c harness.RecordedCall) bool { return c.Record == call.Record })
		isUnnamedMatch := a.claim.Record == "" && call.Call == a.claim.Call && !wasOver
		isOwn := call.Record == a.claim.Record || isUnnamedMatch || strings.Contains(call.Refusal, a.signature)
		if isOwn && call.Ruling != harness.NoRuling {
			return call.Ruling
		}
	}
	return harness.NoRuling
}

func (a *answering) unconfirmed(reason string) error {
	return fault.New(fault.Unconfirmed, "%s's dialog was not seen to be answered: %s", a.Handle, reason).
		WithHint("look at it: parley unit focus %s", a.Handle)
}
