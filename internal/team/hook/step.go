package hook

import (
	"cmp"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// step does what the request's moment asks for, and stores the unit if it has changed.
func (in *invocation) step(tx *hub.Tx) error {
	u := &in.unit
	before := *u
	call := in.session.Call

	var input unit.Input
	var err error
	switch {
	case call.Subagent:
		input, err = in.subagentInput(tx)
	case wake.MayBeTypedAhead(*u, call):
		// The person may yet take this prompt back, so no mail is added to it.
		in.witnessPrompt(tx)
		input = promptInput(*u)
	default:
		input, err = in.handleMoment(tx)
	}
	if err != nil {
		return err
	}
	isTurnsEdge := call.Moment == harness.Prompt || call.Moment == harness.Stop
	if isTurnsEdge && dialog.OutlastsTurn(*u, in.harness.Permissions) {
		input = unit.Input{}
	}
	in.isAtNewDialog = input.Trigger == unit.DialogOpened
	if *u == before && !lifecycle.Changes(*u, input) {
		return nil
	}
	return lifecycle.Apply(tx, u, input)
}

// promptInput is what a prompt says of its session. It does not show that a limit is over: only an answer does.
func promptInput(u unit.Unit) unit.Input {
	if u.Recorded() == unit.Limited {
		return unit.Input{Trigger: unit.LimitRetried}
	}
	return unit.Input{Trigger: unit.TurnBegan}
}

// subagentInput is all that a subagent's hook says of its session: that a dialog has opened
// or been answered. The subagent's context is not the session's, so it is shown no mail.
func (in *invocation) subagentInput(tx *hub.Tx) (unit.Input, error) {
	switch {
	case in.session.Moment == harness.Blocked:
		return in.openDialog(tx)
	case in.unit.Recorded() == unit.Blocked || in.session.Moment == harness.Unblocked:
		return in.endCall(tx)
	}
	return unit.Input{}, nil
}

// handleMoment deals with the mail and the wake-ups, and gives the input for the lifecycle.
func (in *invocation) handleMoment(tx *hub.Tx) (unit.Input, error) {
	u := &in.unit
	call := in.session.Call
	u.Channel = cmp.Or(call.Channel, u.Channel)
	if in.mayHaveBacklog {
		if err := wake.ResolveOffer(tx, u, call); err != nil {
			return unit.Input{}, err
		}
	}
	switch call.Moment {
	case harness.Prompt, harness.PromptWithoutContext:
		return promptInput(*u), in.takePrompt(tx)
	case harness.Tool:
		if err := in.showBacklog(tx, wake.Received{}); err != nil {
			return unit.Input{}, err
		}
		return in.endCall(tx)
	case harness.Unblocked:
		return in.endCall(tx)
	case harness.Blocked:
		return in.openDialog(tx)
	case harness.Stop:
		return in.endOrHoldTurn(tx)
	case harness.Retrying:
		return unit.LimitInput(call.Limit), nil
	case harness.Idle:
		if call.Limit.Hit {
			return unit.LimitInput(call.Limit), nil
		}
		return unit.Input{Trigger: unit.SeenIdle, Text: call.Text}, nil
	case harness.End:
		return lifecycle.EndSession(u, call), nil
	}
	return unit.Input{}, nil // Start needs no input: findUnit has already opened the session.
}

func (in *invocation) takePrompt(tx *hub.Tx) error {
	call := in.session.Call
	in.witnessPrompt(tx)
	received, err := wake.Receive(tx, &in.unit, call.Text)
	if err != nil || call.Moment == harness.PromptWithoutContext {
		return err
	}
	return in.showBacklog(tx, received)
}

// endOrHoldTurn lets the turn end, unless there is something to tell the model first.
func (in *invocation) endOrHoldTurn(tx *hub.Tx) (unit.Input, error) {
	backlog, err := in.loadBacklog(tx)
	if err != nil {
		return unit.Input{}, err
	}
	isHeld, err := backlog.HoldTurn(tx)
	if err != nil {
		return unit.Input{}, err
	}
	if isHeld {
		return unit.Input{Trigger: unit.TurnBegan}, in.show(tx, backlog, wake.Received{})
	}
	return unit.Input{Trigger: unit.TurnEnded, Text: in.session.Text, BackgroundTasks: in.session.BackgroundTasks}, nil
}

func (in *invocation) loadBacklog(tx *hub.Tx) (wake.Backlog, error) {
	if !in.mayHaveBacklog {
		return wake.Backlog{}, nil
	}
	return wake.LoadBacklog(tx, in.unit, in.Origin.OwnerName)
}

func (in *invocation) showBacklog(tx *hub.Tx, received wake.Received) error {
	backlog, err := in.loadBacklog(tx)
	if err != nil {
		return err
	}
	return in.show(tx, backlog, received)
}

// show writes the text for the model, and records it as offered.
func (in *invocation) show(tx *hub.Tx, backlog wake.Backlog, received wake.Received) error {
	call := in.session.Call
	composer := contextText{session: in.unit, remindsOfUnacked: call.Moment == harness.Prompt}
	if call.Moment != harness.Stop { // A Stop hook's text reaches the model unchanged.
		composer.escapes = in.harness.Hooks.Escapes
	}
	opening, err := in.opening(tx, backlog)
	if err != nil {
		return err
	}
	for i, news := range backlog.News {
		if !composer.remindsOf(news) {
			continue
		}
		if err := backlog.News[i].LoadEarlier(tx, maxReminded); err != nil {
			return err
		}
	}
	in.modelText = composer.compose(opening, received.TooLong, &backlog)
	return backlog.Offer(tx, &in.unit, call, received)
}

// opening is what the model is told before any order or mail: who it is, and what its user's prompt decides.
func (in *invocation) opening(tx *hub.Tx, backlog wake.Backlog) (string, error) {
	var intro string
	if !in.unit.IntroSent {
		var err error
		intro, err = introduction(tx, in.unit, backlog)
		if err != nil {
			return "", err
		}
	}
	if in.session.Moment != harness.Prompt {
		return intro, nil
	}
	advice, err := decision.Advise(tx, in.unit, in.session.Call.Text)
	return intro + advice, err
}
