package e2e

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestWatchForEndsWithItsUnit(t *testing.T) {
	b := botBox(t)
	spawnBot(b, "w")
	b.Run("parley", "watch", "--for", "w", "--until-rung")
	watch := b.Start("parley", "watch", "--for", "w")
	b.Parley("unit", "close", "w")
	if result := watch.Wait(); result.Code != 0 {
		t.Fatal(result)
	}
}

func TestAChildReadsOnlyTheThreadsThatItIsOn(t *testing.T) {
	b := botBox(t)
	own := spawnBot(b, "w", "--brief", "Count.").Text("thread")
	other := spawnBot(b, "other", "--brief", "Spell.").Text("thread")
	b.As("w").Parley("mail", "thread", own).Want(t, "messages.0.body=Count.")
	b.As("w").Exits(3, rig.Stderr("there is no thread"), "parley", "mail", "thread", other)
}

func TestASessionChoosesItsHandleOnceAndClaimsAnOwner(t *testing.T) {
	b := rig.NewBox(t)
	b.Parley("unit", "register", "--standing", "--handle", "me")
	session := b.With("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=s")
	b.Run("fire", "s", "SessionStart")
	session.Parley("unit", "register", "--handle", "lead").Want(t, "handle=lead")
	session.Exits(4, rig.Stderr("registered already, as lead"), "parley", "unit", "register", "--handle", "another")
	session.Run("parley", "unit", "claim", "me")
	session.Run("parley", "unit", "claim", "me", "--release")
	rig.Contains(t, b.Run("parley", "__complete", "unit", "close", ""), "lead")
}

func TestFollowEndsAtItsLimit(t *testing.T) {
	b := rig.NewBox(t)
	b.Parley("status")
	follow := b.Start("parley", "event", "list", "--follow", "--after", "0", "--type", "heartbeat", "--limit", "1")
	b.Parley("event", "append", "--type", "heartbeat", "--task", "awaited")
	rig.Contains(t, follow.Wait().Stdout, "awaited")
}
