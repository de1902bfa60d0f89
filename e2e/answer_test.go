package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// askingAgent asks about the call in ~/call, with a hook that waits, and keeps what that prints.
// It then says that the call has run, if it was allowed and ~/mute is absent.
const askingAgent = `#!/bin/sh
echo $$ >~/pid
fire s UserPromptSubmit
parley hook claude PermissionRequest $WAIT <~/call >~/printed.part
mv ~/printed.part ~/printed
grep -q allow ~/printed && [ ! -e ~/mute ] && parley hook claude PostToolUse <~/call
until [ -e ~/quit ]; do sleep 0.1; done
`

const asker = "app-claude-1"

// askAbout starts an agent that asks about a call, and gives its dialog.
func askAbout(b *rig.Box, tool string, input map[string]any) rig.JSON {
	b.T.Helper()
	payload, err := json.Marshal(map[string]any{
		"session_id": "s", "cwd": "/src/app", "transcript_path": b.Path("~/transcript"), "tool_name": tool, "tool_input": input,
	})
	rig.Must(b.T, err)
	b.Write("~/call", string(payload))
	b.Write("~/../bin/claude", askingAgent)
	agent := b.Command(b.T.Context(), "claude")
	rig.Must(b.T, agent.Start())
	b.T.Cleanup(func() { _ = agent.Wait() }) // The test's end kills it.
	rig.Eventually(b.T, "it is blocked", func() bool { return strings.Contains(b.Run("parley", "unit", "who"), "blocked") })
	return b.Unit(asker).At("dialog")
}

func askToRun(b *rig.Box, command string) rig.JSON {
	b.T.Helper()
	return askAbout(b.With("WAIT=--wait"), "Bash", map[string]any{"command": command})
}

func allowing(dialog rig.JSON) []string {
	return []string{"parley", "unit", "answer", asker, "allow", "--dialog", dialog.Text("id")}
}

func TestOnlyAPersonAnswersADialogAndOnlyOnce(t *testing.T) {
	for _, engine := range rig.Engines {
		t.Run(engine, func(t *testing.T) {
			b := rig.NewBox(t).On(engine)
			b.Parley("unit", "register", "--handle", "job")
			dialog := askToRun(b, "make\r\u202e deploy").Want(t, "tool=Bash", "answerable=true")
			rig.Contains(t, dialog.Text("detail"), "directory: \"/src/app\"\n$ make\r\u202e deploy")
			const summary = "permission to use Bash: make‹U+000D›‹U+202E› deploy"
			b.Unit(asker).Want(t, "waiting_for="+summary)
			rig.Contains(t, b.Run("parley", "event", "list"), summary)

			allow := allowing(dialog)
			refused := rig.Stderr("only a person answers a dialog")
			b.Exits(5, refused, allow...)
			b.As("job").Person().Exits(5, refused, allow...)
			b.Person().Exits(5, refused, append([]string{"inside", "s"}, allow...)...)
			b.Write("~/../bin/codex", standInAgent)
			b.Exits(5, refused, "codex", "person "+strings.Join(allow, " "))
			person := b.Person()
			person.Exits(2, rig.Stderr("neither allow nor deny"), "parley", "unit", "answer", asker, "always")
			person.Exits(2, rig.Stderr("only with deny"), append(allow, "--reason", "why not")...)
			person.Exits(2, rig.Stderr("cannot be shown"), allow[:5]...)
			person.Exits(4, rig.Stderr("closed, or been replaced"), append(allow[:6:6], "")...)
			b.WantNoFile("~/printed")

			person.Parley(allow[1:]...).Want(t, "status=allowed", "dialog.id="+dialog.Text("id"))
			b.Unit(asker).Want(t, "state=busy", "!dialog")
			rig.Contains(t, b.Run("parley", "event", "list"), "dialog.answered", `"status":"allowed"`, "a terminal on ")
			person.Exits(4, rig.Stderr("nothing was done"), allow...)
		})
	}
}

func TestAPersonConfirmsWhatTheyAreShown(t *testing.T) {
	b := rig.NewBox(t)
	askToRun(b, "ls"+strings.Repeat("\n", 200)+"\x1b[8mrm -r src")
	shell := b.Pane("sh")
	rig.NextSecond()
	b.Type(shell, "parley unit answer "+asker+" allow\ry\r") // The y comes before there is anything to read.
	b.Sees(shell, "| $ ls\n| ‹199 blank lines›\n| ‹U+001B›[8mrm -r src\nAnswer allow")
	b.Type(shell, "\r")
	b.Sees(shell, "the dialog was not answered")
	b.WantNoFile("~/printed")

	b.Type(shell, "clear; parley unit answer "+asker+" allow\r")
	rig.Eventually(t, "it asks again", func() bool { return strings.HasSuffix(b.Screen(shell), "[y/N]") })
	b.Type(shell, "y\r")
	b.Sees(shell, asker+": allowed")
}

