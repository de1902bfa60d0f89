package wake

import (
	"context"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/screen"
)

const (
	maxEnters = 3
	// enterTimeout is how long an Enter has to take effect before another is considered.
	enterTimeout = time.Second
)

var (
	hasDraft = result{
		status: Deferred,
		reason: "there is a draft in its input box",
		fix:    "send or delete the draft (parley unit focus UNIT)",
	}
	notSubmitted = result{status: Failed, reason: "the line was pasted, but could not safely be submitted", fix: lookAtPane, mayRetry: true}
	lineVanished = result{status: Failed, reason: noProof.reason, fix: lookAtPane, mayRetry: true}
	enterIgnored = result{
		status: Failed,
		reason: "the line is in its input box, but Enter does not submit it",
		fix:    "submit it by hand (parley unit focus UNIT)",
	}
)

// terminal is a unit's pane, as the keys route uses it.
type terminal interface {
	look(ctx context.Context) view
	paste(ctx context.Context, line string) error
	enter(ctx context.Context) error
}

// keysRoute types a line into an input box. It pastes once, into an empty box, and presses
// Enter only while it sees that line there, alone, and no dialog.
type keysRoute struct {
	terminal terminal
	clock    clock
	// pasteDelay is how long the harness needs between drawing a paste and Enter.
	pasteDelay time.Duration
	// isPlainPrompt is set for a program whose screen parley knows only by its prompt.
	isPlainPrompt bool

	view   view // the latest
	pasted bool
}

func (s *Service) keysTo(t target, v view) *keysRoute {
	return &keysRoute{terminal: t, clock: s.clock, pasteDelay: t.harness.TUI.PasteDelay, isPlainPrompt: !t.hasHooks(), view: v}
}

func (k *keysRoute) staged() string { return k.view.Input }

func (k *keysRoute) probe(context.Context) (result, error) {
	switch {
	case k.view.Activity == harness.Working:
		return tryLater("it is working"), nil
	case k.view.Activity != harness.Ready && k.isPlainPrompt: // That is how it looks while it works.
		return tryLater(noInputBox.reason), nil
	case k.view.Activity != harness.Ready:
		return noInputBox, nil
	case k.view.Input != "":
		r := hasDraft
		r.blockingText = k.view.Input
		return r, nil
	case k.view.ignoresKeys:
		return failure(mux.ErrNoInput), nil
	}
	return proceed, nil
}

func (k *keysRoute) send(ctx context.Context, a attempt, isTaken func() bool) (result, error) {
	if !k.holdsLine(a) { // An earlier attempt may have pasted it.
		if r, err := k.paste(ctx, a); err != nil || r.stops() {
			return r, err
		}
	}
	for enters := range maxEnters {
		if err := k.terminal.enter(ctx); err != nil {
			return enterFailed(a, enters, err)
		}
		if r := k.awaitEnter(ctx, a, isTaken); r.stops() {
			return r, nil
		}
	}
	return enterIgnored, nil
}

// paste gives proceed once the line is seen in the input box.
func (k *keysRoute) paste(ctx context.Context, a attempt) (result, error) {
	if r, err := k.probe(ctx); err != nil || r.stops() {
		return r, err
	}
	if err := k.terminal.paste(ctx, a.line()); err != nil {
		return proceed, err
	}
	k.pasted = true
	isStaged := func() bool { return k.lookForLine(ctx, a) }
	staged := waitFor(ctx, k.clock, proofTimeout, isStaged)
	if staged && k.pasteDelay > 0 {
		k.clock.sleep(ctx, k.pasteDelay)
		staged = waitFor(ctx, k.clock, drawTimeout, isStaged)
	}
	if !staged {
		return notSubmitted, nil
	}
	return proceed, nil
}

// awaitEnter gives proceed if Enter was swallowed, and may be pressed again.
func (k *keysRoute) awaitEnter(ctx context.Context, a attempt, isTaken func() bool) result {
	if waitFor(ctx, k.clock, enterTimeout, isTaken) {
		return taken
	}
	// Either the line is still there, or the proof is slow. One look may catch a redraw.
	r := lineVanished
	waitFor(ctx, k.clock, proofTimeout-enterTimeout, func() bool {
		if isTaken() {
			r = taken
		} else if k.lookForLine(ctx, a) {
			r = proceed
		}
		return r != lineVanished
	})
	return r
}

func enterFailed(a attempt, earlierEnters int, err error) (result, error) {
	if a.kind == forMail && earlierEnters == 0 { // The next attempt finds the line there.
		return proceed, err
	}
	return result{status: Failed, reason: notSubmitted.reason + ": " + err.Error(), fix: lookAtPane}, nil
}

func (k *keysRoute) lookForLine(ctx context.Context, a attempt) bool {
	k.view = k.terminal.look(ctx)
	return k.holdsLine(a)
}

// holdsLine reports whether the latest view has the line in the input box, and nothing else.
func (k *keysRoute) holdsLine(a attempt) bool {
	shown := screen.Squeeze(k.view.Input)
	line := screen.Squeeze(a.line())
	// In a small pane the box scrolls, and shows only the end of what was pasted.
	isEndOfLine := k.pasted && shows(shown, a.token) && strings.HasSuffix(line, shown)
	return k.view.Activity == harness.Ready && (shown == line || isEndOfLine)
}

// shows reports whether text from a screen holds a token, which may be wrapped.
func shows(screenText, token string) bool { return strings.Contains(screen.Squeeze(screenText), token) }
