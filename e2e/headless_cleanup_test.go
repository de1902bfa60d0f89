package e2e

import (
	"os"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestAKilledHeadlessCallLeavesNoFiles(t *testing.T) {
	b := rig.NewBox(t).Repo()
	dispatchBox(t, b)
	temp := t.TempDir()
	b.Write("~/answer.1", `touch "$TMPDIR/litter" && touch ~/started; sleep 600`+"\n")
	killOnceStarted(t, b, "env", "TMPDIR="+temp, "parley", "dispatch", "--harness", "fake", "--brief", "b")
	rig.Eventually(t, "the call's directory is removed", func() bool {
		left, err := os.ReadDir(temp)
		rig.Must(t, err)
		return len(left) == 0
	})
}
