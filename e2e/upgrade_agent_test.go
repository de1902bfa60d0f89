package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

// hookedScript stands in for Claude Code: it draws an input box, and fires hooks for each prompt.
// It logs its arguments, its prompts and what its hooks print, to the same file as bot does.
const hookedScript = `#!/bin/sh
turn() {
	printf '%s\n' "$1" >>~/bot.log
	fire session-1 UserPromptSubmit "\"prompt\":\"$(printf %s "$1" | sed 's/["\\]/\\&/g')\"" >>~/bot.log
	fire session-1 Stop >>~/bot.log
}
echo "started with $*" >>~/bot.log
source=startup
case $1 in --resume=*) source=resume ;; esac
fire session-1 SessionStart "\"source\":\"$source\"" >>~/bot.log
for prompt; do :; done
turn "$prompt"
while printf '\033[H\033[2J────────\n\n────────\033[2;1H❯ ' && read -r prompt; do
	turn "$prompt"
done
`

func TestUpgradeKeepsARunningAgent(t *testing.T) {
	for _, harness := range []string{"bot", "claude"} {
		t.Run(harness, func(t *testing.T) {
			beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
				t.Parallel()
				b.Write("~/../bin/claude", hookedScript)
				upgradeUnderAgent(b, harness)
			})
		})
	}
}

func upgradeUnderAgent(b *rig.Box, harness string) {
	t := b.T
	b.Parley("unit", "register", "--handle", "lead")
	lead := b.As("lead")
	id := lead.Parley("unit", "spawn", "--harness", harness, "--handle", "w", "--worktree", "--brief", "Count.").Text("id")
	b.Becomes("w", "idle")
	b.Write(".parley/worktrees/w/unsaved", "work")
	supervisors := slices.DeleteFunc(b.Processes(), func(p proc.Process) bool { return !isSupervisor(p) })
	if len(supervisors) == 0 {
		t.Fatal("the old release started no supervisor")
	}

	b.Upgrade()
	b.Unit("w").Want(t, "id="+id, "state=idle", "parent=lead")
	b.As("w").Parley("mail", "inbox", "--unread").Want(t, "messages.0.body=Count.")
	for _, supervisor := range supervisors {
		rig.Eventually(t, "the old supervisor ends", func() bool { return supervisor.ID().Liveness() == proc.Gone })
	}
	wantToBeWoken(lead, "w")

	waiter := lead.Start("sh", "-c", `until grep -q 'w has exited' ~/notice; do parley mail await --ack >~/notice || exit; done`)
	crashUnit(b, "w")
	if result := waiter.Wait(); result.Code != 0 {
		t.Fatalf("the parent was not told of the crash: %s", result)
	}
	lead.Parley("unit", "resume", "w")
	b.Becomes("w", "idle")
	b.Unit("w").Want(t, "id="+id)
	if harness == "claude" {
		rig.Contains(t, b.Read("~/bot.log"), "started with --resume=session-1")
	}
	wantToBeWoken(lead, "w")

	lead.Exits(5, rig.Stderr("exists nowhere else: unsaved"), "parley", "unit", "close", "w")
	b.Run("rm", ".parley/worktrees/w/unsaved")
	lead.Parley("unit", "close", "w")
	wantNoLeftovers(b, func(proc.Process) bool { return true })
}

// wantToBeWoken sends mail to an idle unit, and waits until the unit has been told of it.
func wantToBeWoken(sender *rig.Box, handle string) {
	sender.T.Helper()
	wakeUps := func() int { return strings.Count(sender.Read("~/bot.log"), "new mail") }
	before := wakeUps()
	sender.Parley("mail", "send", "--to", handle, "--body", "Wake up.")
	rig.Eventually(sender.T, handle+" is woken", func() bool { return wakeUps() > before })
	sender.Becomes(handle, "idle")
}

func TestInitAfterAnUpgradeRemovesARenamedSkill(t *testing.T) {
	t.Parallel()
	const skills = "~/.claude/skills/"
	b := rig.NewBox(t).BeforeUpgrade()
	b.Write("~/../bin/claude", hookedScript)
	b.Parley("init", "--harness", "claude")
	rig.Contains(t, b.Read(skills+"parley-relay/SKILL.md"), "name: parley-relay")
	b.Upgrade()
	b.Parley("init", "--harness", "claude")
	rig.Contains(t, b.Read(skills+"parley-approval/SKILL.md"), "name: parley-approval")
	b.WantNoFile(skills + "parley-relay")
}

func TestInitAfterAnUpgradeKeepsOnlyTheEditedSkills(t *testing.T) {
	t.Parallel()
	const skills = "~/.claude/skills/"
	b := rig.NewBox(t).BeforeUpgrade()
	b.Write("~/../bin/claude", hookedScript)
	b.Parley("init", "--harness", "claude")
	edited := b.Read(skills+"parley-spar/SKILL.md") + "My own notes.\n"
	b.Write(skills+"parley-spar/SKILL.md", edited)
	b.Run("rm", "-r", b.Path("~/.local/share/parley/installed")) // as when the skills came from another machine
	b.Upgrade()
	const line = "parley-spar/SKILL.md is not updated, in case you have edited it"
	printed := b.Run("parley", "init", "--harness", "claude")
	rig.Contains(t, printed, line)
	if strings.Count(printed, "edited") != 1 {
		t.Fatal(printed)
	}
	b.WantNoFile(skills + "parley-relay/SKILL.md")
	rig.Contains(t, b.Try("parley", "doctor").Stdout, line)
	rig.Contains(t, b.Run("parley", "init", "--remove"), "parley-spar, which is kept in case you have edited it")
	b.WantNoFile(skills + "parley-mail/SKILL.md")
	rig.Contains(t, b.Read(skills+"parley-spar/SKILL.md"), edited)
}
