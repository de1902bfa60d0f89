package top

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/task"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func minutesAgo(n int) hub.Time {
	return hub.Time(noon.Add(-time.Duration(n) * time.Minute).UnixMilli())
}

// desk drives a model with a clock of its own. It runs none of the model's commands, so a job
// that has been started stays running.
type desk struct {
	*model
	t     *testing.T
	clock time.Time
	hub   app.Snapshot
}

func openDesk(t *testing.T, p palette, terminal size, s app.Snapshot) *desk {
	d := &desk{t: t, clock: noon}
	d.model = newModel(backend{showing: context.Background(), acting: context.Background()}, p, func() time.Time { return d.clock })
	d.harnesses = []string{"claude", "codex"}
	d.load(s)
	d.resize(terminal)
	d.pause()
	return d
}

func (d *desk) resize(terminal size) {
	d.Update(tea.WindowSizeMsg{Width: terminal.width, Height: terminal.height})
}

func (d *desk) pause() { d.clock = d.clock.Add(time.Second) }

func (d *desk) load(s app.Snapshot) {
	d.hub = s
	s.Query = d.query()
	s.Needs = slices.Clone(s.Needs)
	d.Update(loadedMsg{serial: d.loader.serial, snapshot: s})
}

// burst presses keys with no time between them. A name that is no special key's is typed.
func (d *desk) burst(names ...string) {
	special := map[string]tea.Key{
		"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "tab": {Code: tea.KeyTab}, "up": {Code: tea.KeyUp},
		"left": {Code: tea.KeyLeft}, "backspace": {Code: tea.KeyBackspace}, "pgdown": {Code: tea.KeyPgDown},
		"ctrl+j": {Code: 'j', Mod: tea.ModCtrl}, "ctrl+w": {Code: 'w', Mod: tea.ModCtrl},
	}
	for _, name := range names {
		if k, isSpecial := special[name]; isSpecial {
			d.Update(tea.KeyPressMsg(k))
			continue
		}
		for _, r := range name {
			d.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
}

// keys presses keys at a person's pace.
func (d *desk) keys(names ...string) {
	for _, name := range names {
		d.pause()
		d.burst(name)
	}
}

func (d *desk) visit(id viewID) {
	d.keys(fmt.Sprint(id + 1))
	d.load(d.hub)
}

func (d *desk) text() string { return ansi.Strip(d.View().Content) }

func (d *desk) sees(phrases ...string) {
	d.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(d.text(), phrase) {
			d.t.Fatalf("the screen lacks %q:\n%s", phrase, d.text())
		}
	}
}

func (d *desk) lacks(phrase string) {
	d.t.Helper()
	if strings.Contains(d.text(), phrase) {
		d.t.Fatalf("the screen has %q:\n%s", phrase, d.text())
	}
}

func (d *desk) wantJobs(titles ...string) {
	d.t.Helper()
	var started []string
	for _, j := range d.jobs {
		started = append(started, j.title)
	}
	if !slices.Equal(started, titles) {
		d.t.Fatalf("the jobs are %q, and not %q:\n%s", started, titles, d.text())
	}
}

func question(id mail.ID, words string) attention.Item {
	message := &mail.Message{ID: id, From: "lead", SentAt: minutesAgo(9), Unread: true, Body: "Both pass the tests."}
	message.Ask = []string{words}
	return attention.Item{ID: id.String(), Kind: attention.Question, Unit: "lead", Since: message.SentAt, Summary: words, Message: message}
}

func approval(id mail.ID, action, target string) attention.Item {
	message := &mail.Message{ID: id, From: "fixer", SentAt: minutesAgo(4), Unread: true, Body: "The suite is green."}
	message.Request = mail.Request{Action: action, Target: target}
	return attention.Item{
		ID: id.String(), Kind: attention.Approval, Unit: "fixer", Since: message.SentAt, Summary: action + " " + target,
		Message: message, Approvable: true,
	}
}

// blockedAt is a hub whose one unit waits at a dialog.
func blockedAt(id, command string) app.Snapshot {
	asked := &dialog.Dialog{ID: id, Tool: "Bash", Detail: command, Answerable: true}
	row := status.Row{
		ID: 1, Handle: "docs", Kind: unit.Session, Harness: "claude", State: unit.Blocked, Pane: "%1", Dialog: asked,
		Waiting: dialog.Summary("permission to use Bash: " + command), Seen: status.Time(minutesAgo(1)),
	}
	item := attention.Item{
		ID: "dialog-" + id, Kind: attention.Dialog, Unit: "docs", UnitID: 1, Since: minutesAgo(1), Dialog: asked,
		Summary: dialog.Summary("Bash: " + command),
	}
	return app.Snapshot{Owner: "me", Needs: []attention.Item{item}, Agents: []app.Agent{{Row: row, IsOpen: true}}}
}

// crowdedHub has 200 units, and some of everything else.
func crowdedHub() app.Snapshot {
	s := blockedAt("d1", "npm publish --access public &&\n  git push origin v2.1.0")
	s.Needs = append(s.Needs, approval(7, "deploy", "staging"), question(6, "May the API change?"),
		attention.Item{ID: "task-1", Kind: attention.StuckTask, Task: "t0", Since: minutesAgo(75), Summary: "Parse CSV: a check failed"})
	for i := 2; i <= 200; i++ {
		row := status.Row{
			ID: unit.ID(i), Handle: fmt.Sprint("worker-", i), Kind: unit.Session, Harness: "codex", State: unit.Exited,
			Pane: "%2", Seen: status.Time(minutesAgo(i)),
		}
		if i < 8 {
			row.State = []unit.State{unit.Limited, unit.Busy, unit.Busy, unit.Idle}[i/2]
			row.Task = fmt.Sprint("t", i)
		}
		s.Agents = append(s.Agents, app.Agent{Row: row, IsOpen: i < 8, Branch: "parley/" + row.Handle})
	}
	for i, state := range []task.State{task.Stuck, task.Submitted, task.Working, task.Ready, task.Waiting, task.Landed} {
		row := task.Row{ID: fmt.Sprint("t", i), Title: "Parse CSV, part " + fmt.Sprint(i), State: state, Checks: []string{"go test ./..."}}
		s.Tasks = append(s.Tasks, app.TaskSummary{Row: row, Key: task.Key(i + 1), Since: minutesAgo(75).UTC()})
	}
	s.Pending = map[mail.ID]bool{7: true}
	s.Unread = 2
	s.Inbox = []mail.Message{*s.Needs[1].Message, *s.Needs[2].Message, {ID: 5, From: "lead", SentAt: minutesAgo(300), Subject: "東京 is done"}}
	s.Events = []event.Event{
		{Seq: 3, T: minutesAgo(0), Agent: "me", Op: event.Landed, Data: []byte(`{"branch":"parley/a","onto":"main","sha":"0123456789"}`)},
		{Seq: 2, T: minutesAgo(1), Agent: "docs", Op: event.AwaitingInput, Data: []byte(`{"prompt":"permission to use Bash"}`)},
		{Seq: 1, T: minutesAgo(8), Agent: "docs", Op: event.Enrolled, Data: []byte(`{"harness":"claude"}`)},
	}
	return s
}
