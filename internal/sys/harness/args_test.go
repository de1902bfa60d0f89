package harness

import (
	"strings"
	"testing"
)

func TestCutFlag(t *testing.T) {
	for _, c := range []struct{ args, values, rest string }{
		{"a -s x b", "x", "a b"},
		{"-sx --sandbox=y --sandbox z", "x y z", ""},
		{"--search -s", "", "--search -s"},
	} {
		values, rest := cutFlag(strings.Fields(c.args), "--sandbox", "-s")
		if strings.Join(values, " ") != c.values || strings.Join(rest, " ") != c.rest {
			t.Errorf("%s: got %q and %q", c.args, values, rest)
		}
	}
}

func TestCodexIsGivenNoFlagTwice(t *testing.T) {
	for _, c := range []struct{ model, resume, args, want string }{
		{want: "codex --no-daemon -- go"},
		{resume: "id", args: "--no-daemon", want: "codex resume --no-daemon -- id go"},
		{model: "new", args: "--model=old", want: "codex --no-daemon -m new -- go"},
		{args: "-s read-only --remote r -sworkspace-write", want: "codex --remote r -s workspace-write -- go"},
	} {
		launch := Launch{Tuning: Tuning{Model: c.model}, Resume: c.resume, Prompt: "go", Session: Session{Args: strings.Fields(c.args)}}
		if got := strings.Join(startCodex(launch), " "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
