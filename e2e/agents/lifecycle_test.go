//go:build agents

package agents

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

const quietSubject = "w ended its turn without reporting"

// noticeDelay is well over the time that a notice takes to follow the end of a turn.
const noticeDelay = 2 * time.Second

// claudeWithShell is a box whose Claude Code workers run any command without asking.
func claudeWithShell(t *testing.T) (*rig.Box, *rig.Model) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude")
	b.Write("~/.config/parley/config.toml", "[harness.claude]\nargs = ['--permission-mode', 'manual', '--allowedTools=Bash']\n")
	return b, m
}

// wantNoNotice fails if the parent has ever been sent a notice with this in its subject, even
// one that has since been withdrawn.
func (w worker) wantNoNotice(subject string) {
	w.T.Helper()
	if inbox := w.Run("parley", "mail", "inbox"); strings.Contains(inbox, subject) {
		w.T.Fatalf("its parent was told %q:\n%s", subject, inbox)
	}
}

// wantSameUnit checks that the worker still has its id, that mail wakes it, and that no other
// unit is live.
func (w worker) wantSameUnit(id, mail string) rig.Request {
	w.T.Helper()
	w.Becomes("w", "idle")
	w.model.On(w.name, mail, rig.Step{Run: "parley unit whoami"}, rig.Step{Say: "Answered " + mail})
	w.send(mail).Want(w.T, "rung=true")
	w.Sees(w.pane, "Answered "+mail)
	w.Becomes("w", "idle")
	requests := w.model.Requests("")
	last := requests[len(requests)-1]
	rig.Contains(w.T, last.New, "w ("+w.name+" session "+id+")")
	w.Parley("unit", "who").Want(w.T, "units.0.handle=me", "units.1.handle=w", "units.1.id="+id, "!units.2")
	w.wantNoNotice("has exited")
	return last
}

func TestADispatchWaitsForABackgroundTask(t *testing.T) {
	b, m := claudeWithShell(t)
	task := map[string]any{"command": "until [ -e go-on ]; do sleep 0.1; done", "run_in_background": true}
	m.On("claude", "Build it.",
		rig.Step{Tool: "Bash", Input: task},
		rig.Step{Say: "The build is running."},
		rig.Step{Say: "The build has ended."})
	w := worker{Box: b.Init(), model: m, name: "claude"}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var output strings.Builder
	dispatch := b.Command(ctx, "parley", "--format=json", "dispatch", "--harness", "claude", "--via", "channel", "--handle", "w",
		"--wait", "1m", "--brief", "Build it.")
	dispatch.Stdout = &output
	rig.Must(t, dispatch.Start())

	m.Hears(t, "Build it.")
	b.Sees(b.Unit("w").Text("pane"), "The build is running.")
	time.Sleep(noticeDelay)
	b.Unit("w").Want(t, "state=busy")
	w.wantNoNotice(quietSubject)

	b.Write("go-on", "")
	if err := dispatch.Wait(); err == nil {
		t.Fatalf("a dispatch with no report succeeded: %s", output.String())
	}
	rig.ParseJSON(output.String()).Want(t, "verdict=failed")
	rig.Contains(t, output.String(), "without reporting", "The build has ended.")
}

func TestATurnThatAnotherHookContinuesGivesNoEarlyNotice(t *testing.T) {
	hookFiles := map[string]string{"claude": "~/.claude/settings.json", "codex": "~/.codex/hooks.json"}
	for name, hookFile := range hookFiles {
		t.Run(name, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().WithAgents(name)
			// The hook continues the turn twice: at once, and then slowly.
			b.Write("~/continue", `#!/bin/sh
if mkdir ~/first 2>/dev/null; then
	echo '{"decision":"block","reason":"Run the tests."}'
elif mkdir ~/second 2>/dev/null; then
	sleep 2
	echo '{"decision":"block","reason":"Run the linter."}'
fi
`)
			hook := map[string]any{"type": "command", "command": b.Path("~/continue")}
			b.Set(hookFile, "hooks.Stop", []any{map[string]any{"hooks": []any{hook}}})
			tested := make(chan struct{})
			m.On(name, "Run the tests.", rig.Step{Say: "Tested.", Until: tested})
			m.On(name, "Run the linter.", rig.Step{Say: "Linted."})
			b.Init().Parley("unit", "spawn", "--harness", name, "--handle", "w", "--brief", "Begin.")
			w := worker{Box: b, model: m, name: name}

			m.Hears(t, "Run the tests.")
			time.Sleep(noticeDelay)
			b.Unit("w").Want(t, "state=busy")
			close(tested)
			rig.Contains(t, w.awaitNotice(quietSubject), "Linted.")
			b.Parley("mail", "inbox").Want(t, "!messages.1")
		})
	}
}

