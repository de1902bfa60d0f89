package e2e

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
)

// heldWorker is the answer of a stand-in that makes a file once the test has made ~/go.
const heldWorker = `echo $PPID >~/runner.$n; touch ~/started.$n
until [ -e ~/go ]; do sleep 0.05; done; touch made.$n; echo 'So: {"n": 12345678901234567890}'
`

func backgroundBox(b *rig.Box) *rig.Box {
	b.Repo().Write("~/.config/parley/config.toml", standIns)
	b.Write("~/answer.1", heldWorker)
	b.Write("~/answer.2", heldWorker)
	return b
}

func awaitNoWorker(t *testing.T, b *rig.Box) {
	t.Helper()
	rig.Eventually(t, "the worker and its runner end", func() bool {
		for _, p := range b.Processes() {
			if line := strings.Join(p.Args(), " "); strings.Contains(line, "partner") || strings.Contains(line, "dispatch") {
				return false
			}
		}
		return true
	})
}

func TestAHeadlessDispatchOutlastsItsCommandInAnAgent(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		backgroundBox(b).Write("~/schema", `{"required":["n"]}`)
		b.Run("fire", "s", "UserPromptSubmit", `"cwd":"`+b.Dir+`"`)
		lead := b.With("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=s")
		waiting := lead.Exits(7, rig.Stderr("w-1: it is still at work", "it waits for its turn"),
			"parley", "dispatch", "--harness", "fake", "--write", "--handle", "w", "--parallel", "1", "--wait", "10ms",
			"--verdict-schema", b.Path("~/schema"), "--brief", "Do one.", "--brief", "Do two.")
		if printed := waiting.Stdout + waiting.Stderr; strings.Count(printed, "--resume") != 1 {
			t.Errorf("the command is not given once:\n%s", printed)
		}
		_, resume, _ := strings.Cut(waiting.Stdout[strings.LastIndex(waiting.Stdout, "next: "):], " ")
		b.Parley("hub", "prune", "--older-than", "1ms")

		b.Write("~/go", "")
		notice := lead.Run("parley", "mail", "await", "--timeout", "30s")
		rig.Contains(t, notice, strings.TrimSpace(resume))
		for range 2 { // It is not run again, and a result that was lost on its way can be had again.
			rig.Contains(t, lead.Run(strings.Fields(resume)...), "brief 1 of 2: Do one.", "brief 2 of 2: Do two.",
				`| {"n": 12345678901234567890}`, " Do two.\nnext: parley diff w-2")
		}
		b.WantNoFile("~/call.3")
		lead.Parley("mail", "inbox").Want(t, "unread=0")
		awaitNoWorker(t, b)
		lead.Run("parley", "land", "w-1", "w-2", "--check", "true")
		b.Run("ls", "made.1", "made.2")
	})
}

