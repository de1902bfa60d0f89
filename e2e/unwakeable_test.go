package e2e

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestAParentIsToldOnceOfMailThatADraftHoldsUp(t *testing.T) {
	for _, engine := range rig.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			b := rig.NewBox(t).On(engine)
			b.Write("~/.config/parley/config.toml", standIns)
			b.Attach()
			b.Parley("unit", "register", "--handle", "lead")
			lead := b.As("lead")
			pane := lead.Parley("unit", "spawn", "--harness", "bot", "--handle", "w").Text("pane")
			typeAndSend := func(text string) {
				b.Press(pane, "-l", text)
				b.Sees(pane, text)
				b.Parley("mail", "send", "--to", "w", "--body", "b").
					Want(t, "deliveries.0.status=deferred", "deliveries.0.fix=send or delete the draft (parley unit focus w)")
			}
			noticesAfter := func(milliseconds string) int {
				b.SQL(`UPDATE obstacle SET since = since - ` + milliseconds)
				b.Run("parley", "watch", "--once")
				return strings.Count(lead.Run("parley", "mail", "inbox"), "w cannot be woken")
			}

			// While the draft changes, someone is there.
			for _, text := range []string{"half", " a thought"} {
				typeAndSend(text)
				if noticesAfter("20000") != 0 {
					t.Fatal("its parent was told too soon")
				}
			}
			if n := noticesAfter("10000"); n != 1 {
				t.Fatalf("its parent was told %d times", n)
			}
			lead.Parley("mail", "inbox").Want(t, "messages.0.from=w", "messages.0.notice=unwakeable")
			b.Exits(1, rig.Stdout("problem unit w: ", "draft"), "parley", "doctor")
			typeAndSend(" more")
			if n := noticesAfter("4000000"); n != 1 {
				t.Fatalf("its parent was told %d times", n)
			}

			// Once mail has got through, the next obstacle is news again.
			b.Press(pane, "C-u")
			rig.Eventually(t, "it is woken", func() bool { return strings.Contains(b.Read("~/bot.log"), "You have new mail") })
			rig.Eventually(t, "it could be woken", func() bool { return strings.Contains(b.Try("parley", "doctor").Stdout, "ok      unit w: ") })
			typeAndSend("another")
			if n := noticesAfter("30000"); n != 2 {
				t.Fatalf("its parent was told %d times", n)
			}
		})
	}
}
