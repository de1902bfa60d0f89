package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// killingParley stands before parley, and kills the job after its call number ~/kill-at.
const killingParley = `#!/bin/sh
PATH=${PATH#*:}
parley "$@"
status=$?
echo >>~/calls
[ "$(wc -l <~/calls)" -ne "$(cat ~/kill-at)" ] || kill -9 "$(cat ~/job)" "$PPID"
exit $status
`

func TestTheCIWatchExample(t *testing.T) {
	b := rig.NewBox(t).Repo()
	dispatchBox(t, b)
	b.Write("~/ci-watch.sh", rig.Source(t, "../examples/ci-watch.sh"))
	b.Write("~/killing/parley", killingParley)
	b.Parley("unit", "spawn", "--harness", "bot", "--handle", "w", "--worktree")
	job := func(branch, status string) []string {
		return []string{"parley", "run", "--handle", "ci", "--", b.Path("~/ci-watch.sh"), branch, "sh", "-c", status}
	}
	commit := func() {
		b.Run("git", "-C", ".parley/worktrees/w", "commit", "--allow-empty", "-qm", "a fix")
	}
	// The log differs at each run, is long, and is neither plain nor valid text.
	const (
		failed  = `echo failed $(git rev-parse "$CI_BRANCH"); seq 200000; printf '\033[31m"%s" \377 $(touch ran) \\ the end\n' $$`
		passed  = `echo passed $(git rev-parse "$CI_BRANCH")`
		pending = `echo pending $(git rev-parse "$CI_BRANCH")`
	)
	// Each run is killed one call later than the last, until one gets to its end.
	runThroughKills := func(status string) {
		const start = `echo $$ >~/job; PATH=~/killing:$PATH exec "$@"`
		argv := job("parley/w", status)
		argv = slices.Insert(argv, 5, "sh", "-c", start, "sh")
		for call := 1; ; call++ {
			b.Write("~/calls", "")
			b.Write("~/kill-at", strconv.Itoa(call))
			result := b.Try(argv...)
			if result.Code == 0 {
				return
			}
			if result.Code != 137 {
				t.Fatal(result)
			}
		}
	}
	wantMail := func(worker, owner int) {
		t.Helper()
		b.Unit("w").Want(t, "unread="+strconv.Itoa(worker))
		b.Unit("me").Want(t, "unread="+strconv.Itoa(owner))
	}
	wantEvents := func(kind string, want int) {
		t.Helper()
		if listed := b.Run("parley", "event", "list", "--type", "ci-watch."+kind); strings.Count(listed, "ci-watch."+kind) != want {
			t.Fatalf("want %d events, got: %s", want, listed)
		}
	}

	b.Run(job("parley/w", "echo pending")...)
	runThroughKills(failed)
	b.Run(job("parley/w", failed)...)
	wantMail(1, 0)
	rig.Contains(t, b.As("w").Run("parley", "mail", "await", "--timeout", "0s"), " $(touch ran) \\ the end", "Fix it, commit and push.")

	commit()
	for _, unclear := range []string{passed + "; exit 1", "echo passed", "echo hello; " + passed, "true"} {
		b.Exits(1, rig.Stderr("the status command failed"), job("parley/w", unclear)...)
	}
	wantMail(1, 1) // The job has failed, until it next succeeds.
	b.Run(job("parley/w", pending)...)
	b.Run(job("parley/w", failed)...)
	commit()
	b.Run(job("parley/w", failed)...)
	wantMail(3, 0)
	commit()
	runThroughKills(failed)
	wantMail(4, 1)
	rig.Contains(t, b.Person().Run("parley", "mail", "inbox"), "CI still fails after 3 fixes")

	commit()
	runThroughKills(passed)
	commit()
	b.Run(job("parley/w", failed)...)
	wantMail(5, 1)
	rig.Contains(t, b.Run("parley", "event", "list", "--limit", "1", "--type", "ci-watch.tick", "--format", "json"),
		`"failures":"`+strings.TrimSpace(b.Run("git", "rev-parse", "parley/w"))+`"`)
	wantEvents("started", 1)
	wantEvents("fix-pushed", 4)
	wantEvents("stopped", 2)

	b.KillTmux()
	b.Becomes("w", "exited")
	commit()
	b.Run(job("parley/w", failed)...)
	wantMail(5, 2)

	odd := `it's/"commit","a"$(touch${IFS}ran)&%s/` + strings.Repeat(strings.Repeat("é", 100)+"/", 3) + "x"
	b.Run("git", "branch", odd)
	for range 2 {
		b.Run(job(odd, failed)...)
	}
	wantMail(5, 3)
	b.WantNoFile("ran")
}

func TestTheCIWatchExampleMasksKeys(t *testing.T) {
	t.Parallel()
	b := rig.NewBox(t).Repo()
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Write("~/ci-watch.sh", rig.Source(t, "../examples/ci-watch.sh"))
	// The private key begins before the part that is mailed, and the token is partly in colour.
	secret := strings.Repeat("a1B2", 16)
	b.Write("~/log", "-----BEGIN "+"PRIVATE KEY-----\n"+strings.Repeat(secret+"\n", 500)+"-----END PRIVATE KEY-----\n"+
		strings.Repeat("ok ", 100)+"TOKEN=\x1b[31mghp_\x1b[0m"+secret+"\nl'été a échoué\n")
	b.Run("parley", "run", "--handle", "ci", "--", b.Path("~/ci-watch.sh"), "main", "sh", "-c", "echo failed $(git rev-parse HEAD); cat ~/log")
	mailed := b.Person().Run("parley", "mail", "read", "m1")
	if strings.Contains(mailed, "a1B2") || len(mailed) > 5000 {
		t.Fatal(mailed)
	}
	rig.Contains(t, mailed, "TOKEN=[masked]\n| l'été a échoué")
}