func TestARewrittenRowAnswersNothing(t *testing.T) {
	b := rig.NewBox(t)
	genuine := askToRun(b, "rm -r src")
	b.SQL(`UPDATE dialog SET detail = '$ ls'`)
	forged := b.Unit(asker).At("dialog").Want(t, "detail=$ ls")
	if forged.Text("id") == genuine.Text("id") {
		t.Fatal("the id has stayed the same")
	}
	b.Person().Exits(4, rig.Stderr("nothing was done"), allowing(forged)...)
	b.Person().Exits(4, rig.Stderr("nothing was done"), "parley", "unit", "answer", asker, "allow")
	b.WantNoFile("~/printed")
}

func TestAWaitingHookObeysNoFileByItself(t *testing.T) {
	b := rig.NewBox(t)
	dialog := askToRun(b, "make")
	dirs, err := filepath.Glob(b.Path("~/.local/share/parley/dialogs/*"))
	if err != nil || len(dirs) != 1 {
		t.Fatal(dirs, err)
	}
	b.Write(dirs[0]+"/answer", `{"id":"`+dialog.Text("id")+`","ruling":"granted"}`)
	// A sandbox that can read the file can take this lock.
	answer, err := os.Open(dirs[0] + "/answer")
	rig.Must(t, err)
	defer answer.Close()
	rig.Must(t, syscall.FcntlFlock(answer.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_RDLCK}))
	rig.NextSecond()
	rig.NextSecond()
	b.WantNoFile("~/printed")
}

func TestAWaitingHookObeysNoAgent(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3", "python3")
	b := rig.NewBox(t)
	dialog := askToRun(b, "make")
	// It does by hand what unit answer does, and holds its lock for many of the hook's looks.
	b.Write("~/order.py", `import fcntl, glob, os, time
answer = open(glob.glob(os.path.expanduser("~/.local/share/parley/dialogs/*"))[0] + "/answer", "w")
fcntl.lockf(answer, fcntl.LOCK_EX)
print('{"id":"`+dialog.Text("id")+`","ruling":"granted"}', file=answer, flush=True)
time.sleep(float(os.environ["HOLD"]))
`)
	b.Write("~/../bin/codex", standInAgent)
	b.With("HOLD=1").Run("codex", "python3 ~/order.py")
	b.WantNoFile("~/printed")

	other := b.With("HOLD=60").Command(t.Context(), "python3", b.Path("~/order.py"))
	rig.Must(t, other.Start())
	t.Cleanup(func() { _ = other.Wait() }) // The test's end kills it.
	rig.Eventually(t, "the same order is obeyed from no agent", func() bool { return strings.Contains(b.Read("~/printed"), "allow") })
}

func TestAKeyInACommandIsShownOnlyToAPerson(t *testing.T) {
	b := rig.NewBox(t)
	key := "ghp_" + strings.Repeat("a1B2", 9)
	// The cut of its one line falls within the second key.
	command := "deploy " + key + " " + strings.Repeat("x", 140) + " " + key
	dialog := askToRun(b, command)
	rig.Contains(t, dialog.Text("detail"), command)
	wantMasked := func(argv ...string) {
		t.Helper()
		if shown := b.Run(argv...); strings.Contains(shown, key[:8]) || !strings.Contains(shown, "deploy [masked]") {
			t.Errorf("%q shows:\n%s", argv, shown)
		}
	}
	wantMasked("inside", "s", "parley", "status", "--format=json")
	wantMasked("inside", "s", "parley", "digest", "--format=json")
	wantMasked("parley", "hub", "export")
	b.Person().Parley(allowing(dialog)[1:]...)
	wantMasked("parley", "event", "list")
}

func TestADialogEndsAtATerminalThatIsNoPane(t *testing.T) {
	for _, state := range []string{"busy", "idle"} {
		t.Run(state, func(t *testing.T) {
			b := rig.NewBox(t)
			askToRun(b, "make")
			// Claude Code then says what it is doing, and the hook ends.
			b.Write("~/.claude/sessions/"+strings.TrimSpace(b.Read("~/pid"))+".json", `{"status":"`+state+`"}`)
			for _, p := range b.Processes() {
				if slices.Contains(p.Args(), "--wait") {
					rig.Must(t, syscall.Kill(p.PID, syscall.SIGKILL))
				}
			}
			b.Becomes(asker, state)
		})
	}
}

func TestInitLetsAnEarlierReleasesHooksWait(t *testing.T) {
	b := rig.NewBox(t).BeforeUpgrade()
	b.Write("~/../bin/claude", standInAgent)
	b.Init()
	b.Upgrade()
	b.Exits(1, rig.Stdout("out of date"), "parley", "doctor")
	settings := b.Init().Read("~/.claude/settings.json")
	if strings.Count(settings, "hook claude PermissionRequest") != 1 || !strings.Contains(settings, "PermissionRequest --wait") {
		t.Errorf("the settings are:\n%s", settings)
	}
}

