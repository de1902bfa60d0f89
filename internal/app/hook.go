package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/hook"
	"github.com/parley/parley/internal/team/supervisor"
)

// migrationPoll is how often a hook tries again while another process migrates the hub.
const migrationPoll = 50 * time.Millisecond

// HookCall is one run of `parley hook`.
type HookCall struct {
	HubFlag string
	Harness string
	Event   string
	Input   io.Reader
	// MayWait is set if the harness lets this hook wait for as long as a dialog is open.
	MayWait bool
	// Abandon is called when the hook has run out of time. It has to end the process.
	Abandon func(error)
}

// Hook handles a harness's hook, and gives what to print as JSON, or nil.
func Hook(ctx context.Context, call HookCall) (output any, err error) {
	var opened atomic.Pointer[Connection]
	logFailure := func(err error) {
		if connection := opened.Load(); connection != nil {
			connection.log.Error("hook failed", "harness", call.Harness, "event", call.Event, "error", err)
		}
	}
	// A crash would exit 2, which a harness takes as an order to block the prompt or the tool.
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			logFailure(fmt.Errorf("%w\n%s", err, debug.Stack()))
		}
	}()
	deadline := hook.StartDeadline(func(err error) {
		logFailure(err)
		call.Abandon(err)
	})
	defer deadline.Stop()

	request, err := hook.Read(call.Harness, call.Event, call.Input)
	if err != nil || request.Call.Moment == harness.Ignored {
		return nil, err
	}
	needsNoHub := request.Call.Moment == harness.Permit || request.Call.Moment == harness.Deny
	if needsNoHub {
		request.MarkFired()
		return request.Output(""), nil
	}
	deadline.InputRead()

	result, err := withCurrentHub(ctx, call.HubFlag, func(connection *Connection) (hook.Result, error) {
		opened.Store(connection)
		logfile.For(connection.hub.Key()).CaptureCrashes()
		origin := caller.Here()
		origin.MarkedAsSandbox = false // A hook runs outside any sandbox, whatever it has inherited.
		a := connection.appFor(caller.WithoutHub(origin))
		result, err := hook.Handler{Wake: a.wake, Origin: origin, Deadline: deadline, MayWait: call.MayWait}.Handle(ctx, request)
		if err == nil { // The item may be this hook's, or one that a sandboxed command has left.
			a.superviseNotifications()
		}
		return result, err
	})
	if err != nil {
		logFailure(err)
		return nil, err
	}
	request.MarkFired()
	if result.Dialog.Route == harness.ByHook {
		deadline.Stop()
		connection := opened.Load()
		_ = connection.hub.Close() // All has been committed, and the wait may last for days.
		return request.AwaitAnswer(ctx, connection.settings, result.Dialog), nil
	}
	if result.ModelText == "" {
		return nil, nil
	}
	return request.Output(result.ModelText), nil
}

// withCurrentHub calls use with the hub. A hook has no time for a migration, so if the hub
// needs one, it has the supervisor do that and tries again until its deadline.
func withCurrentHub(ctx context.Context, hubFlag string, use func(*Connection) (hook.Result, error)) (hook.Result, error) {
	settings, location, err := Locate(hubFlag)
	if err != nil {
		return hook.Result{}, err
	}
	try := func() (hook.Result, error) {
		h, err := hub.OpenCurrent(ctx, location, hub.DeferFormatCheck())
		if err != nil {
			return hook.Result{}, err
		}
		result, err := use(newConnection(h, settings))
		if errors.Is(err, hub.ErrOutdated) {
			_ = h.Close() // The next try opens it again.
		}
		return result, err
	}

	result, err := try()
	if !errors.Is(err, hub.ErrOutdated) {
		return result, err
	}
	if err := supervisor.Start(location); err != nil {
		return hook.Result{}, err
	}
	for errors.Is(err, hub.ErrOutdated) {
		time.Sleep(migrationPoll)
		result, err = try()
	}
	return result, err
}
