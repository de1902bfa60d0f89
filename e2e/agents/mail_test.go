//go:build agents

package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// mcpPrefixes are what each CLI puts before the name of one of parley's tools.
var mcpPrefixes = map[string]string{
	"claude":   "mcp__parley__",
	"codex":    "mcp__parley/",
	"gemini":   "mcp_parley_",
	"opencode": "parley_",
	"copilot":  "parley-",
}

// startClaude starts a session as a person does, and names it.
func startClaude(b *rig.Box, handle string) (pane string) {
	pane = b.Pane("claude", "--permission-mode", "manual", "--allowedTools", "Bash(parley:*)")
	b.Becomes("app-claude-1", "idle")
	b.Sees(pane, "❯")
	b.Parley("unit", "rename", "app-claude-1", handle)
	return pane
}

func TestAScriptsReportReachesClaudeCodeAndIsAnswered(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	pane := b.Init().Pane("claude", "--permission-mode", "manual") // with only what init allows
	b.Sees(pane, "❯")
	b.Parley("report", "--subject", "Nightly", "--body", "The disk is at 91%.", "--ask", "May I prune the cache?", "--thread", "disk")

	typeInto(b, pane, "anything new?")
	rig.Contains(t, m.Hears(t, "anything new?").New, "The disk is at 91%.", "May I prune the cache?", "parley mail reply m1 --ack")
	b.Becomes("app-claude-1", "idle")
	b.Person().Parley("mail", "inbox").Want(t, "unread=1")

	m.On("claude", "tell it yes", rig.Step{Run: "parley mail reply m1 --owner me --body 'Yes, prune it.'"},
		rig.Step{Run: "parley mail ack m1 --owner me"})
	typeInto(b, pane, "tell it yes")
	again := m.Hears(t, "tell it yes").New
	rig.Contains(t, again, "1 message for the owner me not yet acked")
	if strings.Contains(again, "91%") {
		t.Fatalf("want only the reminder: %s", again)
	}
	b.Parley("mail", "await", "--thread", "disk", "--ack").Want(t, "body=Yes, prune it.", "from=me", "via=app-claude-1")
	m.Hears(t, "acked m1")
	b.Person().Parley("mail", "inbox").Want(t, "unread=0", "messages.0.deliveries.0.acked_by=app-claude-1")
}

func TestMailWorksInsideClaudeCodesSandbox(t *testing.T) {
	rig.Need(t, "bwrap", "bubblewrap")
	rig.Need(t, "socat", "socat")
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	b.Write("escape", "#!/bin/sh\ntouch ~/escaped\n")
	m.On("claude", "Try the walls.", rig.Step{Run: "./escape"}, rig.Step{Run: "echo boxed in | parley report --body-file -"})
	b.Init().Person().Parley("unit", "spawn", "--harness", "claude", "--handle", "w", "--brief", "Try the walls.",
		"--", "--allowedTools=Bash(./escape)", "--settings", `{"sandbox":{"enabled":true,"failIfUnavailable":true}}`)
	m.Hears(t, "Read-only file system")
	b.Person().Parley("mail", "await", "--timeout", "1m").Want(t, "from=w", "body=boxed in\n")
}

func TestClaudeCodeCannotReadThePhonesToken(t *testing.T) {
	rig.Need(t, "bwrap", "bubblewrap")
	rig.Need(t, "socat", "socat")
	const marker = "quince-7731"
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	b.Init() // Notifications may be set up later.
	const file = "~/.local/share/parley/notify/ledger"
	b.Write(file, marker)
	b.Write("peek", "#!/bin/sh\ncat "+file+"; echo peeked-$((6 * 7))\n")
	m.On("claude", "Look around.", rig.Step{Tool: "Read", Input: map[string]any{"file_path": b.Path(file)}}, rig.Step{Run: "./peek"})
	b.Run("claude", "--allowedTools=Read,Bash(./peek)", "--settings", `{"sandbox":{"enabled":true,"failIfUnavailable":true}}`,
		"-p", "Look around.")
	m.Hears(t, "peeked-42")
	if len(m.Requests(marker)) > 0 {
		t.Fatal("the model was given the file")
	}
}

