package top

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/work/land"
)

var update = flag.Bool("update", false, "write the golden screens")

// TestGoldenScreens keeps each screen's text once, since no palette may change it, and after it
// each palette's styles.
func TestGoldenScreens(t *testing.T) {
	palettes := []struct {
		name string
		palette
	}{{"dark", darkPalette}, {"light", lightPalette}, {"no colour", noColour}}
	hubs := []struct {
		name string
		app.Snapshot
	}{{"empty", app.Snapshot{Owner: "me"}}, {"200 units", crowdedHub()}}
	for id := range viewCount {
		var golden strings.Builder
		for _, terminal := range []size{{80, 24}, {160, 50}} {
			for _, h := range hubs {
				var text string
				for _, p := range palettes {
					d := openDesk(t, p.palette, terminal, h.Snapshot)
					d.visit(id)
					if id == agentsView {
						showDiffOrScreen(d)
					}
					d.wantWholeScreen()
					if text == "" {
						text = d.text()
						fmt.Fprintf(&golden, "-- %d by %d, %s --\n%s", terminal.width, terminal.height, h.name, withoutRepeats(text))
					}
					if d.text() != text {
						t.Errorf("in %s the text is:\n%s", p.name, d.text())
					}
					fmt.Fprintf(&golden, "%s:\n%s", p.name, stylesOf(d.View().Content))
				}
			}
		}
		wantGolden(t, strings.Fields(strings.ToLower(id.view().title))[0]+".golden", golden.String())
	}
}

func showDiffOrScreen(d *desk) {
	d.keys("j")
	found := detail{screen: "• Ran go test ./...\n  ok\n\n\n\n\n› Ask Codex to do anything"}
	if d.size.width >= wideColumns {
		d.keys("d")
		const change = "diff --git a/a b/a\n@@ -1 +1 @@\n same\n-old\n+\tnew"
		found = detail{diff: &land.Diff{Branch: "parley/worker-2", Onto: "main", Committed: change}}
	}
	d.Update(detailMsg{serial: d.preview.serial, detail: found})
}

func wantGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil || string(want) != got {
		t.Errorf("%s differs (%v); to see how, run go test -update, and then git diff", path, err)
	}
}

// withoutRepeats writes a run of equal lines once, with its length.
func withoutRepeats(screen string) string {
	var b strings.Builder
	lines := strings.Split(screen, "\n")
	for len(lines) > 0 {
		run := 1
		for run < len(lines) && lines[run] == lines[0] {
			run++
		}
		b.WriteString(strings.TrimRight(lines[0], " "))
		if run > 1 {
			fmt.Fprintf(&b, " ×%d", run)
		}
		b.WriteString("\n")
		lines = lines[run:]
	}
	return b.String()
}

var styledRun = regexp.MustCompile(`\x1b\[([0-9;]+)m([^\x1b]*)`)

// stylesOf lists each style with how many cells have it, and the first text that does.
func stylesOf(screen string) string {
	var order []string
	cells := map[string]int{}
	first := map[string]string{}
	for _, run := range styledRun.FindAllStringSubmatch(screen, -1) {
		style := run[1]
		if cells[style] == 0 {
			order = append(order, style)
			first[style] = ansi.Truncate(strings.TrimSpace(run[2]), 12, "")
		}
		cells[style] += width(run[2])
	}
	var b strings.Builder
	for _, style := range order {
		fmt.Fprintf(&b, "  %s ×%d %q\n", style, cells[style], first[style])
	}
	return b.String()
}

// wantWholeScreen checks that the screen fits the terminal, and has no control but its own styles.
func (d *desk) wantWholeScreen() {
	d.t.Helper()
	content := d.View().Content
	lines := strings.Split(content, "\n")
	if !d.size.isTiny() && len(lines) != d.size.height {
		d.t.Fatalf("%v has %d lines:\n%s", d.size, len(lines), d.text())
	}
	for _, line := range lines {
		if max(width(line), ansi.StringWidth(line)) > d.size.width {
			d.t.Fatalf("%v has the line %q", d.size, line)
		}
	}
	if found := forbidden.FindString(ownStyle.ReplaceAllString(content, "")); found != "" {
		d.t.Fatalf("the screen has %q:\n%q", found, content)
	}
}

var (
	ownStyle  = regexp.MustCompile(`\x1b\[((1|2|7|3[0-7]|[34]8;5;\d+);?)*m`)
	forbidden = regexp.MustCompile(`[\x00-\x09\x0b-\x1f\x7f-\x9f\p{Cf}\p{Zl}\p{Zp}]|\p{Mn}{3}`)
)
