package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

var colourCode = regexp.MustCompile(`[\[;][34][0-8][;m]`)

func withOwner(b *rig.Box) *rig.Box {
	b.Attach()
	b.Write("~/.config/parley/config.toml", standIns)
	b.Parley("unit", "register", "--standing", "--handle", "me")
	return b
}

func TestTopAnswersMail(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t)
	b.Write("~/.config/parley/config.toml", standIns)
	top := b.With("NO_COLOR=yes").Top()
	b.Run("tmux", "resize-window", "-t", top.Pane, "-x", "80", "-y", "24")
	top.Sees("Nothing needs you", "there is no owner")

	// A request is not pushed off the screen, and its text is only text.
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Person().Parley("unit", "spawn", "--harness", "bot", "--handle", "w")
	w := b.As("w")
	w.Parley("report", "--ask", "Which one?", "--body", "\x1b[2J\x1b]0;pwned\a東京 marigold")
	top.Sees("> question", `\x1b[2J\x1b]0;pwned\x07東京 marigold`)
	for range 18 {
		w.Parley("report", "--body", "progress")
	}
	w.Parley("report", "--action", "deploy", "--target", "prod", "--body", strings.Repeat("Tested.\n", 25)+"It drops a table.")
	top.Sees("approve?", "deploy prod", "> question", "Mail (20)")
	if styled := b.Run("tmux", "capture-pane", "-e", "-p", "-t", top.Pane); colourCode.MatchString(styled) {
		t.Errorf("the screen has colours:\n%q", styled)
	}

	top.Type("r")
	top.Sees("Reply to m1")
	top.TypeAtOnce("The second.\n\x1b[200~q\ry\x1b[201~\r")
	top.Sees("sent m21", "> approve?")
	w.Parley("mail", "read", "m21").Want(t, "body=The second.\nq\ny", "from=me")

	top.Type("y")
	top.Sees("Approve m20 from w?", "lines still to read")
	top.Type("\r")
	top.Sees("It drops a table.", "enter approve")
	b.Parley("decision", "list").Want(t, "requests.0.id=m20")
	top.EnterAgain()
	top.Sees("approved m20, as d1", "Nothing needs you")
	w.Parley("decision", "use", "d1", "--action", "deploy", "--target", "prod")

	w.Parley("report", "--action", "drop", "--target", "db", "--body", "Sure?")
	top.Sees("drop db")
	top.Type("nNot today.\r")
	top.Sees("denied m23")
	rig.Contains(t, w.Parley("mail", "read", "m24").Text("body"), "Do not do it.", "Not today.")

	top.TypeAtOnce("4")
	top.Sees("> unread")
	top.Type("a")
	top.Sees("acked m19", "Mail (17)")
	top.TypeAtOnce("/marigold\r")
	top.Sees("Mail with: marigold", "1 of 1")
	top.Quit()
}

func TestTopTakesNoApprovalFromAProgram(t *testing.T) {
	t.Parallel()
	b := withOwner(rig.NewBox(t))
	b.Parley("run", "--handle", "job", "--", "parley", "report", "--action", "deploy", "--target", "prod", "--body", "b")
	top := b.Top()
	top.Sees("deploy prod")
	rig.NextSecond()
	top.Type("y")
	top.Sees("Approve m1")
	for range 4 { // The person's key has grown old.
		rig.NextSecond()
	}
	top.Send("Enter")
	top.Sees("only a person decides")
	b.Parley("decision", "list").Want(t, "requests.0.id=m1")
}

func TestTopRunsAnAgent(t *testing.T) {
	t.Parallel()
	b := withOwner(rig.NewBox(t).Repo())
	b.Person().Parley("unit", "spawn", "--harness", "bot", "--handle", "w")
	top := b.In(b.Path("~/.config")).Top() // It is in no repository.
	top.TypeAtOnce("2")
	top.Sees("│ bot>")

	top.Type("mdo: echo $((6 * 7))th\r")
	top.Sees("│ 42th", "nudge w: taken")
	top.Type("mdo: printf '\\033[35m%s\\033[m\\n' $((6 * 8))th\r")
	top.Sees("│ 48th")
	rig.Contains(t, b.Run("tmux", "capture-pane", "-e", "-p", "-t", top.Pane), "\x1b[35m48th")
	b.Try("tmux", "kill-pane", "-t", b.Unit("w").Text("pane"))
	top.Sees("R resume")
	top.Type("R")
	top.Sees("resumed w")

	// A spawn that fails keeps its brief.
	top.Type("sMend it.\t\t\tw\r")
	top.Sees("Could not spawn bot w")
	top.Type("s")
	top.Sees("Mend it.")
	top.TypeAtOnce("\t\t\t2\r")
	top.Sees("spawned w2")
	b.As("w2").Parley("mail", "inbox").Want(t, "messages.0.from=me")
	rig.Contains(t, b.Run("git", "branch"), "parley/w2")

	top.TypeAtOnce("/w2\r")
	top.Sees("1 of 1")
	top.Type("\r")
	top.Sees("showing w2")
	if shown := b.Run("tmux", "display", "-p", "#{pane_id}"); shown != b.Unit("w2").Text("pane") {
		t.Errorf("the pane %s is shown", shown)
	}
	top.Type("x")
	top.Sees("Close w2?")
	top.Type("\r")
	top.Sees("closed w2")
	b.Unit("w2").Want(t, "exit.reason=closed")
	top.TypeAtOnce("5")
	top.Sees("w2 ended", "nudged w")
}

