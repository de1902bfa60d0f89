package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// trial does something once, and gives the time that counts.
type trial func() time.Duration

// elapsed calls f, and gives the time that it took.
func elapsed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

// running is a trial of one process, with no pipes to slow it.
func running(box *rig.Box, argv ...string) trial {
	markTimed(argv...)
	return func() time.Duration {
		cmd := box.Command(context.Background(), argv...)
		start := time.Now()
		err := cmd.Run()
		took := time.Since(start)
		if err != nil {
			box.T.Fatalf("%v: %v, and again: %s", argv, err, box.Try(argv...))
		}
		return took
	}
}

// medians runs the trials in turn, so that all meet the same noise, in milliseconds.
func medians(rounds int, trials ...trial) []float64 {
	times := make([][]time.Duration, len(trials))
	for range rounds {
		for i, trial := range trials {
			times[i] = append(times[i], trial())
		}
	}
	result := make([]float64, len(trials))
	for i := range trials {
		result[i] = percentile(times[i], 50)
	}
	return result
}

// percentile is in milliseconds. It sorts times.
func percentile(times []time.Duration, p int) float64 {
	slices.Sort(times)
	return times[len(times)*p/100].Seconds() * 1000
}

// floorE is a Go program that does nothing.
func floorE(box *rig.Box) trial { return running(box, "empty") }

// floorF is a Go program that appends to a file, and syncs it.
func floorF(box *rig.Box) trial { return running(box, "append", box.Path("floor")) }

func table(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }

// peakMB runs a program, and gives the most memory that it held.
func peakMB(box *rig.Box, argv ...string) int {
	markTimed(argv...)
	out, err := box.Command(context.Background(), append([]string{"peak"}, argv...)...).Output()
	if err != nil {
		box.T.Fatalf("%v: %v, and again: %s", argv, err, box.Try(argv...))
	}
	kib, err := strconv.Atoi(strings.TrimSpace(string(out)))
	rig.Must(box.T, err)
	return kib / 1000
}

// cpuShare is the percentage of a core that a process uses while nothing happens.
func (b *bench) cpuShare(pid int) float64 {
	const window = 9 * time.Second
	time.Sleep(time.Second)
	before := b.cpuTime(pid)
	time.Sleep(window)
	return 100 * float64(b.cpuTime(pid)-before) / float64(window)
}

// cpuTime is how long a process's threads have run so far.
func (b *bench) cpuTime(pid int) time.Duration {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	rig.Must(b, err)
	var total time.Duration
	for _, thread := range threads {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread.Name()))
		if err != nil { // The thread has ended.
			continue
		}
		var ran time.Duration
		_, err = fmt.Sscan(string(stat), &ran)
		rig.Must(b, err)
		total += ran
	}
	return total
}