func TestAWorkerInTheBackgroundCanBeStopped(t *testing.T) {
	command := []string{"parley", "dispatch", "--harness", "fake", "--handle", "w", "--brief", "b", "--wait"}
	begin := func(t *testing.T, more ...string) *rig.Box {
		b := backgroundBox(rig.NewBox(t))
		b.Exits(7, rig.Stderr("still at work"), append(append(command, "1ms"), more...)...)
		return b
	}
	t.Run("by closing it, which leaves the others", func(t *testing.T) {
		b := begin(t, "--brief", "c", "--write")
		awaitFile(b, "~/started.1")
		awaitFile(b, "~/started.2")
		b.Parley("unit", "close", "w-1")
		b.WantNoFile(".parley/worktrees/w-1")
		b.Write("~/go", "")
		ended := b.Exits(1, rig.Stderr("w-1: fake was stopped: it was closed by"), "parley", "dispatch", "--resume", "w-2")
		rig.Contains(t, ended.Stdout, "done (headless, w-2")
		awaitNoWorker(t, b)
	})
	t.Run("by its time limit", func(t *testing.T) {
		b := begin(t, "--timeout", "1s")
		awaitNoWorker(t, b)
		b.Exits(7, rig.Stderr("no answer within 1s"), "parley", "dispatch", "--resume", "w")
		b.Parley("status").Want(t, "!units.0")
	})
	t.Run("by an interrupt", func(t *testing.T) {
		b := backgroundBox(rig.NewBox(t))
		cmd := b.Command(t.Context(), append(command, "1m")...)
		rig.Must(t, cmd.Start())
		awaitFile(b, "~/started.1")
		rig.Must(t, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait() // The result is read below.
		b.Exits(1, rig.Stderr("was stopped: interrupt"), "parley", "dispatch", "--resume", "u:2")
		awaitNoWorker(t, b)
	})
	t.Run("by killing its runner", func(t *testing.T) {
		b := begin(t)
		killRunner(t, b)
		b.Exits(1, rig.Stderr("left no result"), "parley", "dispatch", "--resume", "w")
		awaitNoWorker(t, b)
		b.Parley("unit", "close", "w")
	})
}

func TestAWorkerThatCannotStartInTheBackgroundKeepsItsError(t *testing.T) {
	b := backgroundBox(rig.NewBox(t))
	command := []string{"parley", "dispatch", "--harness", "fake", "--brief", "b", "--wait", "1m"}
	b.Exits(3, rig.Stderr("is not a directory"), append(command, "--cwd", "nowhere")...)
	b.Exits(1, rig.Stderr("the setup command failed", "hint: correct --setup"), append(command, "--worktree", "--setup", "false")...)
}

func TestAWritersResultSaysWhatWasCommitted(t *testing.T) {
	b := backgroundBox(rig.NewBox(t))
	command := []string{"parley", "dispatch", "--harness", "fake", "--write", "--brief", "Make it."}
	b.Write("~/answer.1", "touch made .env; echo made\n")
	committed := b.Succeeds(append(command, "--worktree", "--handle", "w")...)
	rig.Contains(t, committed.Stdout, "on parley/w at", " Make it.\nuncommitted: ", "next: parley diff w\n")
	rig.Contains(t, committed.Stderr, "may hold secrets: .env")
	rig.Contains(t, b.Read("~/prompt.1"), "is committed for you")
	if files := b.Run("git", "diff", "--name-only", "HEAD", "parley/w"); strings.TrimSpace(files) != "made" {
		t.Fatalf("the commit has %q", files)
	}

	b.Write("~/answer.2", "touch half; exit 3\n")
	b.Exits(1, rig.Stdout("committed: nothing\nuncommitted: "), append(command, "--worktree")...)
	b.Write("~/answer.3", "echo nothing\n")
	rig.Contains(t, b.Run(append(command, "--worktree")...), "changes: it changed nothing")
	b.Write("~/answer.4", "echo read\n")
	b.Parley("dispatch", "--harness", "fake", "--brief", "Read it.").Want(t, "brief=Read it.", "brief_number=1")
	rig.Contains(t, b.Read("~/prompt.4"), "You are read-only")
}

func TestAWriterInAPaneIsToldToCommit(t *testing.T) {
	b := rig.NewBox(t).Repo()
	dispatchBox(t, b)
	b.Write("~/on-brief", "git commit -q --allow-empty -m 'Its work'; parley report --body finished\n")
	printed := b.As("lead").Run("parley", "dispatch", "--harness", "bot", "--via", "channel", "--worktree", "--handle", "w", "--brief", "b")
	rig.Contains(t, printed, " Its work\nnext: parley diff w")
	rig.Contains(t, b.As("lead").Run("parley", "mail", "read", "m1"), "Commit your work there")
}

func TestAHeadlessWorkerInASandboxRunsInItsCommand(t *testing.T) {
	b := backgroundBox(rig.NewBox(t))
	b.Write("~/answer.1", "sleep 0.2; echo read\n")
	sandboxed := b.With("CODEX_SANDBOX=seatbelt", "CODEX_THREAD_ID=s")
	sandboxed.Parley("unit", "register")
	sandboxed.Parley("dispatch", "--harness", "fake", "--brief", "b", "--wait", "1ms").Want(t, "verdict=done")
}

func TestAResultInTheBackgroundOutlastsAnOutageOfTheHub(t *testing.T) {
	server, url := ownPostgres(t, "127.0.0.1")
	b := backgroundBox(rig.NewBox(t).At(url))
	var output strings.Builder
	cmd := b.Command(t.Context(), "parley", "dispatch", "--harness", "fake", "--handle", "w", "--brief", "b", "--wait", "2s")
	cmd.Stderr = &output
	rig.Must(t, cmd.Start())
	awaitFile(b, "~/started.1")
	rig.Must(t, server.Crash())
	b.Write("~/go", "")
	_ = cmd.Wait() // Its output says how it ended. Meanwhile the runner tries the hub.
	rig.Contains(t, output.String(), "the work goes on", "parley dispatch --resume u:2")
	rig.Must(t, server.Start())
	b.Parley("dispatch", "--resume", "w").Want(t, "verdict=done")
}

func TestAnAgentIsToldThatItsDispatchWasKilled(t *testing.T) {
	b := backgroundBox(rig.NewBox(t))
	b.Run("fire", "s", "UserPromptSubmit", `"cwd":"`+b.Dir+`"`)
	lead := b.With("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=s")
	lead.Exits(7, rig.Stderr("still at work"), "parley", "dispatch", "--harness", "fake", "--handle", "w", "--brief", "b", "--wait", "1ms")
	killRunner(t, b)
	rig.Contains(t, lead.Run("parley", "mail", "await", "--timeout", "30s"), "w has exited: it crashed", "parley dispatch --resume u:2")
	lead.Exits(1, rig.Stderr("left no result"), "parley", "dispatch", "--resume", "u:2")
}

func killRunner(t *testing.T, b *rig.Box) {
	t.Helper()
	awaitFile(b, "~/started.1")
	runner, err := strconv.Atoi(strings.TrimSpace(b.Read("~/runner.1")))
	rig.Must(t, err)
	rig.Must(t, syscall.Kill(runner, syscall.SIGKILL))
}

func TestOnlyAPersonsCtrlCOnAResumeStopsTheWorker(t *testing.T) {
	b := backgroundBox(rig.NewBox(t))
	b.Exits(7, rig.Stderr("still at work"), "parley", "dispatch", "--harness", "fake", "--handle", "w", "--brief", "b", "--wait", "1ms")
	awaitFile(b, "~/started.1")
	signalResume := func(by *rig.Box, signal syscall.Signal) string {
		var output strings.Builder
		cmd := by.Command(t.Context(), "parley", "dispatch", "--resume", "w")
		cmd.Stdout = &output
		cmd.Stderr = &output
		rig.Must(t, cmd.Start())
		rig.Eventually(t, "the command waits", func() bool { return hasWaiter(t, b) })
		rig.Must(t, cmd.Process.Signal(signal))
		_ = cmd.Wait() // Its output says how it ended.
		return output.String()
	}
	rig.Contains(t, signalResume(b, syscall.SIGINT), "still at work")
	rig.Contains(t, signalResume(b.Person(), syscall.SIGHUP), "still at work")
	rig.Contains(t, signalResume(b.Person(), syscall.SIGINT), "was stopped: interrupt")
	awaitNoWorker(t, b)
}

// hasWaiter reports whether a command waits for a dispatch in the background.
func hasWaiter(t *testing.T, b *rig.Box) bool {
	h, err := hub.Open(t.Context(), b.Hub)
	rig.Must(t, err)
	defer h.Close()
	var unattended int
	rig.Must(t, h.Read(t.Context(), func(tx *hub.Tx) (err error) {
		unattended, err = hub.Value[int](tx.Row(`SELECT count(*) FROM dispatch WHERE record LIKE '%"waiter": ""%'`))
		return err
	}))
	return unattended == 0
}