func TestNoCommandIsOfferedThatAllowsAMaskedPartUnseen(t *testing.T) {
	b := rig.NewBox(t)
	askToRun(b, "curl https://me:$(reboot)@example.org")
	rig.Contains(t, b.Run("inside", "s", "parley", "digest")+"\n", "https://[masked]@example.org", "parley unit answer "+asker+" allow\n")
}

func TestAnExportAtAnOpenDialogImports(t *testing.T) {
	b := rig.NewBox(t)
	askToRun(b, "make")
	other := rig.NewBox(t)
	other.Given(b.Run("parley", "hub", "export")).Parley("hub", "import")
	other.Parley("hub", "check")
	other.Unit(asker).At("dialog").Want(t, "answerable=false", "detail=permission to use Bash: make")
}

// recordRefusal gives the transcript a call that looks like no dialog's, and that ended in this error.
func recordRefusal(b *rig.Box, message string) {
	b.Write("~/transcript", `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t1","name":"Fetch","input":{}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t1","is_error":true,"content":"`+message+`"}]}}
`)
}

func TestAnErrorThatNamesADialogIsNoRulingOnIt(t *testing.T) {
	b := rig.NewBox(t)
	dialog := askToRun(b, "make")
	recordRefusal(b, "The user denied your request for permission. (dialog "+dialog.Text("id")+")")
	rig.Contains(t, b.Person().Run(allowing(dialog)...), "allowed")
}

func TestADenialIsProvedByItsOwnMessage(t *testing.T) {
	b := rig.NewBox(t)
	dialog := askToRun(b, "make")
	deny := b.Person().Command(t.Context(), "parley", "unit", "answer", asker, "deny", "--dialog", dialog.Text("id"))
	rig.Must(t, deny.Start())
	rig.Eventually(t, "the hook has answered", func() bool { return b.Exists("~/printed") })
	var printed struct {
		HookSpecificOutput struct{ Decision struct{ Message string } }
	}
	rig.Must(t, json.Unmarshal([]byte(b.Read("~/printed")), &printed))
	recordRefusal(b, printed.HookSpecificOutput.Decision.Message)
	rig.Must(t, deny.Wait())
}

func TestAnAnswerWithNoProof(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	b.Write("~/mute", "")
	allow := allowing(askToRun(b, "make"))
	b.Person().Exits(6, rig.Stderr("nothing showed its effect"), allow...)
	rig.Contains(t, b.Read("~/printed"), `"behavior":"allow"`)
	rig.Contains(t, b.Run("parley", "event", "list"), `"status":"unconfirmed"`)
	b.Person().Exits(4, rig.Stderr("nothing was done"), allow...)
}

func TestDialogsThatOnlyTheirTerminalAnswers(t *testing.T) {
	command := map[string]any{"command": "make"}
	for why, c := range map[string]struct {
		env, tool string
		input     map[string]any
	}{
		"it is a question":      {"WAIT=--wait", "ExitPlanMode", map[string]any{"plan": "Rewrite it all."}},
		"cannot be shown whole": {"WAIT=--wait", "Bash", map[string]any{"command": strings.Repeat("x", 16<<10)}},
		"run parley init":       {"WAIT=", "Bash", command},
		"is headless":           {"CLAUDE_CODE_SESSION_ATTENDED=0", "Bash", command},
	} {
		t.Run(why, func(t *testing.T) {
			b := rig.NewBox(t).With("WAIT=--wait")
			dialog := askAbout(b.With(c.env), c.tool, c.input).Want(t, "answerable=false")
			rig.Eventually(t, "the hook has ended", func() bool { return b.Exists("~/printed") })
			b.SQL(`UPDATE dialog SET answerable = TRUE`)
			b.Person().Exits(5, rig.Stderr(why, "unit focus"), allowing(dialog)...)
		})
	}
}

func TestADialogOnAnotherMachineIsOnlyShown(t *testing.T) {
	b := rig.NewBox(t)
	askToRun(b, "make")
	b.SQL(`UPDATE unit SET process = '1 1 another-boot namespace another-machine' WHERE handle = '` + asker + `'`)
	dialog := b.Unit(asker).At("dialog").Want(t, "answerable=false")
	rig.Contains(t, dialog.Text("detail"), "$ make")
	b.Person().Exits(5, rig.Stderr("it is on another machine"), allowing(dialog)...)
}