func TestTopLandsAndRetriesInTheItemsRepository(t *testing.T) {
	t.Parallel()
	b := withOwner(rig.NewBox(t))
	const check = "until test -e " // The landing lasts until the test lets it end.
	b.Write(".parley/config.toml", "[land]\nchecks = ['"+check+b.Path("~/go")+"; do sleep 0.1; done']\n")
	b.Repo()
	b.Write("~/does/idle", "true")
	b.Parley("task", "add", "--id", "idle", "Do nothing")
	b.Exits(1, rig.Stderr("1 stuck"), "parley", "task", "run", "--headless", "--harness", "worker")
	worktree := b.Person().Parley("unit", "spawn", "--harness", "bot", "--handle", "w", "--worktree").Text("worktree.path")
	commit := func(file string) {
		b.In(worktree).Run("sh", "-c", "echo marigold >"+file+" && git add . && git commit -qm "+file)
	}
	commit("first")
	b.Run("git", "init", "-q", b.Path("~/other"))
	top := b.In(b.Path("~/other")).Top()

	top.Sees("> stuck", "History", "changed nothing")
	top.Type("R")
	top.Sees("idle is ready again")
	b.Parley("task", "list").Want(t, "tasks.0.state=ready")
	top.TypeAtOnce("3")
	top.Sees("> ready", "retried")

	top.TypeAtOnce("2")
	top.Sees("> idle")
	top.Type("d")
	top.Sees("+marigold")
	top.Type("L")
	top.Sees("Land parley/w", check)
	commit("unseen")
	top.Type("\r")
	top.Sees("have changed since they were shown")

	top.Type("L")
	top.Sees("2 files changed")
	top.Type("\r")
	top.Sees("will run: " + check)
	top.TypeAtOnce("5")
	top.Sees("w joined")
	top.TypeAtOnce("q")
	top.Sees("waiting to land parley/w")
	b.WantNoFile("first")
	b.Write("~/go", "")
	top.Sees("landed parley/w", "top exited 0")
	rig.Contains(t, b.Read("first"), "marigold")
}

func TestTopLandsATask(t *testing.T) {
	t.Parallel()
	b := withOwner(rig.NewBox(t))
	b.Write(".parley/config.toml", "[land]\nprotect = ['Makefile']\n")
	b.Repo()
	b.Parley("task", "add", "--id", "build", "Add a build", "--check", "test -e "+b.Path("~/go"))
	worktree := b.Person().Parley("unit", "spawn", "--harness", "bot", "--handle", "w", "--worktree").Text("worktree.path")
	w := b.As("w").In(worktree)
	w.Parley("task", "claim", "build")
	w.Run("sh", "-c", "echo all: >Makefile && git add . && git commit -qm build")
	top := b.In("~/.config").Top()
	top.TypeAtOnce("3")
	top.Sees("> working")
	top.Type("L")
	top.Sees("protected paths", "│ Makefile", "│ test -e ")
	top.Type("\r")
	top.Sees("Could not land parley/w", "the check failed")
	b.WantNoFile("Makefile")

	b.Write("~/go", "")
	top.Type("L")
	top.Sees("Land parley/w")
	top.Type("\r")
	top.Sees("> landed")
	rig.Contains(t, b.Read("Makefile"), "all:")
}

func TestTopHidesItsPanelsWhileTheHubIsOutOfReach(t *testing.T) {
	b := rig.NewBox(t).On("postgres")
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Parley("report", "--body", "b", "--ask", "marigold")
	proxy := rig.StartProxy(t, b.Hub, 0)
	pane := b.Pane("parley", "top", "--hub", proxy.URL)
	b.Sees(pane, "marigold")

	proxy.Silence()
	b.Sees(pane, "Cannot read the hub")
	if screen := b.Screen(pane); strings.Contains(screen, "marigold") {
		t.Fatalf("the screen still shows the inbox:\n%s", screen)
	}

	b.Parley("report", "--body", "b", "--ask", "primrose")
	proxy.Cut()
	b.Sees(pane, "primrose")
}

func TestTopPrintsUnsentTextWhenItIsEnded(t *testing.T) {
	t.Parallel()
	b := withOwner(rig.NewBox(t))
	top := b.Top()
	top.TypeAtOnce("sMend the 東京 build.")
	top.Sees("build.")
	top.TypeAtOnce("\x03")
	top.Sees("top exited 0", "not sent", "Mend the 東京 build.")
}
