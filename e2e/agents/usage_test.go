//go:build agents

package agents

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// costly is what each scripted answer reports. The model's other answers add under a thousand to any count.
var costly = rig.Tokens{Input: 10_000, CacheWrite: 3000, CacheRead: 20_000, Output: 5000, Reasoning: 2000}

func costing(steps ...rig.Step) []rig.Step {
	for i := range steps {
		steps[i].Tokens = costly
	}
	return steps
}

// isCostOf reports whether a usage in JSON is that of so many scripted answers.
func isCostOf(usage rig.JSON, answers int) bool {
	thousands := func(field string) int {
		count, _ := strconv.Atoi(usage.Text(field)) // A missing count is zero.
		return count / 1000
	}
	return thousands("input_tokens") == 13*answers && thousands("output_tokens") == 7*answers && thousands("cached_tokens") == 20*answers
}

func (w worker) hasUsed(answers int) {
	w.T.Helper()
	defer func() {
		if w.T.Failed() {
			w.T.Logf("its usage is %v", w.Unit("w").At("usage").Value)
		}
	}()
	rig.Eventually(w.T, fmt.Sprint("its usage is that of ", answers, " answers"), func() bool {
		return isCostOf(w.Unit("w").At("usage"), answers)
	})
}

// delegation has a subagent give one answer, between two of the session's.
func delegation(name string) []rig.Step {
	type input = map[string]any
	answer := rig.Step{Say: "Helped."}
	var call rig.Step
	switch name {
	case "claude":
		call = rig.Step{Tool: "Agent", Input: input{"description": "h", "subagent_type": "general-purpose", "prompt": "Help."}}
	case "codex":
		call = rig.Step{Tool: "multi_agent_v1/spawn_agent", Input: input{"message": "Help.", "fork_context": true}}
	case "gemini":
		call = rig.Step{Tool: "invoke_agent", Input: input{"agent_name": "generalist", "prompt": "Help."}}
	case "opencode":
		call = rig.Step{Tool: "task", Input: input{"description": "h", "subagent_type": "general", "prompt": "Help."}}
	case "copilot":
		call = rig.Step{Tool: "task", Input: input{"description": "h", "name": "h", "agent_type": "general-purpose", "prompt": "Help."}}
	}
	return costing(call, answer, answer)
}

// subscribe logs Claude Code in to a plan, whose limits have reset times.
func subscribe(b *rig.Box, m *rig.Model) {
	b.Set("~/.claude/settings.json", "env", map[string]string{"ANTHROPIC_BASE_URL": m.URL + "/claude", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"})
}

func wantResetNear(t *testing.T, got, want time.Time) {
	t.Helper()
	if got.Sub(want).Abs() > 2*time.Minute {
		t.Errorf("the limit resets at %v, and not %v", got, want)
	}
}

func (w worker) notices() (kinds string) {
	for _, message := range w.Parley("mail", "inbox", "--unread").List("messages") {
		kinds += message.Text("notice") + " "
	}
	return strings.TrimSpace(kinds)
}

// passTime brings forward the end of the worker's limit.
func (w worker) passTime() {
	w.SQL(`UPDATE unit SET since = since - 3600000, limit_resets_at = 0, wake_at = 1 WHERE state = 'limited'`)
	w.Unit("w")
}

func TestTokensAndLimitsInAPane(t *testing.T) {
	t.Parallel()
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		t.Parallel()
		if name == "claude" {
			subscribe(b, m)
		}
		w := spawnWorker(name, b, m)

		held := make(chan struct{})
		const mention = "API Error: 429 Too Many Requests. Usage limit reached for mock. You've hit your usage limit."
		m.On(name, "Count.", costing(rig.Step{Run: "ls", Also: "pwd"}, rig.Step{Say: mention, Until: held})...)
		w.Parley("unit", "nudge", "w", "-m", "Count.")
		w.hasUsed(1)
		close(held)
		w.Becomes("w", "idle")
		w.hasUsed(2)

		w.Parley("unit", "clear", "w")
		for _, message := range w.Parley("mail", "inbox", "--unread").List("messages") {
			w.Parley("mail", "ack", message.Text("id"))
		}
		reset := time.Now().Add(2 * time.Hour)
		m.SetLimit(&rig.Limit{ResetsAt: reset})
		w.Parley("unit", "nudge", "w", "-m", "Go on.")
		rig.Eventually(t, "the parent is told of the limit alone", func() bool { return w.notices() == "limited" })
		if name != "copilot" { // It keeps the time to itself.
			at, err := time.Parse(time.RFC3339, w.Unit("w").Text("limit_resets_at"))
			rig.Must(t, err)
			wantResetNear(t, at, reset)
		}
		rig.Contains(t, w.send("marigold").Want(t, "status=deferred").Text("reason"), "rate-limited")
		w.Parley("unit", "wait", "w").Want(t, "units.0.state=limited")

		m.SetLimit(nil)
		m.On(name, "marigold", delegation(name)...)
		switch name {
		case "opencode": // It sleeps until the reset, and then repeats its request by itself.
			w.Parley("unit", "interrupt", "w").Want(t, "status=taken")
			rig.Contains(t, w.notices(), "order-in-doubt")
		case "gemini": // Its dialog is for a person to answer.
			w.passTime()
			w.Becomes("w", "blocked")
			w.Press(w.pane, "2")
			w.Becomes("w", "limited")
			fallthrough
		default:
			w.passTime()
			rig.Contains(t, m.Hears(t, "Carry on with your work").New, "marigold", "Go on.")
		}
		w.hasUsed(5)
		rig.Eventually(t, "the notice is withdrawn", func() bool { return !strings.Contains(w.notices(), "limited") })

		if name == "claude" { // It is the quickest to be refused.
			w.Becomes("w", "idle")
			m.SetLimit(&rig.Limit{ResetsAt: reset})
			w.Parley("unit", "nudge", "w", "-m", "Go on.")
			w.Becomes("w", "limited")
			w.Parley("unit", "interrupt", "w").Want(t, "status=taken")
			w.Unit("w").Want(t, "state=idle")
		}
	})
}

