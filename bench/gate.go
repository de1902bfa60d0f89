package main

import (
	"context"
	"fmt"
	"time"

	"github.com/parley/parley/internal/rig"
)

// gate times what a run: condition adds to a commit, when its command takes no time.
func (b *bench) gate() {
	table("The gate, beyond its command", "Ignored dependency files", "First run, ms", "Repeated, ms", "Repeated, CPU ms")
	for _, files := range []int{0, 100_000} {
		box := rig.NewBox(b)
		box.Write(".gitignore", "node_modules/\n")
		fillRepository(box, 10)
		for i := range files {
			box.Write(fmt.Sprintf("node_modules/p%d/d%d/f%d.js", i/100, i/10, i), fmt.Sprintln("module.exports =", i))
		}
		time.Sleep(2 * time.Second) // The gate distrusts the times of newer files.
		plain := []string{"parley", "commit", "-m", "m", "d0/f0"}
		gated := []string{"parley", "commit", "-m", "m", "--postcondition", "run:true", "d0/f0"}
		first := medians(1, afterChange(box, gated...))
		ms := medians(7, afterChange(box, gated...), afterChange(box, plain...), cpuAfterChange(box, gated...), cpuAfterChange(box, plain...))
		row("%d | %.0f | %.0f | %.0f", files, first[0]-ms[1], ms[0]-ms[1], ms[2]-ms[3])
	}
}

// cpuAfterChange is afterChange for the processor time of the command and its children.
func cpuAfterChange(box *rig.Box, argv ...string) trial {
	return func() time.Duration {
		box.Write("d0/f0", time.Now().String())
		cmd := box.Command(context.Background(), argv...)
		rig.Must(box.T, cmd.Run())
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
}