func TestBranchingAndResumingInsideClaudeCodeKeepTheUnit(t *testing.T) {
	b, m := claudeWithShell(t)
	const older = "11111111-2222-4333-8444-555555555555"
	b.Run("claude", "--session-id", older, "-p", "an older conversation")
	w := spawnWorker("claude", b, m)
	id := b.Unit("w").Text("id")
	w.wantSameUnit(id, "before the branch")

	typeInto(b, w.pane, "/branch")
	b.Sees(w.pane, "Branched session")
	rig.Contains(t, w.wantSameUnit(id, "after the branch").All, "heliotrope")

	typeInto(b, w.pane, "/resume "+older)
	b.Sees(w.pane, "an older conversation")
	rig.Contains(t, w.wantSameUnit(id, "after the resume").All, "an older conversation", "Your handle is w")
	rig.Contains(t, b.As("w").Run("parley", "mail", "inbox"), "before the branch", "after the branch", "after the resume")
}

func TestSwitchingThreadsInsideCodexKeepsTheUnit(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("codex")
	m.On("codex", "an older conversation", rig.Step{Run: "echo older=$CODEX_THREAD_ID"})
	m.On("codex", "heliotrope", rig.Step{Run: "echo first=$CODEX_THREAD_ID"})
	threadID := func(label string) string {
		return regexp.MustCompile(label + `=(\S+)`).FindStringSubmatch(m.Hears(t, label+"=").New)[1]
	}
	b.Init().Run("codex", "exec", "an older conversation") // It has a unit of its own, which has exited.
	b.Parley("unit", "spawn", "--harness", "codex", "--handle", "w", "--brief", "Remember the word heliotrope.")
	first := threadID("first")
	b.Becomes("w", "idle")
	w := worker{Box: b, model: m, name: "codex", pane: b.Unit("w").Text("pane")}
	id := b.Unit("w").Text("id")
	switchThread := func(command, shown string) {
		typeInto(b, w.pane, command)
		b.Sees(w.pane, shown)
	}

	switchThread("/fork", "Use current Git worktree")
	b.Press(w.pane, "Enter")
	b.Sees(w.pane, "orked from")
	w.wantSameUnit(id, "after the fork")

	// The first thread is still loaded, so no hook fires until the next prompt.
	typeInto(b, w.pane, "/resume "+first)
	rig.Eventually(t, "the fork is hidden", func() bool { return !strings.Contains(b.Screen(w.pane), "after the fork") })
	rig.Contains(t, w.wantSameUnit(id, "back in the first").All, "heliotrope")

	switchThread("/resume "+threadID("older"), "an older conversation")
	rig.Contains(t, w.wantSameUnit(id, "in the older one").All, "an older conversation", "Your handle is w")

	typeInto(b, w.pane, "/new")
	rig.Eventually(t, "a new thread is shown", func() bool {
		if strings.Contains(b.Screen(w.pane), "Use current Git worktree") {
			b.Press(w.pane, "Enter")
		}
		return !strings.Contains(b.Screen(w.pane), "an older conversation")
	})
	rig.Contains(t, w.wantSameUnit(id, "in a new one").All, "Your handle is w")
}

