// Bench times the real binary, whole processes at a time, against two floors that
// are timed in the same rounds. It prints Markdown. Arguments name the parts to run.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

var parts = []struct {
	name string
	run  func(*bench)
}{
	{"sqlite", func(b *bench) { b.verbs("sqlite") }},
	{"postgres", func(b *bench) { b.verbs("postgres") }},
	{"load", (*bench).load},
	{"delay", (*bench).delay},
	{"work", (*bench).work},
	{"wake", (*bench).wake},
}

func chosen(name string) bool { return len(os.Args) == 1 || slices.Contains(os.Args[1:], name) }

func main() {
	prepare := []func(string) error{rig.Build("empty", "bench/empty"), rig.Build("append", "bench/append"), rig.Build("peak", "bench/peak")}
	if chosen("wake") {
		prepare = append(prepare, rig.InstallAgents)
	}
	os.Exit(rig.Main(func() int {
		for _, part := range parts {
			if b := new(bench); chosen(part.name) {
				part.run(b)
				for _, cleanup := range slices.Backward(b.cleanups) {
					cleanup()
				}
			}
		}
		return 0
	}, prepare...))
}

// bench is as much of a test as the rig needs.
type bench struct {
	testing.TB
	cleanups []func()
}

func (*bench) Helper()                           {}
func (*bench) Failed() bool                      { return false }
func (*bench) Name() string                      { return "bench" }
func (*bench) Fatal(args ...any)                 { log.Panic(args...) }
func (*bench) Fatalf(format string, args ...any) { log.Panicf(format, args...) }
func (b *bench) SkipNow()                        { b.Fatal("the bench cannot run without it") }
func (b *bench) Cleanup(f func())                { b.cleanups = append(b.cleanups, f) }

// trial does something once, and gives the time that counts.
type trial func() time.Duration

func timed(f func()) trial {
	return func() time.Duration {
		start := time.Now()
		f()
		return time.Since(start)
	}
}

// running is a trial of one process, with no pipes to slow it.
func running(box *rig.Box, argv ...string) trial {
	return func() time.Duration {
		cmd := box.Command(context.Background(), argv...)
		var err error
		took := timed(func() { err = cmd.Run() })()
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

func percentile(times []time.Duration, p int) float64 {
	slices.Sort(times)
	return times[len(times)*p/100].Seconds() * 1000
}

func floorE(box *rig.Box) trial { return running(box, "empty") }
func floorF(box *rig.Box) trial { return running(box, "append", box.Path("floor")) }

func table(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }

// cpuShare is the percentage of a core that a process uses while nothing happens.
func cpuShare(pid int) float64 {
	used := func() (total time.Duration) {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, thread := range threads {
			var ran time.Duration
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread.Name()))
			_, _ = fmt.Sscan(string(stat), &ran)
			total += ran
		}
		return total
	}
	const window = 9 * time.Second
	time.Sleep(time.Second)
	before := used()
	time.Sleep(window)
	return 100 * float64(used()-before) / float64(window)
}