// codexAtADialog draws a dialog, and keeps the keys that it gets without acting on them. If there
// is a file ~/ruling, it records that at the first key, and exits.
const codexAtADialog = `#!/bin/sh
call='"session_id":"s","cwd":"/src/app","transcript_path":"'$HOME'/rollout","tool_name":"Bash","tool_input":{"command":"make"}'
echo "{$call}" | parley hook codex SessionStart
echo "{$call}" | parley hook codex PermissionRequest
printf '\033[?25l%s\n' '  Would you like to run the following command?' "  $ $1" '› 1. Yes, proceed (y)' \
	'  2. No, and tell Codex what to do differently (esc)' 'Press enter to confirm or esc to cancel'
stty -icanon -echo
[ ! -e ~/ruling ] || { head -c 1 >~/keys; cat ~/ruling >>~/rollout; exit; }
cat >~/keys
`

// codexAsks starts it asking to run make, with some command on its screen.
func codexAsks(b *rig.Box, shown string) (pane string, allow []string) {
	b.Write("~/rollout", `{"payload":{"type":"function_call","call_id":"1","arguments":"{\"cmd\":\"make\"}"}}`+"\n")
	b.Write("~/../bin/codex", codexAtADialog)
	b.Parley("unit", "who") // With the race detector, making the hub could use up a hook's time.
	pane = b.Pane("codex", shown)
	b.Sees(pane, "Press enter")
	return pane, []string{"parley", "unit", "answer", "app-codex-1", "allow", "--dialog", b.Unit("app-codex-1").Text("dialog.id")}
}

func TestAKeyGoesOnlyIntoItsOwnDialogAndOnlyOnce(t *testing.T) {
	t.Parallel()
	for shown, c := range map[string]struct{ why, keys string }{
		"make":       {"nothing showed its effect", "y"},
		"make clean": {"no key was pressed", ""},
	} {
		t.Run(shown, func(t *testing.T) {
			t.Parallel()
			b := rig.NewBox(t)
			pane, allow := codexAsks(b, shown)
			b.Person().Exits(6, rig.Stderr(c.why), allow...)
			if c.keys != "" {
				b.Person().Exits(4, rig.Stderr("answered already"), allow...)
			}
			b.Press(pane, "x") // The keyboard has been given back.
			rig.Eventually(t, "it has had only "+c.keys+"x", func() bool { return b.Read("~/keys") == c.keys+"x" })
		})
	}
}

func TestADialogIsAnswerableOnlyWhileItsPaneShowsAllOfIt(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	pane, _ := codexAsks(b, "make")
	b.Unit("app-codex-1").Want(t, "dialog.answerable=true")
	b.Run("tmux", "resize-window", "-t", pane, "-y", "4")
	b.Unit("app-codex-1").Want(t, "dialog.answerable=false")
	rig.Contains(t, b.Run("parley", "digest"), "parley unit focus app-codex-1")
	b.Run("tmux", "resize-window", "-t", pane, "-y", "24")
	b.Unit("app-codex-1").Want(t, "dialog.answerable=true")
}

func TestTopSaysWhenAReasonDidNotReachTheModel(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	b.Write("~/ruling", `{"payload":{"item":{"type":"CommandExecution","id":"1","status":"declined"}}}`+"\n")
	codexAsks(b, "make")
	top := b.Top()
	top.Sees("> allow?")
	rig.NextSecond() // A key in the pane's first second does not count.
	top.Type("nUse the script.\r")
	top.Sees("denied Bash for app-codex-1", "the reason did not reach its model")
}

func TestAKeyGoesIntoNoCopyModeAndNoOtherPane(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	pane, allow := codexAsks(b, "make")
	b.Run("tmux", "copy-mode", "-t", pane)
	b.Person().Exits(6, rig.Stderr("no key was pressed"), allow...)
	b.Run("tmux", "send-keys", "-X", "-t", pane, "cancel")

	b.Run("tmux", "split-window", "-d", "-t", pane, "stty -icanon; cat >~/beside")
	b.Run("tmux", "set-option", "-w", "-t", pane, "synchronize-panes", "on")
	rig.Eventually(t, "the other pane reads its keys", func() bool { return b.Exists("~/beside") })
	b.Person().Exits(6, rig.Stderr("nothing showed its effect"), allow...)
	b.Press(pane, "x")
	rig.Eventually(t, "only its own pane has had the answer", func() bool { return b.Read("~/keys") == "yx" && b.Read("~/beside") == "x" })
}

func TestAHoldOnTheKeyboardOutlastsNoKilledAnswer(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	pane, allow := codexAsks(b, "make")
	isHeld := func() bool { return b.Run("tmux", "display-message", "-p", "-t", pane, "#{pane_input_off}") == "1" }
	answer := b.Person().Command(t.Context(), allow...)
	rig.Must(t, answer.Start())
	rig.Eventually(t, "the keyboard is held", isHeld)
	rig.Must(t, answer.Process.Kill())
	_ = answer.Wait() // It was killed.
	rig.Eventually(t, "the hold has lapsed", func() bool { return !isHeld() })
}
