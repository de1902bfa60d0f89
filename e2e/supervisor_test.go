package e2e

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

// botBox is a repository in which the stand-in harnesses can be spawned.
func botBox(t *testing.T) *rig.Box {
	t.Helper()
	rig.Need(t, "tmux", "tmux")
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns)
	return b
}

func spawnBot(b *rig.Box, handle string, flags ...string) rig.JSON {
	b.T.Helper()
	return b.Parley(append([]string{"unit", "spawn", "--harness", "bot", "--handle", handle}, flags...)...)
}

// panePID is the process of the harness in a unit's pane.
func panePID(b *rig.Box, spawned rig.JSON) int {
	b.T.Helper()
	pid, err := strconv.Atoi(b.Run("tmux", "display-message", "-p", "-t", spawned.Text("pane"), "#{pane_pid}"))
	rig.Must(b.T, err)
	return pid
}

// backgroundSupervisors lists the box's.
func backgroundSupervisors(b *rig.Box) []proc.Process {
	return slices.DeleteFunc(proc.FindByEnv("HOME="+b.Home), func(p proc.Process) bool { return !slices.Contains(p.Args(), "--background") })
}

// lockRecord is what the supervisor says of itself, or empty if none holds the lock.
func lockRecord(b *rig.Box) string {
	return b.Try("sh", "-c", "cat ~/.local/share/parley/supervisors/*/*").Stdout
}

// theSupervisor waits until the box has exactly one that is none of these, and gives its pid.
func theSupervisor(b *rig.Box, earlier ...int) int {
	b.T.Helper()
	var running []proc.Process
	rig.Eventually(b.T, "one supervisor runs", func() bool {
		running = slices.DeleteFunc(backgroundSupervisors(b), func(p proc.Process) bool { return slices.Contains(earlier, p.PID) })
		return len(running) == 1 && strings.Contains(lockRecord(b), fmt.Sprintf(`"%d `, running[0].PID))
	})
	return running[0].PID
}

func awaitNoSupervisor(b *rig.Box) {
	b.T.Helper()
	rig.Eventually(b.T, "no supervisor runs", func() bool { return len(backgroundSupervisors(b)) == 0 })
}

// awaitNotice waits for the caller's next message, without running anything that would
// itself notice an exit.
func awaitNotice(b *rig.Box) rig.JSON {
	b.T.Helper()
	return b.Parley("mail", "await", "--ack", "--timeout", "30s")
}

func TestOneSupervisorWatchesEveryChildAndLeavesWithTheLast(t *testing.T) {
	for _, engine := range rig.Engines {
		t.Run(engine, func(t *testing.T) {
			b := botBox(t).On(engine)
			crashes := spawnBot(b, "crashes", "--worktree")
			finishes := spawnBot(b, "finishes")
			spawnBot(b, "closed")
			first := theSupervisor(b)

			rig.Must(t, syscall.Kill(panePID(b, crashes), syscall.SIGKILL))
			notice := awaitNotice(b).Want(t, "notice=exited", "subject=crashes has exited: it crashed")
			rig.Contains(t, notice.Text("body"), "exit status 137", "Its worktree is kept")

			b.Press(finishes.Text("pane"), "C-d")
			rig.Contains(t, awaitNotice(b).Want(t, "subject=finishes has exited").Text("body"), "It quit normally.")
			rig.Eventually(t, "only a crash leaves its pane", func() bool {
				return b.Run("tmux", "list-panes", "-a", "-F", "#{window_name}") == "crashes\nclosed"
			})

			if theSupervisor(b) != first {
				t.Fatal("the supervisor was replaced")
			}
			b.Parley("unit", "close", "closed")
			awaitNoSupervisor(b)
			b.Parley("mail", "inbox", "--unread").Want(t, "unread=0")
			b.Parley("status").Want(t, "units.0.handle=crashes", "units.0.state=exited", "!units.1")
			b.Parley("unit", "close", "crashes")
			b.Parley("status").Want(t, "!units.0")
		})
	}
}

