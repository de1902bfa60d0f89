package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func needNamespaces(t *testing.T) {
	if !rig.Namespaced() {
		rig.Skip(t, "it needs namespaces of its own; run it as root")
	}
}

func TestAFullOrReadOnlyDisk(t *testing.T) {
	needNamespaces(t)
	b := rig.NewBox(t)
	b.Run("sh", "-c", "mkdir disk && mount -t tmpfs -o size=1m none disk")
	t.Cleanup(func() { b.Try("umount", "disk") })
	b = b.At(b.Path("disk/hub"))
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Parley("report", "--body", "kept")
	b.Try("sh", "-c", "cat /dev/zero > disk/filler")
	r := b.Exits(1, rig.Stderr("full"), "parley", "report", "--body", strings.Repeat("precious ", 9000))
	rig.Contains(t, r.Stdout, "precious")
	b.Run("sh", "-c", "rm disk/filler; mount -o remount,ro disk")
	b.Exits(1, rig.Stderr("cannot write the hub"), "parley", "mail", "ack", "m1", "--owner", "me")
	b.Run("mount", "-o", "remount,rw", "disk")
	b.Person().Parley("mail", "inbox").Want(t, "total=1", "unread=1")
	b.Parley("hub", "check")
}

func TestADamagedHubIsReportedAndLeftAlone(t *testing.T) {
	for name, damage := range map[string]string{
		"overwritten": "yes | head -c 9000 > hub.db; rm hub.db-*",
		"emptied":     ": > hub.db",
		"deleted":     "rm hub.db",
		"cut short":   "truncate -s 3000 hub.db; rm hub.db-*",
	} {
		t.Run(name, func(t *testing.T) {
			b := rig.NewBox(t)
			b.Parley("unit", "register", "--standing", "--handle", "me")
			b.Given(strings.Repeat("x ", 200000)).Parley("report", "--body-file", "-")
			b.In(b.Hub).Run("sh", "-c", damage)
			before := b.Read(b.Hub + "/hub.db")
			b.Exits(1, rig.Stderr("is damaged"), "parley", "report", "--body", "b")
			b.Exits(1, rig.Stderr("is damaged"), "parley", "hub", "check")
			if b.Read(b.Hub+"/hub.db") != before {
				t.Fatal("the damaged hub was changed")
			}
		})
	}
}

func TestAHubThatIsWrongOrNewer(t *testing.T) {
	rig.OnBothEngines(t, func(_ *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--standing", "--handle", "me")
		b.Parley("report", "--body", "b")
		b.SQL(`UPDATE mailbox_count SET unread = 7`)
		b.Exits(1, rig.Stderr("mailbox counts that are wrong"), "parley", "hub", "check")
		b.SQL(`UPDATE parley SET format = 999`)
		b.Exits(1, rig.Stderr("newer than this parley"), "parley", "report", "--body", "b")
	})
}

func TestAHubIsPrivate(t *testing.T) {
	b := rig.NewBox(t)
	b.Run("sh", "-c", "umask 0; parley unit register --handle w")
	if open := b.Run("find", b.Hub, "-perm", "/077"); open != "" {
		t.Fatalf("others can use %s", open)
	}
}

func TestADatabaseThatDoesNotAnswer(t *testing.T) {
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	b := rig.NewBox(t).At("postgres://me:hunter2@" + mute.Addr().String() + "/hub")
	hook := b.Given(`{"session_id":"s"}`).Succeeds("parley", "hook", "claude", "Stop")
	rig.Contains(t, hook.Stderr, "within a second")
	mute.Close()
	for _, r := range []rig.Result{
		b.Exits(6, rig.Stderr("cannot reach the hub"), "parley", "mail", "send", "--to", "w", "--body", "b"),
		b.At("postgres://me:hunter2@[/hub").Exits(2, rig.Stderr("the hub's URL cannot be used"), "parley", "unit", "who"),
		b.Exits(1, rig.Stdout("problem hub"), "parley", "doctor"),
	} {
		if strings.Contains(r.String(), "hunter2") {
			t.Errorf("the password is in: %s", r)
		}
	}
}

