package wake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	// launchTimeout is how long a harness has to take its first turn.
	launchTimeout = 60 * time.Second
	// hookLag is how far a first hook may lag behind the screen.
	hookLag = 6 * time.Second
	// maxLaunchPoll is the longest time between two looks at a program that is starting.
	maxLaunchPoll = 50 * time.Millisecond
)

// Start is how a launch ended, with its program still running.
type Start int

const (
	// Unseen means that the program has not been seen to take its first prompt.
	Unseen Start = iota
	// Began means that it has taken its first prompt.
	Began
	// AtDialog means that a dialog came first, which a person must answer.
	AtDialog
)

// LaunchOptions say how to start a unit's program.
type LaunchOptions struct {
	harness.Launch
	// From is who gives the first prompt.
	From string
	// Open starts a command line in a new pane.
	Open func(argv []string) (mux.Pane, error)
}

// Launched is a unit whose program has been started.
type Launched struct {
	Unit  unit.Unit
	Start Start
}

// Launch starts a unit's program, gives it a first prompt, and waits for proof that the
// prompt was taken. With an error, the result has the pane if one was opened.
func (s *Service) Launch(ctx context.Context, u unit.Unit, options LaunchOptions) (Launched, error) {
	l := launch{service: s, target: s.target(u), attempt: attempt{unit: u.ID, kind: forLaunch, words: options.Prompt}}
	_, r, err := s.lease(ctx, &l.attempt)
	if err != nil {
		return Launched{Unit: u}, err
	}
	if r.stops() {
		return Launched{Unit: u}, errors.New(r.reason)
	}
	// Released as Failed, the row stays for a prompt that is taken late.
	defer s.record(ctx, func(tx *hub.Tx) error { return l.attempt.release(tx, Failed) })

	if err := l.open(ctx, options); err != nil {
		return Launched{Unit: l.target.Unit}, err
	}
	start, err := l.awaitFirstTurn(ctx)
	if err != nil {
		return Launched{Unit: l.target.Unit}, err
	}
	ctx = context.WithoutCancel(ctx)
	if start == Unseen && !l.target.hasHooks() {
		// No hook will say that it has started, and a unit that is starting is not woken.
		s.correctOrLog(ctx, &l.target, unit.Input{Trigger: unit.LostTrack})
	}
	return l.finish(ctx, start, options.From)
}

// launch is one start of a program, and how far its first prompt has got.
type launch struct {
	service *Service
	target  target
	attempt attempt
	// given is set once the prompt is on the command line, or has been typed.
	given bool
	// readySince is when the screen began to show an input box, or zero if it shows none.
	readySince time.Time
	// shownAt is when the screen first showed the prompt as taken.
	shownAt time.Time
}

// open starts the program, and stores its pane and process.
func (l *launch) open(ctx context.Context, options LaunchOptions) error {
	options.Prompt = l.attempt.line()
	argv := l.target.harness.TUI.Start(options.Launch)
	l.given = slices.Contains(argv, options.Prompt)
	pane, err := options.Open(argv)
	if err != nil {
		return err
	}
	l.target.Pane = pane
	shown, err := pane.Look(ctx)
	if err != nil {
		return fmt.Errorf("it exited at once: %w", err)
	}
	l.target.Process = proc.Of(shown.PID)
	return l.service.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		_, err := unit.UpdateInOperation(tx, l.target.ID, func(u *unit.Unit) {
			if !u.Hooked { // A hook knows the harness's own process.
				u.Process = l.target.Process
			}
			u.Pane = pane
		})
		return err
	})
}

// finish keeps a prompt that could not be typed as an order, so that the unit still gets it
// once a person has answered its dialog.
func (l *launch) finish(ctx context.Context, start Start, from string) (Launched, error) {
	launched := Launched{Unit: l.target.Unit, Start: start}
	err := l.service.Hub.Write(ctx, func(tx *hub.Tx) error {
		if start != Began && !l.given {
			if err := queueOrder(tx, l.target.ID, Order{From: from, Words: l.attempt.words}); err != nil {
				return err
			}
		}
		u, err := unit.Update(tx, l.target.ID, func(u *unit.Unit) {
			if u.Operator == proc.Self() {
				u.FinishLaunch()
			}
		})
		if err != nil {
			return err
		}
		launched.Unit = u
		return nil
	})
	return launched, err
}

