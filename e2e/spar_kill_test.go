package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestAKilledSparLeavesNoCopy(t *testing.T) {
	b := rig.NewBox(t).Repo()
	b.Write("work.txt", "the work under review\n")
	home := strings.TrimSpace(b.Run("printenv", "HOME"))
	tmp := strings.TrimSpace(b.Run("printenv", "TMPDIR"))
	started := filepath.Join(home, "partner-started")
	b.Write(filepath.Join(home, ".config/parley/config.toml"), `[harness.hangs]
headless = ["sh", "-c", "touch ~/partner-started; sleep 60"]
`)
	find := func(pattern string) []string {
		matches, err := filepath.Glob(filepath.Join(tmp, pattern))
		rig.Must(t, err)
		return matches
	}

	spar := b.Command(t.Context(), "parley", "spar", "--with", "hangs", "--diff")
	rig.Must(t, spar.Start())
	rig.Eventually(t, "the partner starts", func() bool { return b.Exists(started) })
	if copies := find("parley-copy-*/tree/work.txt"); len(copies) != 1 {
		t.Fatalf("the copies of the work are %v; want one", copies)
	}

	rig.Must(t, spar.Process.Kill())
	if err := spar.Wait(); err == nil {
		t.Fatal("the spar ended before it was killed")
	}
	rig.Eventually(t, "the copy is removed", func() bool { return len(find("parley-*")) == 0 })
}