var forkCommands = map[string]string{"claude": "/branch", "copilot": "/fork"}

func TestTokensAcrossAResumeACompactionAndAFork(t *testing.T) {
	if !isFullRun() {
		t.Skip("it runs only with PARLEY_REPEATS=full")
	}
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		t.Parallel()
		w := spawnWorker(name, b, m)
		answers := 0
		spend := func() {
			answers++
			m.On(name, numbered("spend", answers), costing(rig.Step{Say: "Spent."})...)
			w.send(numbered("spend", answers))
			w.hasUsed(answers)
			w.Becomes("w", "idle")
		}
		spend()
		w.resume(t)
		w.pane = w.Unit("w").Text("pane")
		spend()
		w.compact(t)
		if fork := forkCommands[name]; fork != "" {
			typeInto(b, w.pane, fork)
			time.Sleep(3 * time.Second)
		}
		spend()
	})
}

func TestADispatchOutlastsItsWorkersLimit(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	refusal := func(rig.Request) rig.Step {
		return rig.Step{Limit: &rig.Limit{ResetsAt: time.Now().Add(5 * time.Second)}}
	}
	m.On("codex", "your brief", rig.Step{From: refusal})
	m.On("codex", "Carry on with your work", costing(rig.Step{Run: "parley report --body finished"})...)
	result := b.Init().Parley("dispatch", "--harness", "codex", "--via", "channel", "--brief", "Work.")
	result.Want(t, "verdict=done", "result=finished")
	if !isCostOf(result.At("usage"), 1) {
		t.Errorf("the dispatch used %v", result.At("usage").Value)
	}
}

func TestAPaneThatKeepsRetryingIsLimited(t *testing.T) {
	t.Parallel()
	names := []string{"claude"}
	if isFullRun() { // Their pauses are long.
		names = append(names, "gemini", "opencode")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().Using(rig.RecentTmux).WithAgents(name)
			w := spawnWorker(name, b, m)
			m.SetLimit(&rig.Limit{})
			w.Parley("unit", "nudge", "w", "-m", "Go on.")
			w.Becomes("w", "limited")
			m.SetLimit(nil)
			w.Becomes("w", "idle")
		})
	}
}

func TestTokensAndLimitsHeadless(t *testing.T) {
	t.Parallel()
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		t.Parallel()
		if name == "claude" {
			subscribe(b, m)
		}
		b.Init()
		m.On(name, "Count.", costing(rig.Step{Tool: "no_such_tool"}, rig.Step{Say: "A 429 is a rate limit."})...)
		result := b.Parley("dispatch", "--harness", name, "--via", "headless", "--brief", "Count.")
		if !isCostOf(result.At("usage"), 2) {
			t.Errorf("the dispatch used %v", result.At("usage").Value)
		}
		rig.Contains(t, b.Run("parley", "hub", "export"), `"cached_tokens":40000`)

		m.SetLimit(&rig.Limit{ResetsAt: time.Now().Add(2 * time.Hour)})
		want := "is rate-limited until "
		timeout := "1m"
		switch name {
		case "opencode": // It would sleep for the two hours.
			if !isFullRun() {
				return
			}
			timeout = "15s"
			fallthrough
		case "copilot":
			want = "is rate-limited"
		}
		b.Exits(1, rig.Stderr(want), "parley", "dispatch", "--harness", name, "--via", "headless", "--timeout", timeout, "--brief", "Go on.")
	})
}
