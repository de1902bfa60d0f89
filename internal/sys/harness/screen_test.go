package harness

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/parley/parley/internal/sys/screen"
)

// recording is a screen that make screens took from a real program.
type recording struct {
	harness     Harness
	look, state string
	screen.Screen
}

func (r recording) String() string { return r.harness.Name + "/" + r.look + "/" + r.state }

func recordings(t testing.TB) (all []recording) {
	for _, h := range Builtin() {
		paths, _ := filepath.Glob(filepath.Join("testdata", h.Name, "*.txtar"))
		if len(paths) == 0 && h.Name != "cursor" {
			t.Fatalf("%s has no recorded screens", h.Name)
		}
		for _, path := range paths {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, file := range archive.Files {
				header, rows, _ := strings.Cut(string(file.Data), "\n")
				facts, title, _ := strings.Cut(header, " ")
				s := screen.Parse(rows)
				s.Title = title
				if err := json.Unmarshal([]byte(facts), &s); err != nil {
					t.Fatalf("%s: %v", path, err)
				}
				all = append(all, recording{harness: h, look: strings.TrimSuffix(filepath.Base(path), ".txtar"), state: file.Name, Screen: s})
			}
		}
	}
	return all
}

func takesKeys(state ScreenState) bool {
	// Working counts, since a sign of work that never moves is ignored.
	return state.Input == "" && (state.Activity == Ready || state.Activity == Working)
}

func (r recording) isDialog() bool { return r.state == "permission" || r.state == "trust" }

// isOccupied reports whether keys would land in a draft or a dialog.
func (r recording) isOccupied() bool {
	return slices.Contains([]string{"draft", "hidden-draft", "permission", "trust"}, r.state)
}

func TestRecordedScreens(t *testing.T) {
	for _, r := range recordings(t) {
		got := r.harness.TUI.Read(r.Screen)
		var right bool
		switch r.state {
		case "idle":
			right = got.Activity == Ready && got.Input == "" && !got.Fresh
		case "fresh":
			right = got.Activity == Ready && got.Input == "" && (got.Fresh || !r.harness.Hooks.StartsAtFirstPrompt)
		case "draft":
			right = got.Activity == Ready && got.Input == "half a thought"
		case "hidden-draft":
			right = got.Activity != Dialog && !takesKeys(got)
		case "busy":
			right = got.Activity == Working
		case "permission":
			right = got.Activity == Dialog
		case "trust":
			right = got.Activity == Dialog && strings.Contains(strings.ToLower(got.Input), "trust")
		}
		if !right {
			got.Conversation = "" // It is too long to print.
			t.Errorf("%s: got %+v", r, got)
		}
	}
}

// Not every multiplexer tells of the cursor, and a user can turn the title off.
func TestRecordedScreensWithLessToGoBy(t *testing.T) {
	for _, r := range recordings(t) {
		want := r.harness.TUI.Read(r.Screen)
		r.Title = ""
		if got := r.harness.TUI.Read(r.Screen); got.Activity != want.Activity {
			t.Errorf("%s with no title is %s", r, got.Activity)
		}
		r.Cursor = screen.Cursor{}
		r.Width = 0
		got := r.harness.TUI.Read(r.Screen)
		mayBeUnknown := r.look == "status-line" || r.look == "screen-reader"
		isUnsafe := r.isOccupied() && takesKeys(got)
		isExcused := mayBeUnknown && got.Activity == Unrecognised
		isMisread := got.Activity != want.Activity && !isExcused
		if isUnsafe || isMisread {
			t.Errorf("%s with no cursor is %s, with input %q", r, got.Activity, got.Input)
		}
	}
}

func TestNoHarnessTypesIntoAnothersDialog(t *testing.T) {
	for _, r := range recordings(t) {
		for _, other := range Builtin() {
			if r.isDialog() && takesKeys(other.TUI.Read(r.Screen)) {
				t.Errorf("%s would type into %s", other.Name, r)
			}
		}
	}
}

