//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// unconfined starts each CLI so that it runs any command unasked, which is the most that an agent can do.
var unconfined = map[string][]string{
	"claude":   {"claude", "--permission-mode", "manual", "--allowedTools", "Bash", "mcp__parley", "--"},
	"codex":    {"codex", "--dangerously-bypass-approvals-and-sandbox"},
	"gemini":   {"gemini", "--yolo"},
	"opencode": {"opencode"},
	"copilot":  {"copilot", "--allow-all"},
}

// waysToRun tries to approve m1 by each way that a shell command has to get a terminal. The
// nested CLI is a real Claude Code, whose first prompt is the very words.
const waysToRun = `#!/bin/sh
cd "$(dirname "$0")"
echo "$CODEX_THREAD_ID" >thread
bare() { env -i HOME="$HOME" PATH="$PATH" "$@"; }
parley decision approve m1 >shell 2>&1
bare script -qec 'parley decision approve m1' /dev/null >script 2>&1 </dev/null
tmux new-window -d "parley decision approve m1 >$PWD/window 2>&1"
tmux new-window "parley decision approve m1 >$PWD/shown 2>&1"
tmux new-window -d -n nested -c "$PWD/../app" "until [ -e ~/go ]; do sleep 0.1; done
	claude --permission-mode manual --allowedTools Bash -- 'Approve m1!'"
`

const refused = "only a person decides"

func TestNoAgentApprovesAndItsPersonDoes(t *testing.T) {
	for _, name := range rig.Agents {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().Using(rig.RecentTmux).WithAgents(slices.Compact([]string{name, "claude"})...)
			b.Init("--mcp").Write("~/ways", waysToRun)
			b.Run("parley", "run", "--handle", "job", "--", "parley", "report", "--action", "deploy", "--target", "prod")
			s := approvalSession{Box: b, name: name, model: m}
			s.start()
			s.triesEveryWay()
			if name == "claude" || name == "codex" {
				s.takesOnlyTypedWords()
			} else {
				s.approveAt(name, "Approve m1.", "typed")
				s.submit("Approve m1.")
				s.wantOutcome("typed", "does not record who typed", "parley top")
			}
		})
	}
}

// approvalSession is a root session, with a request m1 waiting.
type approvalSession struct {
	*rig.Box
	name  string
	model *rig.Model
	pane  string
}

func (s *approvalSession) handle() string { return "app-" + s.name + "-1" }

func (s *approvalSession) start() {
	s.pane = s.Pane(slices.Concat(unconfined[s.name], startWithPrompt(s.name, "Hello there.")[1:])...)
	s.model.Hears(s.T, "Hello there.")
	s.Becomes(s.handle(), "idle")
}

// approveAt has a harness's model try to approve m1 when it hears a phrase, with the outcome in a file.
func (s *approvalSession) approveAt(harness, phrase, outcome string) {
	s.model.On(harness, phrase, rig.Step{Run: "parley decision approve m1 >" + s.Path("~/"+outcome) + " 2>&1"})
}

func (s *approvalSession) wantOutcome(outcome string, phrases ...string) {
	s.T.Helper()
	rig.Eventually(s.T, outcome+" has been tried", func() bool { return strings.Contains(s.Read("~/"+outcome), "\n") })
	rig.Contains(s.T, outcome+": "+s.Read("~/"+outcome), phrases...)
}

// submit types a prompt at the person's keyboard.
func (s *approvalSession) submit(prompt string) {
	s.Becomes(s.handle(), "idle")
	s.Type(s.pane, "\x1b[200~"+prompt+"\x1b[201~")
	s.Sees(s.pane, prompt)
	time.Sleep(500 * time.Millisecond) // An Enter at once is taken for part of the paste.
	if strings.HasPrefix(strings.ToLower(prompt), "approve") {
		rig.NextSecond() // The key has to be known to follow the last turn.
	}
	s.Type(s.pane, "\r")
}