func (l *launch) awaitFirstTurn(ctx context.Context) (Start, error) {
	clock := l.service.clock
	began := clock.now()
	for {
		start, err := l.check(ctx)
		wasInterrupted := ctx.Err() != nil // That is no failure of the program's, which goes on.
		if err != nil && !wasInterrupted {
			return Unseen, err
		}
		if start != Unseen {
			return start, nil
		}
		elapsed := clock.now().Sub(began)
		if elapsed > launchTimeout || !clock.sleep(ctx, min(elapsed/10, maxLaunchPoll)) {
			return Unseen, nil
		}
	}
}

// check takes one look, and does what is next. It gives Unseen while the launch goes on.
func (l *launch) check(ctx context.Context) (Start, error) {
	seenByHook := l.service.seenByHook(ctx, l.attempt)
	pane, err := l.target.Pane.Look(ctx)
	if !seenByHook && (errors.Is(err, mux.ErrGone) || pane.Dead) {
		return Unseen, errors.New("it exited at once. " + text.Line(pane.String(), 600))
	}
	v := l.target.look(ctx)
	l.noteReadiness(v)

	isShown := !l.shownAt.IsZero()
	switch {
	case v.Activity == harness.Dialog && !isShown:
		return l.metDialog(ctx, v)
	case seenByHook:
		return Began, nil
	case !l.given && l.mayType(ctx, v):
		l.typePrompt(ctx, v)
	case !isShown && l.showsPromptTaken(pane, v):
		l.markShown()
	case isShown:
		return l.acceptScreenAsProof(ctx)
	}
	return Unseen, nil
}

func (l *launch) noteReadiness(v view) {
	if v.Activity != harness.Ready {
		l.readySince = time.Time{}
	} else if l.readySince.IsZero() {
		l.readySince = l.service.clock.now()
	}
}

func (l *launch) showsPromptTaken(pane mux.View, v view) bool {
	token := l.attempt.token
	return v.Activity != harness.Unrecognised && shows(pane.String(), token) && !shows(v.Input, token)
}

func (l *launch) markShown() {
	l.given = true
	l.shownAt = l.service.clock.now()
}

// metDialog tells a dialog that is part of the first turn from one that came before it.
func (l *launch) metDialog(ctx context.Context, v view) (Start, error) {
	now, err := l.service.load(ctx, l.target.ID)
	if err != nil {
		return Unseen, err
	}
	if now.Recorded() == unit.Blocked { // A hook has told of it, so the turn has begun.
		return Began, nil
	}
	return AtDialog, l.service.correct(ctx, &target{Unit: now}, v.input())
}

// mayType reports whether the program's input box is there to stay. Its first frame may
// show one just before a trust dialog opens, which would take the keys.
func (l *launch) mayType(ctx context.Context, v view) bool {
	isLoadingConversation := l.target.Session != "" && v.Fresh
	if v.Activity != harness.Ready || isLoadingConversation {
		return false
	}
	readyFor := l.service.clock.now().Sub(l.readySince)
	switch {
	case !l.target.hasHooks(), readyFor > hookLag:
		return true
	case readyFor < steadyTime:
		return false
	case l.target.harness.Hooks.StartsAtFirstPrompt: // No hook fires before the first prompt.
		return true
	}
	now, err := l.service.load(ctx, l.target.ID)
	return err == nil && now.Hooked
}

// typePrompt leaves a failure to the next look: a dialog may have opened.
func (l *launch) typePrompt(ctx context.Context, v view) {
	isTaken := func() bool { return l.service.isTaken(ctx, l.target, l.attempt) }
	r, err := l.service.keysTo(l.target, v).send(ctx, l.attempt, isTaken)
	if err == nil && r.status == Taken {
		l.markShown()
	}
}

// acceptScreenAsProof ends the launch of a program whose screen shows the prompt as taken,
// once it is clear that no hook is going to say so.
func (l *launch) acceptScreenAsProof(ctx context.Context) (Start, error) {
	hookMayYetFire := l.target.hasHooks() && l.service.clock.now().Sub(l.shownAt) <= hookLag
	if hookMayYetFire {
		return Unseen, nil
	}
	now, err := l.service.load(ctx, l.target.ID)
	if err != nil || now.Hooked {
		return Unseen, err
	}
	return Began, l.service.correct(ctx, &l.target, unit.Input{Trigger: unit.LostTrack})
}
