package harness

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/screen"
)

// custom is a harness from the user's settings. It has no hooks, so its screen
// is the only proof of a wake-up.
func custom(name string, own config.Harness) (Harness, error) {
	h := Harness{Name: name, Title: name, Install: "see [harness." + name + "] in " + config.File()}
	if len(own.Headless) > 0 {
		h.Headless.Program = own.Headless[0]
		h.Headless.Plan = func(Job) (Command, error) { return Command{Argv: own.Headless}, nil }
	}
	if len(own.Interactive) == 0 {
		return h, nil
	}
	ready, err := regexp.Compile(own.Ready)
	if err != nil || ready.MatchString("") {
		return h, fault.New(fault.Usage, "%s: harness.%s needs a ready pattern that is a regular expression and does not match an empty line", config.File(), name).
			WithHint("write what its cursor line looks like when it waits for input: ready = '^%s> $'", name)
	}
	h.TUI = TUI{
		Start: func(l Launch) []string { return slices.Concat(own.Interactive, l.Args) },
		Extra: own.Args,
		Read:  func(s screen.Screen) ScreenState { return readPrompt(s, ready) },
	}
	return h, nil
}

// readPrompt reads a program that shows a prompt and takes a line.
func readPrompt(s screen.Screen, ready *regexp.Regexp) ScreenState {
	row := s.Cursor.Row
	if !s.Cursor.Known {
		row = len(tail(s.Lines, len(s.Lines))) - 1
	}
	if row < 0 || row >= len(s.Lines) {
		return ScreenState{}
	}
	widest := s.Width
	for _, line := range s.Lines {
		widest = max(widest, ansi.StringWidth(line.Text))
	}
	// Going up from the cursor, a row that is full is the same line, wrapped.
	for line := s.Lines[row].Text; line != ""; row-- {
		// The screen keeps no space at the end of a row, though the prompt may.
		spaced := line + " "
		for end := range spaced + " " {
			if ready.MatchString(spaced[:end]) {
				return ScreenState{Activity: Ready, Input: strings.TrimSpace(spaced[end:])}
			}
		}
		if row == 0 || ansi.StringWidth(s.Lines[row-1].Text) < widest-1 {
			break
		}
		line = s.Lines[row-1].Text + line
	}
	return ScreenState{}
}
