//go:build agents

package agents

import (
	"strconv"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// Nobody is at the desk: the worker's two dialogs are answered through a real ntfy server.
func TestATaskLandsOnAnApprovalFromThePhone(t *testing.T) {
	phone := rig.StartNtfy(t)
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	b.Write("~/.config/parley/config.toml", "notify_after = '1s'\n[harness.claude]\nargs = ['--permission-mode', 'manual']\n")
	b.Init("--owner", "me")
	phone.SetUp(b, phone.URL).Want(t, "answers=true")
	m.On("claude", "Your task is greet",
		rig.Step{Run: "touch unwanted"},
		rig.Step{Run: "echo hello >> greeting; sleep 3", Tokens: rig.Tokens{Input: 4000, Output: 50}},
		reporting("It greets."))
	b.Parley("task", "add", "Write a greeting", "--id", "greet", "--check", "grep hello greeting")

	run := b.Start("parley", "task", "run", "--harness", "claude")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(phone.Events(), b.Try("parley", "doctor", "--log"), b.Try("parley", "digest"))
		}
	})
	phone.Press(phone.Shows("touch unwanted").Button(t, "Deny"))
	asked := phone.Shows("echo hello >> greeting; sleep 3")
	rig.Contains(t, asked.Title, "app: greet", "waits at a dialog")
	b.WantNoFile("greeting")
	phone.Press(asked.Button(t, "Approve"))
	if result := run.Wait(); result.Code != 0 {
		t.Fatal(result)
	}

	if greeting := b.Read("greeting"); greeting != "hello\n" {
		t.Fatalf("the greeting is %q", greeting)
	}
	b.WantNoFile("unwanted")
	phone.Loses("greet")
	published := 0
	for _, event := range phone.Events() {
		if event.Event == "message" {
			published++
		}
	}
	if published != 2 {
		t.Fatalf("two dialogs were published as %+v", phone.Events())
	}
	rig.Contains(t, b.Run("parley", "--format=json", "event", "list"), "the phone")
	digest := b.Parley("digest").Want(t, "landed.0.task=greet", "usage.tasks.0.task=greet")
	if tokens, _ := strconv.Atoi(digest.Text("usage.tasks.0.input_tokens")); tokens < 4000 || len(digest.List("needs")) > 0 {
		t.Fatalf("the digest is %v", digest)
	}
}

// The person is at the desk after all, in a terminal that is no pane, and no hook tells of their answers.
func TestARootsDialogLeavesThePhoneWhenItsTerminalAnswers(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t)
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	b.Write("~/.config/parley/config.toml", "notify_after = '1s'\n")
	b.Init("--owner", "me")
	phone.SetUp(b, phone.URL)
	m.On("claude", "Do three things", rig.Step{Run: "touch first"}, rig.Step{Run: untilExists("ended")}, rig.Step{Run: "touch third"})
	pane := b.Pane("env", "-u", "TMUX", "-u", "TMUX_PANE", "claude", "--permission-mode", "manual", "Do three things")

	phone.Press(phone.Shows("touch first").Button(t, "Approve"))
	phone.Shows("ended")
	b.Unit("app-claude-1").Want(t, "pane=")
	b.Press(pane, "Enter")
	phone.Loses("ended")
	b.Write("ended", "")
	phone.Shows("touch third")
	b.Press(pane, "Escape")
	phone.Loses("touch third")
	if !b.Exists("first") || b.Exists("third") {
		t.Fatal(b.Screen(pane))
	}
}
