package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// oneAtATime is a script that merges and checks each branch that follows the check.
const oneAtATime = `check=$1; shift
for branch; do git merge -q --no-edit "$branch" && sh -c "$check" || git reset -q --hard ORIG_HEAD; done`

// land times a batch beside a script, and one branch beside its check.
func (b *bench) land() {
	box := fillRepository(rig.NewBox(b), 1000)
	box.Run("git", "tag", "start")
	var branches []string
	for i := range 8 {
		branch := fmt.Sprint("b", i)
		branches = append(branches, branch)
		box.Run("sh", "-ec", `git switch -qc "$0" start; echo "$0" >>"d0/f$1"; git commit -qam "$0"; git switch -q main`, branch, fmt.Sprint(i))
	}
	// Each trial begins from a main that has moved on, so that no branch is only a fast-forward.
	fromStart := func(argv ...string) trial {
		timed := running(box, argv...)
		return func() time.Duration {
			box.Run("sh", "-ec", "git reset -q --hard start; date >d1/f100; git commit -qam other")
			return timed()
		}
	}
	landing := func(check string, names ...string) trial {
		return fromStart(append([]string{"parley", "land", "--check", check}, names...)...)
	}
	landing("true", "b0")() // The gate's checkout is made once.

	const check = "sleep 5"
	batch := medians(1, landing(check, branches...), fromStart(append([]string{"sh", "-c", oneAtATime, "sh", check}, branches...)...))
	table("Landing eight branches, with a 5 s check", "parley, s", "A script, one at a time, s", "Times as fast", "Check runs, with one bad")
	box.Run("git", "reset", "-q", "--hard", "start")
	box.Exits(5, rig.Stderr("1 of 8"), append([]string{"parley", "land", "--check", "echo >>~/runs; ! grep -x b2 d0/f2"}, branches...)...)
	row("%.1f | %.1f | %.1f | %d", batch[0]/1000, batch[1]/1000, batch[1]/batch[0], strings.Count(box.Read("~/runs"), "\n"))

	ms := medians(9, landing("true", "b0"), landing("true", branches...), fromStart("parley", "diff", "b0"))
	table("Landing, beyond the check, in a repository of 1,000 files", "One branch, ms", "Eight branches, ms", "diff, ms")
	row("%.0f | %.0f | %.0f", ms[0], ms[1], ms[2])
}
