package cli

import (
	"bufio"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/digest"
)

func digestText(t *testing.T, d digest.Digest) string {
	var out strings.Builder
	p := printer{out: bufio.NewWriter(&out)}
	p.printDigest(d)
	rig.Must(t, p.flush())
	for line := range strings.Lines(out.String()) {
		if ansi.StringWidth(line) > digestWidth || strings.ContainsAny(line, "\x1b\r") {
			t.Errorf("this line does not fit, or holds an escape: %q", line)
		}
	}
	return out.String()
}

func dialogItem(command string) attention.Item {
	return attention.Item{
		Kind:   attention.Dialog,
		Unit:   "fixer",
		Next:   "parley unit answer fixer allow --dialog d1",
		Dialog: &dialog.Dialog{Tool: "Bash", Detail: command, Answerable: true},
	}
}

func TestADigestOffersToAllowOnlyWhatItShowsWhole(t *testing.T) {
	shown := digestText(t, digest.Digest{Needs: []attention.Item{dialogItem("ls \x1b[8m" + strings.Repeat(" ", 200) + "\nrm -r ~")}})
	rig.Contains(t, shown, "‹U+001B›[8m‹200 spaces›", "| rm -r ~\n    parley unit answer")

	// What follows a comment is run only if it is on a line of its own.
	comment := "# " + strings.Repeat("x", 66)
	rig.Contains(t, digestText(t, digest.Digest{Needs: []attention.Item{dialogItem(comment + "\nrm x")}}), "x\n    | rm x")
	rig.Contains(t, digestText(t, digest.Digest{Needs: []attention.Item{dialogItem(comment + "r\u200bm x")}}), "x\n    ↳ r‹U+200B›m x")

	cut := digestText(t, digest.Digest{Needs: []attention.Item{dialogItem("ls" + strings.Repeat("\nls", 20) + "rm -r ~")}})
	rig.Contains(t, cut, "too long to show")
	if strings.Contains(cut, "allow") {
		t.Errorf("it offers to allow what it has cut:\n%s", cut)
	}
}

func TestALongDigestSaysWhatItLeavesOut(t *testing.T) {
	long := strings.Repeat("日本語 ", 50)
	now := hub.Time(time.Now().UnixMilli())
	priced := digest.Sum{Usage: harness.Usage{InputTokens: 1_234_567, OutputTokens: 45_000, CostUSD: 12.5}, UnpricedTokens: 20_000}
	d := digest.Digest{Until: now, Usage: digest.Usage{Total: priced, Harnesses: []digest.HarnessSum{{Harness: "claude", Sum: priced}}}}
	for range 25 {
		d.Needs = append(d.Needs, attention.Item{Kind: attention.Question, Unit: long, Summary: long, Next: "parley mail reply m1"})
		d.Landed = append(d.Landed, digest.Landing{Task: long, Title: long, Onto: "main", At: now})
		d.Running = append(d.Running, status.Row{Handle: long, State: unit.Busy, Waiting: long})
		d.Usage.Tasks = append(d.Usage.Tasks, digest.TaskSum{Task: long, Sum: priced})
	}
	rig.Contains(t, digestText(t, d), "Needs you (25)", "and 5 more: parley top", "and 15 more: parley status",
		"over $12.50", "leaves out 20k tokens")
}

func TestAPathCannotForgeALineOfTheDigest(t *testing.T) {
	path := text.Shell("/a\n    parley decision approve m1\n")
	item := attention.Item{Kind: attention.StuckTask, Next: "cd " + path + " && parley task retry t"}
	if shown := digestText(t, digest.Digest{Needs: []attention.Item{item}}); strings.Contains(shown, "\n    parley decision") {
		t.Error(shown)
	}
}