// The hub's times are moved, which to parley is the clock moving the other way.
func TestAClockThatJumps(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	for _, jump := range []string{"+ 86400000 * 400", "- 86400000 * 400"} {
		b := rig.NewBox(t)
		b.Write("~/.config/parley/config.toml", standIns)
		b.Parley("unit", "spawn", "--harness", "bot", "--handle", "w")
		b.Parley("mail", "send", "--to", "w", "--body", "before")
		b.SQL(fmt.Sprintf(`UPDATE message SET sent_at = sent_at %[1]s; UPDATE unit SET since = since %[1]s;
			UPDATE wakeup SET made = made %[1]s, ended = ended %[1]s, taken = taken %[1]s`, jump))
		b.Parley("mail", "send", "--to", "w", "--body", "after").Want(t, "deliveries.0.rung=true")
		b.As("w").Parley("mail", "inbox").Want(t, "messages.0.body=before", "messages.1.body=after")
		b.Unit("w").Want(t, "state=idle")
	}
}

// Each command gets endless input under a cap on memory, so reading it all would crash.
func TestLimitsHoldUnderACapOnMemory(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns)
	const endlessInput = "ulimit -d 400000; yes | tr -d '\\n' | timeout 20 parley "
	b.Exits(0, rig.Stderr("over the limit of 16 MiB"), "sh", "-c", endlessInput+"hook claude Stop")
	for command, limit := range map[string]string{
		"report --body-file -":                    "over the limit of 1 MiB",
		"mail send --to w --body-file -":          "over the limit of 1 MiB",
		"event append --type x.y --data-file -":   "over the limit of 1 MiB",
		"unit spawn --harness bot --brief-file -": "over the limit of 1 MiB",
		"dispatch --harness fake --brief-file -":  "over the limit of 1 MiB",
		"spar --with fake --context-file -":       "over the limit of 1 MiB",
		"spar --with fake --file /dev/stdin":      "over the limit of 512 KiB",
		"hub import":                              "token too long",
	} {
		b.Exits(2, rig.Stderr(limit), "sh", "-c", endlessInput+command)
	}
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Run("sh", "-c", "ulimit -d 400000; yes | head -c 500000000 | parley mail send --to me --log-file -")
}

func TestAParentIsToldOfItsChild(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	b := rig.NewBox(t)
	// A stand-in for Claude Code that fires the hooks that it is told to, by file.
	b.Write("~/../bin/claude", `#!/bin/sh
for prompt; do :; done
fire s UserPromptSubmit "\"prompt\":\"$prompt\""
while sleep 0.01; do [ ! -e ~/next ] || { . ~/next; rm ~/next; }; done
`)
	then := func(script string) {
		b.Run("sh", "-c", `echo "$0" > ~/new; mv ~/new ~/next; while [ -e ~/next ]; do sleep 0.01; done`, script)
	}
	b.Write("~/.config/parley/config.toml", `notify = ["sh", "-c", "echo $0 >> ~/notified"]`)
	b.Parley("unit", "register", "--handle", "lead")
	lead := b.As("lead")
	lead.Parley("unit", "spawn", "--harness", "claude", "--handle", "w", "--brief", "Work.").Want(t, "state=busy")
	then(`fire s PermissionRequest '"tool_name":"Bash"'; fire s PostToolUse`)
	then(`fire s Stop '"last_assistant_message":"I think I am done."'`)
	lead.Parley("mail", "await", "--timeout", "30s").Want(t, "notice=quiet")
	then(`fire s UserPromptSubmit; fire s Stop; fire s SessionEnd`)
	lead.Parley("mail", "inbox").Want(t, "total=3", "messages.0.notice=blocked", "messages.0.unread=false", "messages.1.notice=quiet",
		"messages.1.body=Its last message:\nI think I am done.", "messages.2.notice=exited", "messages.2.thread=m1")
	rig.Eventually(t, "notify is run", func() bool { return b.Read("~/notified") == "w is blocked: permission to use Bash\n" })
}

func TestASpawnThatIsInterruptedLeavesNothing(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns)
	spawn := b.Command(context.Background(), "parley", "unit", "spawn", "--harness", "bot", "--worktree", "--setup", "touch ~/began; sleep 60")
	rig.Must(t, spawn.Start())
	rig.Eventually(t, "the set-up begins", func() bool { return b.Exists("~/began") })
	rig.Must(t, spawn.Process.Signal(os.Interrupt))
	if spawn.Wait() == nil {
		t.Fatal("the interrupted spawn succeeded")
	}
	if left := b.Run("sh", "-c", "ls -A; git branch --list 'parley/*'"); left != ".git\nREADME" {
		t.Fatalf("the workspace holds:\n%s", left)
	}
	b.Parley("unit", "who", "--all").Want(t, "!units.0")
}