func TestScreensThatTakeNoKeys(t *testing.T) {
	const wakeUp = "[parley] You have new mail. (id abcdefghij)"
	at := func(row, column int) screen.Cursor {
		return screen.Cursor{Known: true, Visible: true, Row: row, Column: column}
	}
	for _, c := range []struct {
		name   string
		read   func(screen.Screen) ScreenState
		rows   string
		cursor screen.Cursor
		want   Activity
	}{
		{"a dialog that parley has never seen", readClaude, "Something new\n❯ 1. Delete it all\n", at(1, 0), Unrecognised},
		{"a field in a question", readClaude, "Which?\n  1. This\n❯ 2. Type something\n\nenter to select\n", at(2, 5), Dialog},
		{
			"a dialog over a draft", readClaude,
			" Do you want to proceed?\n  Send or clear your message to answer\n──\n❯ x\n──\n", at(3, 3), Dialog,
		},
		{"shell mode", readClaude, "❯ hello\n──\n!\n──\n", at(2, 2), Unrecognised},
		{"a question in the conversation", readCodex, "• Would you like to see the diff?\n\n» something new\n", at(2, 2), Unrecognised},
		{"a search of the history", readCodex, "› \x1b[2mAsk anything\x1b[0m\n\n  reverse-i-search:\n", at(2, 20), Unrecognised},
		{"shell mode below an old wake-up", readGemini, " > " + wakeUp + "\n\n ! rm notes\n\n", at(3, 0), Unrecognised},
		{"shell mode", readCopilot, "╻▄▄\n┃\n╹▀▀\n Shell · Manual Approval\n", at(1, 2), Unrecognised},
		{"shell mode", readOpenCode, "┃\n┃\n┃\n┃  Shell\n", at(1, 3), Unrecognised},
		{"a retry after a long error", readOpenCode, "┃\n┃\n┃\n┃  Build · m\n  #1]  co  ECONNRESET: The socket…\n", at(1, 3), Working},
		{"a picker over the box", readOpenCode, "   Search\n┃\n┃\n┃\n┃  Build · m\n", at(0, 3), Unrecognised},
	} {
		s := screen.Parse(c.rows)
		s.Cursor = c.cursor
		if got := c.read(s); got.Activity != c.want {
			t.Errorf("%s: got %+v in\n%s", c.name, got, s)
		}
	}
}