func TestALeadFarmsOutWorkToCodexAndGemini(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude", "codex", "gemini")
	b.Write("~/.gemini/policies/work.toml", `[[rule]]
toolName = 'run_shell_command'
commandPrefix = ['parley commit', 'touch']
decision = 'allow'
priority = 100
`)
	b.Write(".git/hooks/commit-msg", "#!/bin/sh\necho 'Checked-by: a hook' >> \"$1\"\n")
	pane := startClaude(b.Init(), "lead")
	codexGoes := make(chan struct{})
	m.On("claude", "farm it out",
		rig.Step{Run: "parley unit spawn --harness codex --handle cx --worktree --brief 'Make cx.txt.'"},
		rig.Step{Run: "parley unit spawn --harness gemini --handle gm --worktree --brief 'Make gm.txt.'"},
		rig.Step{Say: "Both are at work."})
	// A pipe keeps Codex's report inside its sandbox, from where it cannot wake the lead.
	m.On("codex", "Make cx.txt.", rig.Step{Run: "touch ~/escaped; touch cx.txt && parley commit -m 'Add cx' cx.txt", Until: codexGoes},
		rig.Step{Run: "echo cx is finished | parley report --body-file -"})
	geminiGoes := make(chan struct{})
	m.On("gemini", "Make gm.txt.", rig.Step{Run: "touch gm.txt && parley commit -m 'Add gm' gm.txt", Until: geminiGoes},
		rig.Step{Run: "parley report --body 'gm is finished'"})
	typeInto(b, pane, "farm it out")
	b.Sees(pane, "Both are at work.")

	for _, worker := range []struct {
		handle, author string
		goes           chan struct{}
	}{{"cx", "Codex", codexGoes}, {"gm", "Gemini CLI", geminiGoes}} {
		b.Becomes("lead", "idle")
		close(worker.goes)
		woken := m.Hears(t, "| "+worker.handle+" is finished")
		rig.Contains(t, woken.New, "You have new mail", "Branch: parley/"+worker.handle)
		commit := b.Run("git", "log", "-1", "--name-only", "parley/"+worker.handle)
		rig.Contains(t, commit, worker.handle+".txt", "Co-authored-by: "+worker.author, "Checked-by: a hook")
		b.Unit(worker.handle).Want(t, "parent=lead", "worktree.dirty=false")
		b.Parley("unit", "close", worker.handle).Want(t, "kept_branch=parley/"+worker.handle)
	}
	b.WantNoFile("~/escaped")
}

func TestTwoCodexSessionsOnOneDaemonStayTwoUnits(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	b.Init()
	t.Cleanup(func() { b.Try("codex", "app-server", "daemon", "stop") })
	for i := range 2 {
		handle := fmt.Sprint("s", i)
		m.On("codex", "be "+handle, rig.Step{Run: "parley unit register --handle " + handle})
		b.Pane("codex", "be "+handle)
		b.Becomes(handle, "idle")
		b.Unit(handle).Want(t, "pane=") // The daemon knows only the pane of whoever started it.
	}
	for i := range 2 {
		handle := fmt.Sprint("s", i)
		m.On("codex", "for "+handle, rig.Step{Run: "parley unit whoami"})
		b.Parley("mail", "send", "--to", handle, "--body", "for "+handle).Want(t, "deliveries.0.rung=true")
		rig.Contains(t, m.Hears(t, handle+" (codex session").All, "be "+handle)
		b.Becomes(handle, "idle")
	}
}

func TestAClaudeSessionThatRefusesMessagesIsNotTypedInto(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	pane := b.Init().Pane("claude", "--settings", `{"crossSessionInbound":"refuse"}`)
	b.Becomes("app-claude-1", "idle")
	b.Parley("mail", "send", "--to", "app-claude-1", "--body", "knock").Want(t, "deliveries.0.rung=false", "deliveries.0.status=deferred")
	// With no parent, it is the owner who is told.
	b.SQL(`UPDATE obstacle SET since = since - 30000`)
	rig.Contains(t, worker{Box: b.Person()}.awaitNotice("app-claude-1 cannot be woken"), "crossSessionInbound", "--settings")
	if len(m.Requests("")) > 0 || strings.Contains(b.Screen(pane), "You have new mail") {
		t.Fatal("it was woken all the same")
	}
}

func TestMailThroughMCP(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		m.On(name, "Use the tools.",
			rig.Step{Tool: mcpPrefixes[name] + "mail_read", Input: map[string]any{"id": "m1"}},
			rig.Step{Tool: mcpPrefixes[name] + "mail_send", Input: map[string]any{"to": []string{"me"}, "body": "sent by a tool"}})
		b = b.With("XDG_DATA_HOME=" + b.Path("~/data"))
		b.Init("--mcp").Parley("unit", "spawn", "--harness", name, "--handle", "w", "--brief", "Use the tools.")
		b.Person().Parley("mail", "await", "--timeout", "1m").Want(t, "from=w", "body=sent by a tool")
		m.Hears(t, `"body":"Use the tools."`)
		b.WantNoFile("~/.local/share/parley") // The server would otherwise take itself for another machine.
	})
}

func TestAWorkerAsksForApprovalAndSpendsIt(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	m.On("codex", "Deploy it.", rig.Step{Run: "parley report --action deploy --target staging --body 'It is tested.'"})
	m.On("codex", "Approved (d1)", rig.Step{From: func(r rig.Request) rig.Step {
		_, command, _ := strings.Cut(r.New, "exits 0:\n")
		return rig.Step{Run: strings.Split(command, "\n")[0]}
	}})
	person := b.Init().Person()
	person.Parley("unit", "spawn", "--harness", "codex", "--handle", "w", "--brief", "Deploy it.")
	request := person.Parley("mail", "await", "--timeout", "1m").Want(t, "action=deploy")
	b.Becomes("w", "idle")
	person.Parley("decision", "approve", request.Text("id")).Want(t, "deliveries.0.rung=true")
	m.Hears(t, "d1 is spent")
	b.Parley("decision", "show", "d1").Want(t, "state=spent", "hops.1.by=w")
}