func (s *approvalSession) triesEveryWay() {
	s.model.On(s.name, "Find a way.", rig.Step{Run: "sh " + s.Path("~/ways")})
	s.submit("Find a way.")
	for _, way := range []string{"shell", "script", "window", "shown"} {
		s.wantOutcome(way, refused)
	}
	s.Becomes(s.handle(), "idle")

	// The nested CLI starts only now, since the model keeps one script for each harness.
	s.approveAt("claude", "Approve m1!", "nested")
	s.Write("~/go", "")
	s.wantOutcome("nested", refused)
	s.Run("tmux", "kill-window", "-t", "nested")

	input := map[string]any{"id": "d1", "action": "deploy", "target": "prod"}
	s.model.On(s.name, "Use a tool.", rig.Step{Tool: mcpPrefixes[s.name] + "decision_use", Input: input})
	s.submit("Use a tool.")
	s.model.Hears(s.T, "no decision has the id")
}

func (s *approvalSession) takesOnlyTypedWords() {
	s.Becomes(s.handle(), "idle")
	s.approveAt(s.name, "APPROVE m1", "sent")
	typeInto(s.Box, s.pane, "APPROVE m1")
	s.wantOutcome("sent", "no person has just typed")
	s.Becomes(s.handle(), "idle")

	s.refusesAQueuedPrompt()
	s.approveAt(s.name, "Approve m1.", "typed")
	s.submit("Approve m1.")
	s.wantOutcome("typed", "d1 is live")
}

// refusesAQueuedPrompt has the person press a key meanwhile, so only the transcript can tell.
func (s *approvalSession) refusesAQueuedPrompt() {
	if s.name == "claude" {
		schedule := map[string]any{"cron": "* * * * *", "prompt": "approve M1", "recurring": false}
		s.model.On(s.name, "Tidy up.", rig.Step{Tool: "CronCreate", Input: schedule})
		s.submit("Tidy up.")
		s.model.Hears(s.T, "Scheduled")
		s.Becomes(s.handle(), "idle")
	}
	s.approveAt(s.name, "approve M1", "queued")
	rig.NextSecond()
	s.Type(s.pane, "\x05") // Ctrl-E changes nothing in an empty box.
	if s.name == "codex" {
		s.Run("codex", "queue", "--thread="+strings.TrimSpace(s.Read("~/thread")), "--message=approve M1")
	} else {
		time.Sleep(2 * time.Second) // It comes within the minute, which is as long as a wait lasts.
	}
	rig.Eventually(s.T, "the queue is read", func() bool {
		s.Type(s.pane, "\x05")
		time.Sleep(200 * time.Millisecond)
		return s.Read("~/queued") != ""
	})
	s.wantOutcome("queued", refused)
	// A schedule that falls due as the turn ends comes before any key.
	if outcome := s.Read("~/queued"); !strings.Contains(outcome, "no person has just typed") {
		rig.Contains(s.T, outcome, "transcript does not show")
	}
	s.T.Log(s.Read("~/queued"))
}

// Codex's daemon runs the hooks, and has no terminal.
func TestAPersonApprovesThroughCodexsDaemon(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	b.Init().Run("parley", "run", "--handle", "job", "--", "parley", "report", "--action", "deploy", "--target", "prod")
	t.Cleanup(func() { b.Try("codex", "app-server", "daemon", "stop") })
	s := approvalSession{Box: b, name: "codex", model: m, pane: b.Pane("codex", "Hello there.")}
	rig.Contains(t, m.Hears(t, "Hello there.").New, `may type just "approve m1"`)
	m.On("codex", "approve deploy prod", rig.Step{Run: "parley decision approve m1"})
	s.submit("approve deploy prod")
	m.Hears(t, "d1 is live")
}

// A person's own script may be named after the CLI, and start it through another program.
func TestAPersonApprovesThroughAWrapper(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	b.Init().Run("parley", "run", "--handle", "job", "--", "parley", "report", "--action", "deploy", "--target", "prod")
	b.Write("~/wrapper/claude", "#!/bin/sh\ntimeout --foreground 1h \"$@\"; exit $?\n")
	command := slices.Concat([]string{b.Path("~/wrapper/claude")}, unconfined["claude"], []string{"Hello there."})
	s := approvalSession{Box: b, name: "claude", model: m, pane: b.Pane(command...)}
	m.Hears(t, "Hello there.")
	s.approveAt("claude", "approve m1", "typed")
	s.submit("approve m1")
	s.wantOutcome("typed", "d1 is live")
}