func TestAnyCommandReplacesASupervisorThatIsDeadStoppedOrOutOfDate(t *testing.T) {
	b := botBox(t)
	child := spawnBot(b, "w")
	killed := theSupervisor(b)
	rig.Must(t, syscall.Kill(killed, syscall.SIGKILL))
	awaitNoSupervisor(b)
	b.Parley("event", "list")

	stopped := theSupervisor(b)
	rig.Must(t, syscall.Kill(stopped, syscall.SIGSTOP))
	rig.Eventually(t, "it is stopped", func() bool {
		p, _ := proc.Find(stopped)
		return p.Stopped
	})
	b.Parley("event", "list")
	outdated := theSupervisor(b, stopped)
	rig.Must(t, syscall.Kill(stopped, syscall.SIGCONT))

	b.Run("sh", "-c", `cp "$(command -v parley)" ~/newer && ~/newer event list`)
	newest := theSupervisor(b, stopped, outdated)
	b.Parley("event", "list") // The older binary does not take it back.
	if theSupervisor(b) != newest {
		t.Fatal("the newest binary is not the supervisor")
	}
	rig.Must(t, syscall.Kill(panePID(b, child), syscall.SIGKILL))
	awaitNotice(b).Want(t, "notice=exited")
}

func TestAForegroundSupervisorHandsOverWhenItIsInterrupted(t *testing.T) {
	b := botBox(t)
	b.Parley("status")
	watch := b.Command(context.Background(), "parley", "watch")
	rig.Must(t, watch.Start())
	rig.Eventually(t, "it holds the lock", func() bool { return lockRecord(b) != "" })
	child := spawnBot(b, "w")
	if started := backgroundSupervisors(b); len(started) > 0 {
		t.Fatalf("a second supervisor was started: %v", started)
	}
	rig.Must(t, watch.Process.Signal(syscall.SIGINT))
	rig.Must(t, watch.Wait())
	theSupervisor(b)
	rig.Must(t, syscall.Kill(panePID(b, child), syscall.SIGKILL))
	awaitNotice(b).Want(t, "notice=exited")
}

func TestTheSupervisorOutlastsAnOutage(t *testing.T) {
	db, url := ownPostgres(t, "127.0.0.1")
	b := botBox(t).At(url)
	child := spawnBot(b, "w")
	supervisor := theSupervisor(b)
	rig.Must(t, db.Crash())
	rig.Must(t, syscall.Kill(panePID(b, child), syscall.SIGKILL))
	readLog := func() string { return b.Run("parley", "doctor", "--log") }
	rig.Eventually(t, "it has logged the outage", func() bool { return strings.Contains(readLog(), "supervisor will retry") })
	rig.Contains(t, readLog(), "cannot reach the hub")
	if theSupervisor(b) != supervisor {
		t.Fatal("it did not last")
	}
	rig.Must(t, db.Start())
	awaitNotice(b).Want(t, "notice=exited")
}

func TestNoSupervisorStartsInsideASandbox(t *testing.T) {
	b := botBox(t)
	spawnBot(b.With("CODEX_SANDBOX=seatbelt", "CODEX_THREAD_ID=t").As(registeredScript(b)), "w")
	if started := backgroundSupervisors(b); len(started) > 0 {
		t.Fatalf("one was started: %v", started)
	}
	b.Run("fire", "s", "SessionStart") // Any hook runs outside the sandbox.
	theSupervisor(b)
}

func registeredScript(b *rig.Box) string {
	return b.Parley("unit", "register", "--handle", "lead").Text("handle")
}

