package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// plumbing is the least that commits one file from a private index, and then brings
// the shared one up to date.
const plumbing = `head=$(git rev-parse HEAD); ln -f .git/index .git/private; export GIT_INDEX_FILE=.git/private
git read-tree --reset $head; git update-index d0/f0; tree=$(git write-tree); unset GIT_INDEX_FILE
git update-ref HEAD $(git commit-tree -m m -p $head $tree) $head; git reset -q -- d0/f0`

func (b *bench) work() {
	table("Over the programs that they need", "Work", "parley, ms", "Without it, ms", "Without it means")
	const partner = `cat >/dev/null; echo '{"objections":[]}'`
	for _, files := range []int{10, 50_000} {
		box := rig.NewBox(b)
		box.Write("~/.config/parley/config.toml", fmt.Sprintf("[harness.fake]\nheadless = ['sh', '-c', %q]\n[harness.doubter]\nheadless = ['sh', '-c', 'cat >/dev/null; echo No.']\n", partner))
		for i := range files {
			box.Write(fmt.Sprintf("d%d/f%d", i/100, i), strings.Repeat(fmt.Sprintln("line of file", i), 50))
		}
		box.Run("git", "init", "-q")
		box.Run("git", "config", "gc.auto", "0")
		time.Sleep(time.Second) // git distrusts the times of files as new as its index.
		box.Repo().Parley("hub", "check")
		rounds := map[bool]int{true: 21, false: 3}[files == 10]
		copying := running(box, "sh", "-c", "mkdir ../copy && cp -r d* ../copy; "+partner+"; rm -r ../copy")
		ms := medians(rounds, running(box, "parley", "spar", "--with", "fake", "topic"), copying)
		row("`spar`, %d files | %.0f | %.0f | `cp -r`, the partner, `rm -r`", files, ms[0], ms[1])
		changing := func(commit trial) trial {
			return func() time.Duration {
				box.Write("d0/f0", time.Now().String())
				return commit()
			}
		}
		ms = medians(rounds+4, changing(running(box, "parley", "commit", "-m", "m", "d0/f0")), changing(running(box, "sh", "-ec", plumbing)),
			changing(running(box, "git", "commit", "-m", "m", "d0/f0")))
		row("`commit`, %d files | %.0f | %.0f | git's plumbing for a private index; `git commit FILE` takes %.0f", files, ms[0], ms[1], ms[2])
		if files == 10 {
			ms = medians(rounds, running(box, "parley", "dispatch", "--harness", "fake", "--brief", "b"), running(box, "sh", "-c", partner))
			row("`dispatch` | %.0f | %.0f | the worker", ms[0], ms[1])
			host := box.With("CLAUDECODE=1")
			ticket := host.Parley("spar", "--with", "doubter", "topic").Text("ticket")
			ms = medians(rounds, running(host, "parley", "spar", "verdict", "hold", "--ticket", ticket, "--reason", "r", "--cite", "d0/f1:1:line of file 1"), copying)
			row("`spar verdict` | %.0f | %.0f | as for `spar`", ms[0], ms[1])
		}
	}
	box := rig.NewBox(b)
	for i := range 2000 {
		content := fmt.Sprintf("---\nname: n%d\ndescription: >\n  Does one thing\n  well.\nstage: plan\nexecution_modes: [auto, step]\ntools:\n  - Read\n---\n%s", i, strings.Repeat("Body. ", 400))
		box.Write(fmt.Sprintf(".agents/skills/n%d/SKILL.md", i), content)
		box.Write(fmt.Sprintf(".agents/agents/n%d.md", i), content)
	}
	ms := medians(7, running(box, "parley", "modes"), running(box, "parley", "agent", "list"), running(box, "parley", "agent", "resolve", "n1999"))
	row("`modes`, 2,000 files | %.0f | |", ms[0])
	row("`agent list`, 2,000 files | %.0f | |", ms[1])
	row("`agent resolve`, 2,000 files | %.0f | |", ms[2])

	all := []string{"parley", "init"}
	for _, name := range rig.Agents {
		all = append(all, "--harness", name)
	}
	box = rig.NewBox(b)
	box.Parley("unit", "register", "--standing", "--handle", "me")
	ms = medians(7, running(box, all...), running(box, "parley", "doctor"), running(box, "parley", "init", "--remove"))
	for i, name := range []string{"init", "doctor", "init --remove"} {
		row("`%s`, five harnesses | %.0f | |", name, ms[i])
	}
}
