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
func custom(name string, settings config.Harness) (Harness, error) {
	h := Harness{Name: name, Title: name, Install: "see [harness." + name + "] in " + config.File()}
	if len(settings.Headless) > 0 {
		h.Headless.Program = settings.Headless[0]
		h.Headless.Plan = func(Job) (Command, error) { return Command{Argv: settings.Headless}, nil }
	}
	if len(settings.Interactive) == 0 {
		return h, nil
	}
	ready, err := regexp.Compile(settings.Ready)
	if err != nil || ready.MatchString("") {
		return h, fault.New(fault.Usage,
			"%s: harness.%s needs a ready pattern that is a regular expression and does not match an empty line", config.File(), name).
			WithHint("write what its cursor line looks like when it waits for input: ready = '^%s> $'", name)
	}
	h.TUI = TUI{
		Start: func(l Launch) []string { return slices.Concat(settings.Interactive, l.Args) },
		Extra: settings.Args,
		Read:  func(s screen.Screen) ScreenState { return readPrompt(s, ready) },
	}
	return h, nil
}

// readPrompt reads the screen of a program that shows a prompt and takes a line.
func readPrompt(s screen.Screen, ready *regexp.Regexp) ScreenState {
	row := s.Cursor.Row
	if !s.Cursor.Known {
		row = len(trimBlankEnd(s.Lines)) - 1
	}
	if row < 0 || row >= len(s.Lines) || s.Lines[row].Text == "" {
		return ScreenState{}
	}
	width := max(s.Width, widestRow(s.Lines))
	line := s.Lines[row].Text
	for {
		if input, found := cutPrompt(line, ready); found {
			return ScreenState{Activity: Ready, Input: input}
		}
		// A full row above is the start of the same line, which has wrapped.
		isWrapped := row > 0 && ansi.StringWidth(s.Lines[row-1].Text) >= width-1
		if !isWrapped {
			return ScreenState{}
		}
		row--
		line = s.Lines[row].Text + line
	}
}

// cutPrompt returns what follows the shortest start of line that matches the ready pattern.
func cutPrompt(line string, ready *regexp.Regexp) (input string, found bool) {
	line += " " // A prompt may end in a space, which the screen does not keep.
	for end := range line {
		if ready.MatchString(line[:end]) {
			return strings.TrimSpace(line[end:]), true
		}
	}
	return "", ready.MatchString(line)
}
