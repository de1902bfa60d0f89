package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parley/parley/internal/screen"
)

// recorded reads a screen that make screens took from a real program.
func recorded(t testing.TB, path string) (s screen.Screen) {
	content, err := os.ReadFile(path)
	facts, ansi, _ := strings.Cut(string(content), "\n")
	if s = screen.Parse(ansi); err != nil || json.Unmarshal([]byte(facts), &s) != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return s
}

func TestRecordedScreens(t *testing.T) {
	for _, h := range Builtin() {
		for name, want := range map[string]Sight{
			"idle": {Activity: Ready}, "fresh": {Activity: Ready, Fresh: true}, "draft": {Activity: Ready, Input: "half a thought"},
			"busy": {Activity: Working}, "permission": {Activity: Dialog}, "trust": {Activity: Dialog},
		} {
			if h.Name == "cursor" || h.Name == "opencode" && name == "trust" {
				continue
			}
			s := recorded(t, filepath.Join("testdata", h.Name, name+".screen"))
			for _, s.Cursor = range []int{s.Cursor, -1} {
				got := h.TUI.Read(s)
				if got.Activity == Dialog {
					got.Input = ""
				}
				if got.Fresh = got.Fresh && h.Hooks.Lazy; got != (Sight{want.Activity, want.Input, want.Fresh && h.Hooks.Lazy}) {
					t.Errorf("%s, %s, with the cursor at %d: got %+v", h.Name, name, s.Cursor, got)
				}
			}
			// No harness takes another's dialog for a place to type.
			for _, other := range Builtin() {
				if want.Activity == Dialog && other.TUI.Read(s).Activity == Ready {
					t.Errorf("%s reads the %s dialog of %s as ready", other.Name, name, h.Name)
				}
			}
		}
	}
}

func TestOnlyTheLiveInputBoxCounts(t *testing.T) {
	const rule = "────────\n"
	for ansi, want := range map[string]Sight{
		rule + "❯ \x1b[2mTry a suggestion\x1b[0m\n" + rule:          {Activity: Ready, Fresh: true},
		rule + "❯ \x1b[38;2;2;2;2mcoloured\n  draft\n" + rule:       {Activity: Ready, Input: "coloured\ndraft", Fresh: true},
		rule + "❯\n" + rule + strings.Repeat("more output\n", 10):   {},
		rule + "! shell mode\n" + rule:                              {},
		"A dialog that parley has never seen\n❯ 1. Delete it all\n": {},
	} {
		if got := readClaude(screen.Parse(ansi)); got != want {
			t.Errorf("%q: got %+v", ansi, got)
		}
	}
}

func TestDetect(t *testing.T) {
	for _, name := range Markers() {
		t.Setenv(name, "")
	}
	t.Setenv("CLAUDE_PROJECT_DIR", "/set/by/several")
	if host := Detect(); host != (Host{}) || len(agents) < 20 {
		t.Fatalf("a plain shell is %+v", host)
	}
	for _, a := range agents {
		for _, marker := range a.markers {
			name, value, _ := strings.Cut(marker, "=")
			if t.Setenv(name, value+"1"); Detect().CLI != a.cli || ShortName(a.cli) != a.name {
				t.Errorf("%s gives %+v", marker, Detect())
			}
			t.Setenv(name, "")
		}
	}
}

// The real program cannot be run, so this holds parley to Cursor's documentation.
func TestCursorsHooks(t *testing.T) {
	h := cursor()
	stop := h.Hooks.Events[3]
	call, err := h.Hooks.Parse(stop, []byte(`{"conversation_id":"c1","workspace_roots":["/src/app"],"status":"completed"}`))
	if said := h.Hooks.Say(stop, "mail").(object); err != nil || call.Session != "c1" || call.Dir != "/src/app" || said["followup_message"] != "mail" {
		t.Fatal(call, said, err)
	}
	if call, _ := claude().Hooks.Parse(stop, []byte(`{"session_id":"c1","cursor_version":"2.0"}`)); call.Moment != Ignored {
		t.Fatal("Cursor passes for Claude Code")
	}
}

func FuzzScreens(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*/*.screen")
	for _, path := range paths {
		s := recorded(f, path)
		f.Add(s.ANSI, s.Title, s.Cursor)
	}
	readers := []func(screen.Screen) Sight{func(s screen.Screen) Sight { return readPrompt(s, regexp.MustCompile(`^bot> $`)) }}
	for _, h := range Builtin() {
		readers = append(readers, h.TUI.Read)
	}
	f.Fuzz(func(t *testing.T, ansi, title string, cursor int) {
		s := screen.Parse(ansi)
		s.Title, s.Cursor = title, cursor
		for _, read := range readers {
			if sight := read(s); strings.Contains(sight.Input, "\x1b") || sight.Activity == Ready && !strings.ContainsAny(ansi, "❯›>*┃") {
				t.Fatalf("got %+v", sight)
			}
		}
	})
}
