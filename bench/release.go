package main

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/rig"
)

// measured is one row's trial in a box.
type measured struct {
	name  string
	trial trial
}

// release times commands beside the same commands in the release that has format 1.
func (b *bench) release() {
	table("Beside the first release", "Command", "Then, ms", "Now, ms", "Ratio")
	for _, engine := range rig.Engines {
		rounds := 201
		if engine == "postgres" {
			rounds = 31
		}
		then, now := b.thenAndNow(func(box *rig.Box) *rig.Box { return fillByCommands(box.On(engine)) })
		for _, v := range verbs {
			compare(rounds, "`"+v.String()+"`, "+engineTitle(engine), v.trial(then), v.trial(now))
		}
	}
	b.compareSteps(21, withBot, paneSteps)
	b.compareSteps(31, func(box *rig.Box) *rig.Box { return fillRepository(box, 10) }, workSteps)
	b.compareSteps(7, fillRoles, roleSteps)
}

// thenAndNow gives two boxes that the first release has prepared alike. The second is upgraded.
func (b *bench) thenAndNow(prepare func(*rig.Box) *rig.Box) (then, now *rig.Box) {
	then = prepare(rig.NewBox(b).BeforeUpgrade())
	now = prepare(rig.NewBox(b).BeforeUpgrade())
	now.Upgrade()
	for _, box := range []*rig.Box{then, now} {
		// How a fresh copy lies in the page cache changes its start-up by over a tenth, so
		// each binary is dropped from the cache, and read in again by being run.
		box.Run("sh", "-c", `sync "$0" && dd if="$0" iflag=nocache count=0 status=none`, box.Path("~/../bin/parley"))
		box.Parley("hub", "check")
	}
	return then, now
}

func compare(rounds int, name string, then, now trial) {
	if strings.Contains(strings.ToLower(name), "large") {
		rounds = min(rounds, 21)
	}
	ms := medians(rounds, then, now)
	ratioRow(name, ms[0], ms[1])
}

func ratioRow(name string, then, now float64) {
	row("%s | %.2f | %.2f | %.2f ×", name, then, now, now/then)
}

// compareSteps is for trials that have to run in order, since each needs the one before it.
func (b *bench) compareSteps(rounds int, prepare func(*rig.Box) *rig.Box, steps func(*rig.Box) []measured) {
	then, now := b.thenAndNow(prepare)
	thenSteps := steps(then)
	var trials []trial
	for _, step := range slices.Concat(thenSteps, steps(now)) {
		trials = append(trials, step.trial)
	}
	ms := medians(rounds, trials...)
	for i, step := range thenSteps {
		ratioRow("`"+step.name+"`", ms[i], ms[len(thenSteps)+i])
	}
}

// fillByCommands is a small hub like the one that filled gives, in whichever format the
// box's parley writes.
func fillByCommands(box *rig.Box) *rig.Box {
	registerUnits(box)
	for range 10 {
		box.As("s0").Parley("mail", "send", "--to", "w", "--thread", "t0", "--subject", "A subject", "--body", strings.Repeat("word ", 40))
		box.As("s0").Parley("event", "append", "--type", "heartbeat", "--task", "t0")
	}
	box.Given(payload).Run("parley", "hook", "claude", "UserPromptSubmit")
	_, err := box.Database().Exec(`UPDATE unit SET parent = 4 WHERE handle = 's2'`)
	rig.Must(box.T, err)
	writeLargeBody(box)
	return box
}

func commandSteps(box *rig.Box, lines ...string) []measured {
	var steps []measured
	for _, line := range lines {
		steps = append(steps, measured{name: line, trial: running(box, strings.Fields("parley "+line)...)})
	}
	return steps
}

func workSteps(box *rig.Box) []measured {
	commit := measured{name: "commit -m m d0/f0", trial: afterChange(box, "parley", "commit", "-m", "m", "d0/f0")}
	steps := commandSteps(box, "spar --with fake topic", "dispatch --harness fake --brief b", "hub check", "hub export", "unit prune")
	return append(steps, commit)
}

func roleSteps(box *rig.Box) []measured {
	return commandSteps(box, "modes", "agent list", "agent resolve n1999", "init --harness claude --harness gemini", "init --remove")
}
