package e2e

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/rig"
)

func TestMCP(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--standing", "--handle", "me")
		session := connectMCP(t, b)
		call := func(name string, arguments object) rig.JSON {
			t.Helper()
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
			rig.Must(t, err)
			answer := rig.ParseJSON(result.Content[0].(*mcp.TextContent).Text)
			if result.IsError != (answer.Text("error") != "") {
				t.Fatalf("%s: %v", name, result.Content[0])
			}
			return answer
		}
		// Even with nothing in its environment, the server is not taken for a shell.
		call("mail_inbox", object{"owner": "me"}).Want(t, "error.code=refused")
		// This process is the harness: the parent of the hook and of the server.
		b.Run("fire", "s", "UserPromptSubmit")
		call("who", nil).Want(t, "you=app-claude-1")
		call("report", object{"body": "Tested.", "action": "deploy", "target": "prod"}).Want(t, "id=m1", "deliveries.0.to=me")
		b.Person().Parley("decision", "approve", "m1")
		call("mail_read", nil).Want(t, "id=m2", "unread=true")
		call("decision_use", object{"id": "d1", "action": "deploy", "target": "prod"}).Want(t, "state=spent")
		call("decision_use", object{"id": "d1", "action": "deploy", "target": "prod"}).Want(t, "error.code=conflict")
		call("mail_send", object{"reply_to": "m2", "body": "Deployed."}).Want(t, "thread=m1", "deliveries.0.to=me")
		call("mail_send", object{"to": []string{"mee"}, "body": "b"}).Want(t, "error.code=not-found")
		call("mail_ack", object{"ids": []string{"m2"}}).Want(t, "acked.0=m2")
		call("mail_inbox", nil).Want(t, "total=1", "unread=0")
		call("mail_inbox", object{"search": "deployed"}).Want(t, "messages.0.id=m3")
		call("mail_read", object{"thread": "m1"}).Want(t, "messages.2.body=Deployed.")
		call("mail_send", object{"reply_to": "m2", "to": []string{"me"}, "body": "b"}).Want(t, "error.code=usage")
		call("mail_inbox", object{"search": "deployed", "unread": true}).Want(t, "error.code=usage")
		b.Parley("mail", "send", "--to", "app-claude-1", "--body", strings.Repeat("x", 5000))
		call("mail_read", object{"thread": "m4"}).Want(t, "messages.0.cut=true")
		call("mail_read", object{"id": "m4"}).Want(t, "!cut", "body="+strings.Repeat("x", 5000))
		rig.Contains(t, call("mail_ack", object{"ids": []string{"m2", "m4"}}).Text("error.message"), "m2 was already", "acked: [m4]")
		call("status", nil).Want(t, "units.0.state=busy")
		call("events", object{"type": "decision.changed", "limit": 1}).Want(t, "events.0.data.step=spent")
	})
}

func TestAPersonIsAskedAtATerminal(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns)
	b.Write("~/answer.1", `sleep 1; echo 'It is too short.'`)
	b.Write("~/answer.2", `echo '{"verdict":"next-round","reason":"Which part?"}'`)
	pane := b.Pane("sh", "-c", "parley init && parley spar --host other --with fake --step 'The README'; read -r _")
	for _, exchange := range []struct{ shown, typed string }{
		{"with your first name:", "Ada"},
		{"the mailbox Ada is ready", ""},
		{"asking fake (round 1/3) … ", ""},
		{"Enter keeps it", "cede"},
		{"Your reason", "It is."},
		{"Your evidence", "README:1:a project"},
		{"Next step", "pause"},
		{"you chose: pause", ""},
	} {
		b.Sees(pane, exchange.shown)
		if exchange.typed != "" {
			b.Press(pane, exchange.typed, "Enter")
		}
	}
	rig.Contains(t, b.Screen(pane), "verdict: cede — It is. [matches] 'README:1:a project'", "outcome: converged")
}

func TestDemo(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	b := rig.NewBox(t)
	b.Write("demo.sh", rig.Source(t, "../examples/demo.sh"))
	b.Write("claude", "#!/bin/sh\nCLAUDECODE=1 \"$@\"; exit $?\n") // An agent may be the one to start it.
	rig.Contains(t, b.Run("./claude", "./demo.sh"),
		"store: returned: it conflicts", "usage: returned: a check failed", "readme: landed on main", "landed parley/fixer",
		"pruning, as agreed", "(woken)", "d1 is spent", "outcome: converged", "committed ")
}