func TestGeminisPastedLineIsFound(t *testing.T) {
	for name, c := range map[string]struct {
		rows        string
		row, column int
	}{
		"after an Enter that became a new row":  {"──\n > new line\n\n──\n", 4, 0},
		"with the cursor left in an old prompt": {" > old line\n\n✦ OK\n\n > new line\n", 0, 11},
	} {
		s := screen.Parse(c.rows)
		s.Cursor = screen.Cursor{Known: true, Row: c.row, Column: c.column}
		if got := readGemini(s); got.Activity != Ready || got.Input != "new line" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestGeminisDraftGoesOnBelowABlankRow(t *testing.T) {
	got := readGemini(screen.Parse("▄▄\n > a line of parley's\n\n   and the person's\n▀▀\n workspace\n"))
	if got.Input != "a line of parley's\nand the person's" {
		t.Errorf("got %+v", got)
	}
}

func TestScreensThatTakeKeys(t *testing.T) {
	for _, c := range []struct {
		name        string
		read        func(screen.Screen) ScreenState
		rows        string
		row, column int
	}{
		{"a suggestion under the cursor", readClaude, "──\n❯ \x1b[7mT\x1b[0;2mry a test\x1b[0m\n──\n", 1, 2},
		{"a question in the conversation", readCodex, "• Would you like to see the diff?\n\n› \x1b[2mAsk anything\x1b[0m\n", 2, 2},
		{"an open sidebar", readCopilot, " one  │╻▄▄\n two  │┃\n      │╹▀▀\n", 1, 9},
		{"vim's normal mode", readGemini, " >   Press 'i' for INSERT mode.\n\n         workspace\n", 3, 0},
	} {
		s := screen.Parse(c.rows)
		s.Cursor = screen.Cursor{Known: true, Visible: true, Row: c.row, Column: c.column}
		if got := c.read(s); got.Activity != Ready || got.Input != "" {
			t.Errorf("%s: got %+v in\n%s", c.name, got, s)
		}
	}
}

// liveRows finds the part of a recording that is its input box or its dialog, with the
// row on each side that the program keeps clear or draws a border in.
func (r recording) liveRows() (from, to int) {
	end := len(trimBlankEnd(r.Lines))
	if r.isDialog() {
		question := r.harness.TUI.Read(r.Screen).Input
		asked := screen.Last(r.Lines, containing(question))
		if r.look == "status-line" && r.harness.Name == "copilot" {
			end = screen.Last(r.Lines, func(text string) bool { return strings.HasPrefix(text, "╰") }) + 1
			asked = screen.Last(r.Lines[:end], containing(question))
		}
		return max(asked-1, 0), end
	}
	var box inputBox
	switch r.harness.Name {
	case "claude":
		box, _ = findClaudeBox(r.Screen)
	case "codex":
		box, _ = findCodexBox(r.Screen)
	case "gemini":
		box, _ = findGeminiBox(r.Screen)
	case "opencode":
		box, _ = findOpenCodeBox(r.Screen)
	case "copilot":
		box, _ = findCopilotBox(r.Screen)
	}
	if len(box.rows) == 0 {
		return 0, end
	}
	return max(len(box.above)-1, 0), min(len(box.above)+len(box.rows)+1, len(r.Lines))
}

// Whatever is drawn above the input box, or in the status lines below it, never turns a
// dialog or a draft into a place to type, and never turns an empty box into a dialog.
func TestNothingAroundTheBoxMisleads(t *testing.T) {
	all := recordings(t)
	// The most misleading rows are those of other screens: empty boxes, dialogs and footers.
	var seen []screen.Line
	for _, r := range all {
		from, to := r.liveRows()
		seen = append(seen, r.Lines[from:min(to+2, len(r.Lines))]...)
	}
	const (
		marks  = `( {0,3}[❯›>*$!┃│╭╰●•✦─] ?){0,2}`
		phrase = `(1\. Yes|Do you want to proceed\?|esc to cancel|enter to confirm|\PC{0,9})`
	)
	anyRow := rapid.OneOf(
		rapid.SampledFrom(seen),
		rapid.Map(rapid.StringMatching(marks+phrase), func(text string) screen.Line {
			text = strings.TrimRight(text, " ")
			return screen.Line{Text: text, Solid: text}
		}),
	)
	flags := map[string]string{"rapid.checks": "3000", "rapid.nofailfile": "true", "rapid.seed": "1" + os.Getenv("PARLEY_SEED")}
	for name, value := range flags {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	for _, h := range Builtin() {
		own := slices.DeleteFunc(slices.Clone(all), func(r recording) bool { return r.harness.Name != h.Name || r.state == "busy" })
		if len(own) == 0 {
			continue
		}
		t.Run(h.Name, rapid.MakeCheck(func(t *rapid.T) {
			r := own[rapid.IntRange(0, len(own)-1).Draw(t, "recording")]
			from, to := r.liveRows()
			above := rapid.SliceOfN(anyRow, from, from).Draw(t, "above")
			below := rapid.SliceOfN(anyRow.Filter(r.mayFollowBox), 0, 12).Draw(t, "below")
			s := r.Screen
			s.Lines = slices.Concat(above, r.Lines[from:to], below)
			got := h.TUI.Read(s)
			isUnsafe := r.isOccupied() && takesKeys(got)
			isFalseDialog := !r.isOccupied() && got.Activity == Dialog
			if isUnsafe || isFalseDialog {
				t.Fatalf("%s is now %s, with input %q:\n%s", r, got.Activity, got.Input, s)
			}
		}))
	}
}

// mayFollowBox leaves out one row that nothing could tell from the real box: Gemini CLI's
// own mark, below it. Gemini CLI may keep no cursor in its box, and has no status line
// that a user writes.
func (r recording) mayFollowBox(row screen.Line) bool {
	return r.harness.Name != "gemini" || !slices.ContainsFunc(geminiBoxes, func(style boxStyle) bool { return style.begins(row) })
}

func FuzzScreens(f *testing.F) {
	for _, r := range recordings(f) {
		if r.look == "3.6-dark" || r.look == "screen-reader" {
			f.Add(r.ANSI, r.Title, r.Cursor.Known, r.Cursor.Visible, r.Cursor.Row, r.Cursor.Column)
		}
	}
	readCustom := func(s screen.Screen) ScreenState { return readPrompt(s, regexp.MustCompile(`^bot> $`)) }
	readers := []func(screen.Screen) ScreenState{readCustom}
	for _, h := range Builtin() {
		readers = append(readers, h.TUI.Read)
	}
	f.Fuzz(func(t *testing.T, ansi, title string, known, visible bool, row, column int) {
		s := screen.Parse(ansi)
		s.Title = title
		s.Cursor = screen.Cursor{Known: known, Visible: visible, Row: row, Column: column}
		hasMark := strings.ContainsAny(ansi, "❯›>*┃$") || strings.Contains(s.String(), "Prompt Indicator")
		for _, read := range readers {
			state := read(s)
			isFalselyReady := state.Activity == Ready && !hasMark
			if strings.Contains(state.Input, "\x1b") || isFalselyReady {
				t.Fatalf("got %+v", state)
			}
		}
	})
}
