// Bench times the real binary, whole processes at a time, against two floors that
// are timed in the same rounds. It prints Markdown. Arguments name the parts to run.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/ui/cli"
)

var parts = []struct {
	name string
	run  func(*bench)
}{
	{"sqlite", func(b *bench) { b.verbs("sqlite") }},
	{"postgres", func(b *bench) { b.verbs("postgres") }},
	{"upkeep", (*bench).upkeep},
	{"load", (*bench).load},
	{"delay", (*bench).delay},
	{"work", (*bench).work},
	{"panes", (*bench).panes},
	{"wake", (*bench).wake},
}

func chosen(name string) bool { return len(os.Args) == 1 || slices.Contains(os.Args[1:], name) }

func main() {
	var prepare []func(string) error
	for _, name := range []string{"empty", "append", "linked", "peak"} {
		prepare = append(prepare, rig.Build(name, "bench/"+name))
	}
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
		if left := uncovered(cli.Root()); len(os.Args) == 1 && len(left) > 0 {
			log.Print("not timed: ", strings.Join(left, ", "))
			return 1
		}
		return 0
	}, prepare...))
}

// covered holds the commands that have been timed, so that none is forgotten.
var covered sync.Map

func cover(argv ...string) {
	if cmd, _, err := cli.Root().Find(argv[1:]); err == nil && argv[0] == "parley" {
		covered.Store(cmd.CommandPath(), true)
	}
}

func uncovered(cmd *cobra.Command) (left []string) {
	if _, ok := covered.Load(cmd.CommandPath()); !ok && !cmd.HasSubCommands() {
		return []string{cmd.CommandPath()}
	}
	for _, sub := range cmd.Commands() {
		left = append(left, uncovered(sub)...)
	}
	return left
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
func (*bench) Errorf(format string, args ...any) { log.Panicf(format, args...) }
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
	cover(argv...)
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

// peakMB runs a program, and gives the most memory that it held.
func peakMB(box *rig.Box, argv ...string) int {
	cover(argv...)
	out, err := box.Command(context.Background(), append([]string{"peak"}, argv...)...).Output()
	if err != nil {
		box.T.Fatalf("%v: %v, and again: %s", argv, err, box.Try(argv...))
	}
	kib, _ := strconv.Atoi(strings.TrimSpace(string(out)))
	return kib / 1000
}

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
