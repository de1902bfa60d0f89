package harness

import (
	"regexp"
	"testing"

	"github.com/parley/parley/internal/sys/screen"
)

func TestThePromptOfACustomHarness(t *testing.T) {
	for rows, want := range map[string]ScreenState{
		"hello\nbot>\n":                {Activity: Ready},
		"bot> half\n":                  {Activity: Ready, Input: "half"},
		"bot> a long\nline\n":          {Activity: Ready, Input: "a longline"},
		"bot> go\nthinking about it\n": {},
		"":                             {},
	} {
		if got := readPrompt(screen.Parse(rows), regexp.MustCompile(`^bot> $`)); got != want {
			t.Errorf("%q: got %+v, want %+v", rows, got, want)
		}
	}
}
