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

// agreeablePartner is a headless harness that objects to nothing.
const agreeablePartner = `cat >/dev/null; echo '{"objections":[]}'`

const workSettings = `[harness.fake]
headless = ['sh', '-c', %q]
[harness.doubter]
headless = ['sh', '-c', 'cat >/dev/null; echo No.']
`

func (b *bench) work() {
	table("Over the programs that they need", "Work", "parley, ms", "Without it, ms", "Without it means")
	small := fillRepository(rig.NewBox(b), 10)
	timeSparAndCommit(small, 10, 21)
	timeDispatchAndVerdict(small, 21)
	timeSparAndCommit(fillRepository(rig.NewBox(b), 50_000), 50_000, 3)
	b.roles()
	b.setUp()
}

// fillRepository commits this many files, a hundred to a directory.
func fillRepository(box *rig.Box, files int) *rig.Box {
	box.Write("~/.config/parley/config.toml", fmt.Sprintf(workSettings, agreeablePartner))
	for i := range files {
		box.Write(fmt.Sprintf("d%d/f%d", i/100, i), strings.Repeat(fmt.Sprintln("line of file", i), 50))
	}
	box.Run("git", "init", "-q")
	box.Run("git", "config", "gc.auto", "0")
	time.Sleep(time.Second) // git distrusts the times of files as new as its index.
	box.Repo().Parley("hub", "check")
	return box
}

// copyAndAsk is the least that a spar has to do.
func copyAndAsk(box *rig.Box) trial {
	return running(box, "sh", "-c", "mkdir ../copy && cp -r d* ../copy; "+agreeablePartner+"; rm -r ../copy")
}

// afterChange times a command that commits d0/f0, which it first changes.
func afterChange(box *rig.Box, argv ...string) trial {
	commit := running(box, argv...)
	return func() time.Duration {
		box.Write("d0/f0", time.Now().String())
		return commit()
	}
}

func timeSparAndCommit(box *rig.Box, files, rounds int) {
	ms := medians(rounds, running(box, "parley", "spar", "--with", "fake", "topic"), copyAndAsk(box))
	row("`spar`, %d files | %.0f | %.0f | `cp -r`, the partner, `rm -r`", files, ms[0], ms[1])
	ms = medians(rounds+4,
		afterChange(box, "parley", "commit", "-m", "m", "d0/f0"),
		afterChange(box, "sh", "-ec", plumbing),
		afterChange(box, "git", "commit", "-m", "m", "d0/f0"),
	)
	row("`commit`, %d files | %.0f | %.0f | git's plumbing for a private index; `git commit FILE` takes %.0f", files, ms[0], ms[1], ms[2])
}

func timeDispatchAndVerdict(box *rig.Box, rounds int) {
	dispatch := running(box, "parley", "dispatch", "--harness", "fake", "--brief", "b")
	ms := medians(rounds, dispatch, running(box, "sh", "-c", agreeablePartner))
	row("`dispatch` | %.0f | %.0f | the worker", ms[0], ms[1])

	host := box.With("CLAUDECODE=1")
	ticket := host.Parley("spar", "--with", "doubter", "topic").Text("ticket")
	verdict := running(host, "parley", "spar", "verdict", "hold", "--ticket", ticket, "--reason", "r", "--cite", "d0/f1:1:line of file 1")
	ms = medians(rounds, verdict, copyAndAsk(box))
	row("`spar verdict` | %.0f | %.0f | as for `spar`", ms[0], ms[1])
}

const roleFile = `---
name: n%d
description: >
  Does one thing
  well.
stage: plan
execution_modes: [auto, step]
tools:
  - Read
---
%s`

// fillRoles writes 2,000 skills and as many roles.
func fillRoles(box *rig.Box) *rig.Box {
	for i := range 2000 {
		content := fmt.Sprintf(roleFile, i, strings.Repeat("Body. ", 400))
		box.Write(fmt.Sprintf(".agents/skills/n%d/SKILL.md", i), content)
		box.Write(fmt.Sprintf(".agents/agents/n%d.md", i), content)
	}
	return box
}

// roles times the commands that read skills and roles.
func (b *bench) roles() {
	box := fillRoles(rig.NewBox(b))
	ms := medians(7,
		running(box, "parley", "modes"),
		running(box, "parley", "agent", "list"),
		running(box, "parley", "agent", "resolve", "n1999"),
	)
	row("`modes`, 2,000 files | %.0f | |", ms[0])
	row("`agent list`, 2,000 files | %.0f | |", ms[1])
	row("`agent resolve`, 2,000 files | %.0f | |", ms[2])
}

// setUp times installing, checking and removing parley's settings for every harness.
func (b *bench) setUp() {
	initAll := []string{"parley", "init"}
	for _, name := range rig.Agents {
		initAll = append(initAll, "--harness", name)
	}
	box := rig.NewBox(b)
	box.Parley("unit", "register", "--standing", "--handle", "me")
	ms := medians(7, running(box, initAll...), running(box, "parley", "doctor"), running(box, "parley", "init", "--remove"))
	for i, name := range []string{"init", "doctor", "init --remove"} {
		row("`%s`, five harnesses | %.0f | |", name, ms[i])
	}
}