func TestAnExitIsRecordedAsFinished(t *testing.T) {
	b, m := claudeWithShell(t)
	w := spawnWorker("claude", b, m)
	typeInto(b, w.pane, "/exit")
	rig.Contains(t, w.awaitNotice("w has exited"), "Its harness has ended its session.")
	rig.Eventually(t, "its pane closes", func() bool { return b.Try("tmux", "has-session", "-t", w.pane).Code != 0 })
	b.Unit("w").Want(t, "exit.reason=finished")
}

func TestAKilledAgentIsRecordedAsCrashed(t *testing.T) {
	b, m := claudeWithShell(t)
	w := spawnWorker("claude", b, m)
	m.On("claude", "Say who you are.", rig.Step{Run: "echo $PPID > agent.pid"})
	w.send("Say who you are.")
	b.Becomes("w", "idle")
	b.Run("sh", "-c", "kill -9 $(cat agent.pid)")
	rig.Contains(t, w.awaitNotice("w has exited: it crashed"), "exit status 137")
	b.Unit("w").Want(t, "exit.reason=crashed", "exit.status=137")
	time.Sleep(time.Second)
	b.Run("tmux", "has-session", "-t", w.pane)
}

func TestCloseEndsAServerThatTheAgentLeftRunning(t *testing.T) {
	b, m := claudeWithShell(t)
	m.On("claude", "heliotrope", rig.Step{Run: "nohup sleep 300 >/dev/null 2>&1 & echo $! > server.pid"})
	spawnWorker("claude", b, m)
	pid := strings.TrimSpace(b.Read("server.pid"))
	b.Run("sh", "-c", "kill -0 "+pid)
	rig.Contains(t, b.Run("parley", "unit", "close", "w"), pid+" sleep")
	rig.Eventually(t, "the server is gone", func() bool { return b.Try("sh", "-c", "kill -0 "+pid).Code != 0 })
}

func TestANestedCLINeitherOutranksNorDisturbsItsChild(t *testing.T) {
	b, m := claudeWithShell(t)
	w := spawnWorker("claude", b, m)
	before := b.Unit("w")
	b.Parley("report", "--body", "for the owner alone")
	nestedHasEnded := make(chan struct{})
	m.On("claude", "Ask another.",
		rig.Step{Run: "claude -p 'Read the mail.' --allowedTools=Bash </dev/null"},
		rig.Step{Run: "parley mail inbox --owner me; echo inbox-exit-$?"},
		rig.Step{Say: "The nested answer."},
		rig.Step{Say: "Done.", Until: nestedHasEnded})
	w.send("Ask another.")

	m.Hears(t, "The nested answer.")
	rig.Contains(t, m.Hears(t, "inbox-exit-").New, "inbox-exit-5", "a child may not act for an owner")
	b.Unit("w").Want(t, "state=busy", "id="+before.Text("id"), "pane="+w.pane)
	close(nestedHasEnded)
	b.Becomes("w", "idle")
	w.send("still there").Want(t, "rung=true")
	rig.Contains(t, m.Hears(t, "still there").All, "heliotrope")
	w.wantNoNotice("has exited")
	if shown := m.Requests("for the owner alone"); len(shown) > 0 {
		t.Fatalf("the owner's mail was shown: %s", shown[0].New)
	}
}

func TestCloseEndsASlowLauncherWithoutNamingIt(t *testing.T) {
	b, _ := rig.NewBox(t).Repo().WithAgents("codex")
	b.Init()
	b.Run("mv", b.Path("~/../bin/codex"), b.Path("~/codex"))
	b.Write("~/../bin/codex", "#!/bin/sh\n[ -t 0 ] || exec ~/codex \"$@\"\necho $$ >~/launcher\ntrap : HUP\n~/codex \"$@\"\nexec sleep 600\n")
	b.Parley("unit", "spawn", "--harness", "codex", "--handle", "w", "--brief", "Wait.")
	b.Becomes("w", "idle")
	b.Parley("unit", "close", "w").Want(t, "!ended_processes", "!notes")
	rig.Eventually(t, "the launcher has gone", func() bool { return !b.Exists("/proc/" + strings.TrimSpace(b.Read("~/launcher"))) })
}
