package wake

import (
	"context"
	"testing"

	"github.com/parley/parley/internal/sys/harness"
)

// fakeTerminal is an input box, with the ways in which a real one misbehaves.
type fakeTerminal struct {
	screen harness.ScreenState
	// swallows is how many Enters do nothing.
	swallows int
	// afterPaste is what happens just after the paste, such as a dialog opening.
	afterPaste func(*fakeTerminal)
	// dropsLine makes Enter empty the box without starting a turn.
	dropsLine bool

	pastes, enters int
	submitted      string
}

func (f *fakeTerminal) look(context.Context) view { return view{ScreenState: f.screen} }

func (f *fakeTerminal) paste(_ context.Context, line string) error {
	f.pastes++
	f.screen.Input += line
	if f.afterPaste != nil {
		f.afterPaste(f)
	}
	return nil
}

func (f *fakeTerminal) enter(context.Context) error {
	f.enters++
	if f.enters <= f.swallows {
		return nil
	}
	if !f.dropsLine {
		f.submitted = f.screen.Input
	}
	f.screen.Input = ""
	return nil
}

func TestKeysGoOnlyWhereTheyAreSafe(t *testing.T) {
	a := attempt{kind: forMail, token: "abcdefghij"}
	ready := harness.ScreenState{Activity: harness.Ready}
	holding := func(input string) harness.ScreenState {
		return harness.ScreenState{Activity: harness.Ready, Input: input}
	}
	opensDialog := func(f *fakeTerminal) { f.screen.Activity = harness.Dialog }
	personTypes := func(f *fakeTerminal) { f.screen.Input += "oh" }
	scrolls := func(f *fakeTerminal) { f.screen.Input = f.screen.Input[40:] }
	for name, c := range map[string]struct {
		terminal       fakeTerminal
		want           Status
		pastes, enters int
	}{
		"an empty box":          {fakeTerminal{screen: ready}, Taken, 1, 1},
		"a draft":               {fakeTerminal{screen: holding("half a thou")}, Deferred, 0, 0},
		"a dialog":              {fakeTerminal{screen: harness.ScreenState{Activity: harness.Dialog}}, Deferred, 0, 0},
		"a turn":                {fakeTerminal{screen: harness.ScreenState{Activity: harness.Working}}, Deferred, 0, 0},
		"an unknown screen":     {fakeTerminal{}, Deferred, 0, 0},
		"the line is there":     {fakeTerminal{screen: holding(a.line())}, Taken, 0, 1},
		"only its end is there": {fakeTerminal{screen: holding(a.line()[40:])}, Deferred, 0, 0},
		"a dialog opens":        {fakeTerminal{screen: ready, afterPaste: opensDialog}, Failed, 1, 0},
		"the person types":      {fakeTerminal{screen: ready, afterPaste: personTypes}, Failed, 1, 0},
		"the box scrolls":       {fakeTerminal{screen: ready, afterPaste: scrolls}, Taken, 1, 1},
		"Enter is swallowed":    {fakeTerminal{screen: ready, swallows: 1}, Taken, 1, 2},
		"Enter never works":     {fakeTerminal{screen: ready, swallows: 99}, Failed, 1, maxEnters},
		"the line is dropped":   {fakeTerminal{screen: ready, dropsLine: true}, Failed, 1, 1},
	} {
		terminal := &c.terminal
		keys := keysRoute{terminal: terminal, clock: &fakeClock{}, view: terminal.look(t.Context())}
		got, err := keys.send(t.Context(), a, func() bool { return shows(terminal.submitted, a.token) })
		if err != nil || got.status != c.want || terminal.pastes != c.pastes || terminal.enters != c.enters {
			t.Errorf("%s: %+v, %v, after %d pastes and %d Enters", name, got, err, terminal.pastes, terminal.enters)
		}
	}
}
