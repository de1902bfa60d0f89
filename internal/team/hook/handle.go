package hook

import (
	"context"
	"errors"
	"slices"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/supervisor"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// Handler acts on hooks.
type Handler struct {
	Wake *wake.Service
	// Origin is the hook's own surroundings.
	Origin   caller.Origin
	Deadline *Deadline
	// MayWait is set if the harness lets this hook wait for as long as a dialog is open.
	MayWait bool
}

// Result is what is left to do after a request has been handled.
type Result struct {
	// ModelText is for the model, if there is any.
	ModelText string
	// Dialog is the one that has just opened, if any. Its route says whether to await its answer.
	Dialog dialog.Request
}

// Handle acts on a request.
func (h Handler) Handle(ctx context.Context, r Request) (Result, error) {
	if r.Call.Moment == harness.Counted {
		return Result{}, h.countMessage(ctx, r)
	}
	call := invocation{
		Handler: h,
		harness: r.Harness,
		session: lifecycle.Session{Call: r.Call, Harness: r.Harness.Name, UnitName: h.Origin.UnitName, Process: harness.HookProcess().ID()},
	}
	if r.Call.Moment == harness.Start {
		call.bindPane(ctx)
	}
	err := h.Wake.Hub.WriteNoSync(ctx, call.apply)
	if errors.Is(err, errPaneNotBound) {
		call.bindPane(ctx)
		err = h.Wake.Hub.WriteNoSync(ctx, call.apply)
	}
	if err != nil {
		return Result{}, err
	}

	call.log(r.Event.Name)
	if call.isAtNewDialog {
		h.Wake.NotifyBlocked(ctx, call.unit)
	}
	// A hook runs outside the sandbox, so it can start what a sender could not.
	if call.needsSupervisor {
		h.Wake.Supervise()
	}
	call.countTurn(ctx)
	return Result{ModelText: call.modelText, Dialog: call.request}, nil
}

// invocation is the handling of one request. It makes all its changes in one transaction,
// so that mail is either seen by the hook that ends a turn, or sent to a unit that is
// already idle.
type invocation struct {
	Handler
	session     lifecycle.Session
	harness     harness.Harness
	paneIsBound bool
	// mayHaveBacklog is set unless the unit is known to have no offer to resolve, and an empty backlog.
	mayHaveBacklog bool

	// The remaining fields are the results. unit is zero if the request was ignored.
	unit        unit.Unit
	stateBefore unit.State
	modelText   string
	// isAtNewDialog is set if the unit has come to a dialog, even from another.
	isAtNewDialog   bool
	request         dialog.Request
	needsSupervisor bool
}

// errPaneNotBound asks for bindPane, which talks to a multiplexer and so does not belong in
// a transaction.
var errPaneNotBound = errors.New("the session's pane is not bound")

func (in *invocation) bindPane(ctx context.Context) {
	in.paneIsBound = true
	// A headless session, or one on a shared server, has only inherited the pane's variables.
	if !in.session.Attended || in.session.Shared {
		return
	}
	if pane, err := in.Origin.Pane.Bind(ctx); err == nil { // A unit can do without one.
		in.session.Pane = pane
	}
}

func (in *invocation) apply(tx *hub.Tx) error {
	var known unit.Unit
	var glance wake.Glance
	var supervised []unit.Unit
	err := tx.Batch(
		unit.BySessionQuery(in.session.Harness, in.session.Session, &known),
		glance.Query(in.session.Harness, in.session.Call),
		unit.SupervisedQuery(&supervised),
	)
	if err != nil {
		return err
	}
	u, err := in.findUnit(tx, known)
	if err != nil || u.ID == 0 {
		return err
	}
	in.mayHaveBacklog = u.ID != known.ID || !glance.FoundNothingFor(u)
	in.unit = u
	in.stateBefore = u.Recorded()
	if err := in.step(tx); err != nil {
		return err
	}
	if err := in.followTranscript(tx); err != nil {
		return err
	}
	in.needsSupervisor, err = in.leavesWorkForSupervisor(tx, supervised)
	if err != nil {
		return err
	}
	if !in.Deadline.allowCommit() {
		return errLate
	}
	return nil
}

// leavesWorkForSupervisor reports whether a supervisor is needed after this hook. supervised
// are the units that needed one before it.
func (in *invocation) leavesWorkForSupervisor(tx *hub.Tx, supervised []unit.Unit) (bool, error) {
	if in.unit.IsChild() || in.unit.Recorded() == unit.Limited {
		return true, nil
	}
	if !in.mayHaveBacklog { // So this hook has sent no notice, and woken nobody.
		return supervisor.AnyNeedsIt(supervised, in.Wake), nil
	}
	if in.session.Moment == harness.Idle { // A turn that was cut short leaves an obstacle to report.
		followUps, err := wake.LoadFollowUps(tx)
		if err != nil || slices.Contains(followUps.Obstructed, in.unit.ID) {
			return true, err
		}
	}
	return supervisor.IsNeeded(tx, in.Wake)
}

// findUnit gives the session's unit, registering it if need be, or the zero Unit for a request
// that is to be ignored. u is the unit that has had this session id, if any.
func (in *invocation) findUnit(tx *hub.Tx, u unit.Unit) (unit.Unit, error) {
	s := in.session
	hasThisSession := u.Hooked && u.Session == s.Session
	inThisProcess := u.Process == s.Process || u.Process.Same(s.Process)
	beginsSomething := s.Moment == harness.Start || s.Moment == harness.Prompt || s.Moment == harness.PromptWithoutContext

	isCurrent := hasThisSession && inThisProcess && u.Recorded() != unit.Exited
	if isCurrent && s.Moment != harness.Start {
		return u, nil
	}
	// It comes from a session that has since ended or been replaced.
	isLate := s.Moment == harness.End || !beginsSomething && (u.Hooked || s.Cause == harness.Reset)
	// A second process on a conversation does not take the unit from a first that can be woken.
	isSecondProcess := hasThisSession && !inThisProcess && u.Live() && u.Liveness() == proc.Running && (!u.Pane.IsZero() || u.Channel != "")
	if isLate || isSecondProcess {
		return unit.Unit{}, nil
	}
	if !in.paneIsBound {
		return unit.Unit{}, errPaneNotBound
	}
	return lifecycle.StartSession(tx, s)
}

func (in *invocation) log(eventName string) {
	isRoutine := in.session.Moment == harness.Tool && in.modelText == "" && in.stateBefore == in.unit.Recorded()
	if isRoutine {
		return
	}
	if in.unit.ID == 0 {
		in.Wake.Log.Info("hook ignored: its session has ended, or runs in another process", "event", eventName, "session", in.session.Session)
		return
	}
	in.Wake.Log.Info("hook", logfile.Unit(in.unit.ID, in.unit.Handle),
		"event", eventName, "state", in.unit.Recorded(), "characters", len(in.modelText))
}