func TestTheLogSaysWhyAUnitWasNotWokenAndHoldsNoMessage(t *testing.T) {
	b := botBox(t)
	pane := spawnBot(b, "w", "--brief", "secret brief").Text("pane")
	spawnBot(b, "other")
	b.Parley("mail", "send", "--to", "other", "--body", "secret body").Want(t, "deliveries.0.status=taken")
	b.Parley("unit", "nudge", "w", "-m", "secret order")
	b.Run("tmux", "copy-mode", "-t", pane)
	b.Parley("mail", "send", "--to", "w", "--subject", "secret subject", "--body", "secret body").Want(t, "deliveries.0.status=deferred")

	log := b.Run("parley", "doctor", "--log", "w")
	rig.Contains(t, log, "supervisor started", "unit=w", "status=deferred", "copy mode")
	if strings.Contains(log, "unit=other") || strings.Contains(b.Run("parley", "doctor", "--log"), "secret") {
		t.Fatalf("the log is:\n%s", log)
	}
	rig.Contains(t, b.Succeeds("parley", "doctor", "--log", "nobody").Stderr, `nothing has been logged about "nobody"`)
}

func TestTheSupervisorHoldsNothingOfItsStarters(t *testing.T) {
	b := botBox(t)
	b.Run("flock", "lock", "parley", "unit", "spawn", "--harness", "bot")
	theSupervisor(b)
	b.Run("flock", "--wait", "10", "lock", "true")
}

func TestASupervisorOutlivesTheHeadlessCallThatStartedIt(t *testing.T) {
	b := botBox(t)
	b.Write("~/.config/parley/config.toml", standIns+"[harness.curious]\nheadless = ['sh', '-c', 'parley status; sleep 1']")
	child := spawnBot(b, "w")
	rig.Must(t, syscall.Kill(theSupervisor(b), syscall.SIGKILL))
	awaitNoSupervisor(b)
	b.Run("sh", "-c", "rm ~/.local/share/parley/supervisors/*/*") // So that dispatch itself starts none.
	b.Parley("dispatch", "--harness", "curious", "--brief", "Look.")
	theSupervisor(b)
	rig.Must(t, syscall.Kill(panePID(b, child), syscall.SIGKILL))
	awaitNotice(b).Want(t, "notice=exited")
}

func TestASupervisorThatCronRevivesStillFindsTmux(t *testing.T) {
	b := botBox(t)
	child := spawnBot(b, "w")
	rig.Must(t, syscall.Kill(theSupervisor(b), syscall.SIGKILL))
	awaitNoSupervisor(b)
	b.Run("sh", "-c", `parley=$(command -v parley); PATH=/nowhere "$parley" event list`)
	theSupervisor(b)
	b.Press(child.Text("pane"), "C-d")
	awaitNoSupervisor(b)
	rig.Contains(t, awaitNotice(b).Text("body"), "It quit normally.")
}

func TestAHubThatIsDeletedAndMadeAgainGetsItsOwnSupervisor(t *testing.T) {
	b := botBox(t)
	spawnBot(b, "old")
	first := theSupervisor(b)
	b.Run("rm", "-r", b.Hub)
	child := spawnBot(b, "new")
	theSupervisor(b, first)
	rig.Must(t, syscall.Kill(panePID(b, child), syscall.SIGKILL))
	awaitNotice(b).Want(t, "from=new", "notice=exited")
	b.Parley("unit", "close", "new") // It has the id that old had.
	if windows := b.Run("tmux", "list-panes", "-a", "-F", "#{window_name} #{pane_dead}"); windows != "old 0" {
		t.Fatalf("the panes are:\n%s", windows)
	}
}

func TestTheSupervisorLeavesAnEmptiedDatabaseEmpty(t *testing.T) {
	_, url := ownPostgres(t, "127.0.0.1")
	b := botBox(t).At(url)
	spawnBot(b, "w")
	theSupervisor(b)
	database, err := pgx.Connect(t.Context(), url)
	rig.Must(t, err)
	defer database.Close(t.Context())
	_, err = database.Exec(t.Context(), `DROP SCHEMA public CASCADE; CREATE SCHEMA public`)
	rig.Must(t, err)
	awaitNoSupervisor(b)
	time.Sleep(time.Second) // A successor would have started by now.
	var tables int
	rig.Must(t, database.QueryRow(t.Context(), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&tables))
	if tables != 0 {
		t.Fatalf("%d tables were made again", tables)
	}
}
