package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// turn is a Claude Code session that has been prompted, and does not stop.
type turn struct {
	*rig.Box
	answers []string
}

func beginTurn(b *rig.Box) *turn {
	b.Write("~/transcript.jsonl", "")
	transcript := fmt.Sprintf(`"transcript_path":%q`, b.Path("~/transcript.jsonl"))
	b.With("SESSION_DIR="+b.Dir).Run("fire", "s1", "UserPromptSubmit", transcript)
	return &turn{Box: b}
}

func (s *turn) uses(tokens int) {
	const answer = `{"type":"assistant","timestamp":%q,"message":{"id":"a%d","usage":{"output_tokens":%d}}}` + "\n"
	s.answers = append(s.answers, fmt.Sprintf(answer, time.Now().Format(time.RFC3339Nano), len(s.answers), tokens))
	s.Write("~/transcript.jsonl", strings.Join(s.answers, ""))
}

func (s *turn) runs(args ...string) { s.Run(append([]string{"inside", "s1", "parley"}, args...)...) }

func (s *turn) commitsOn(branch string) {
	s.Run("git", "switch", "-qc", branch, "main")
	s.Write(branch, "")
	s.Run("git", "add", branch)
	s.Run("git", "commit", "-qm", branch)
}

func TestATaskHasTheTokensUsedWhileItWasHeld(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		s := beginTurn(taskBox(b))
		for _, id := range []string{"outer", "inner"} {
			b.Parley("task", "add", "Work", "--id", id)
		}
		s.uses(1)
		s.runs("task", "claim", "outer")
		s.uses(2000)
		s.runs("task", "claim", "inner")
		s.uses(30)
		s.commitsOn("inner")
		s.runs("task", "submit", "inner")
		s.uses(400)
		b.Parley("task", "drop", "outer")
		s.uses(50000)
		b.Parley("digest").At("usage").Want(t, "total.output_tokens=52431",
			"tasks.0.task=outer", "tasks.0.output_tokens=2400", "tasks.1.task=inner", "tasks.1.output_tokens=30")
		b.Parley("task", "show", "inner").Want(t, "usage.output_tokens=30")
	})
}

func TestThePersonIsToldOnceOfATaskThatOnlyTheyCanLand(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		s := beginTurn(taskBox(b))
		b.Parley("task", "add", "Work", "--id", "own", "--check", "true")
		s.runs("task", "claim", "own")
		s.commitsOn("own")
		s.runs("task", "submit", "own")
		b.Run("git", "switch", "-q", "main")
		for range 2 {
			b.Exits(1, rig.Stdout("a person runs: parley land own"), append([]string{"inside", "s1"}, runHeadless...)...)
		}
		b.Parley("digest").Want(t, "needs.0.kind=obstacle", "needs.0.next=parley land own")
		b.Parley("mail", "inbox", "--owner", "me").Want(t, "total=1")

		b.Parley("land", "own")
		rig.Contains(t, b.Run("parley", "digest"), "Nothing needs you")
		b.Parley("mail", "inbox", "--owner", "me").Want(t, "unread=0")
	})
}

func TestADialogsSummaryBeginsWithItsCommand(t *testing.T) {
	b := rig.NewBox(t)
	askToRun(b, "make deploy")
	b.Parley("digest").Want(t, `needs.0.summary=Bash: $ make deploy directory: "/src/app"`)
}

func TestAckingEverythingKeepsToTheCallersOwn(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		s := beginTurn(taskBox(b))
		elsewhere := filepath.Join(t.TempDir(), "other")
		b.Run("git", "init", "-q", elsewhere)
		b.Parley("report", "--ask", "Here?")
		b.Run("sh", "-c", `cd "$0" && parley report --ask 'There?'`, elsewhere)
		b.Parley("report", "--ask", "Here too?")

		s.runs("mail", "ack", "--all", "--owner", "me")
		b.Parley("digest").Want(t, "needs.0.summary=There?")
		b.Parley("mail", "inbox", "--owner", "me").Want(t, "unread=1")
		b.Parley("hub", "check")
	})
}

func TestWhatNeedsThePersonOutlastsAnUpgradeAnExportAndAPrune(t *testing.T) {
	beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--standing", "--handle", "me")
		b.Parley("unit", "register", "--handle", "job")
		b.As("job").Parley("report", "--ask", "Acked?")
		b.As("job").Parley("report", "--ask", "Why?")
		b.As("job").Parley("report", "--action", "drop", "--target", "db")
		b.Parley("mail", "ack", "m1", "m3", "--owner", "me")
		oldExport := b.Run("parley", "hub", "export")
		b.Upgrade()

		boxes := []*rig.Box{b}
		for _, export := range []string{oldExport, b.Run("parley", "hub", "export")} {
			restored := rig.NewBox(t)
			restored.Given(export).Parley("hub", "import")
			boxes = append(boxes, restored)
		}
		for _, box := range boxes {
			box.Parley("hub", "prune", "--older-than", "1ms")
			rig.Contains(t, box.Run("parley", "digest"), "Needs you (2)", "parley decision approve m3", "parley mail reply m2")
			box.Parley("hub", "check")
		}
	})
}
