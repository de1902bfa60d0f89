package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
)

// crowd has several workers repeat a trial at once. It gives every time, and the rate.
func crowd(workers, each int, prepare func(worker int) trial) (times []time.Duration, perSecond float64) {
	var trials []trial
	for worker := range workers {
		trials = append(trials, prepare(worker))
	}
	times = make([]time.Duration, workers*each)
	var all sync.WaitGroup
	start := time.Now()
	for worker, trial := range trials {
		all.Go(func() {
			for i := range each {
				times[worker*each+i] = trial()
			}
		})
	}
	all.Wait()
	return times, float64(len(times)) / time.Since(start).Seconds()
}

func sending(box *rig.Box, to string) trial {
	return running(box, "parley", "mail", "send", "--to", to, "--body", strings.Repeat("x", 200))
}

// waking times the way from the start of a send to the end of an await.
func waking(box *rig.Box, to string) trial {
	return func() time.Duration {
		thread := fmt.Sprint(time.Now().UnixNano())
		waiter := box.As(to).Command(context.Background(), "parley", "mail", "await", "--thread", thread)
		rig.Must(box.T, waiter.Start())
		time.Sleep(60 * time.Millisecond) // for the waiter to start waiting
		sender := box.Command(context.Background(), "parley", "mail", "send", "--to", to, "--body", "b", "--thread", thread)
		took := elapsed(func() {
			rig.Must(box.T, sender.Start())
			rig.Must(box.T, waiter.Wait())
		})
		rig.Must(box.T, sender.Wait())
		return took
	}
}

// loadColumn is one engine's cells in the table of load.
type loadColumn struct{ wakeUp, senders, idleWaiter, crowdedSends, crowdedWakeUp string }

func (b *bench) load() {
	table("Under load", "Measure", "SQLite", "PostgreSQL")
	sqlite := b.loadOn("sqlite")
	postgres := b.loadOn("postgres")
	row("Start of a send to the end of `await` | %s | %s", sqlite.wakeUp, postgres.wakeUp)
	row("32 senders | %s | %s", sqlite.senders, postgres.senders)
	row("An idle waiter | %s | %s", sqlite.idleWaiter, postgres.idleWaiter)
	row("Sends among 200 units and 100 waiters | %s | %s", sqlite.crowdedSends, postgres.crowdedSends)
	row("A wake among them | %s | %s", sqlite.crowdedWakeUp, postgres.crowdedWakeUp)
}

func (b *bench) loadOn(engine string) loadColumn {
	box := rig.NewBox(b).On(engine)
	for i := range 200 {
		box.Parley("unit", "register", "--handle", fmt.Sprint("s", i))
	}
	var column loadColumn
	wakeUp := medians(51, floorF(box), waking(box, "s0"))[1]
	floor := medians(301, floorF(box))[0]
	column.wakeUp = fmt.Sprintf("%.1f ms, %.1f F", wakeUp, wakeUp/floor)
	times, rate := crowd(32, 40, func(int) trial { return sending(box, "s0") })
	tail := percentile(times, 99) / percentile(times, 50)
	column.senders = fmt.Sprintf("%.0f/s, %.2f of F's rate; p99 %.1f × the median", rate, rate*floor/1000, tail)

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var pid int
	for i := range 100 {
		waiter := box.As(fmt.Sprint("s", 100+i)).Command(ctx, "parley", "mail", "await")
		rig.Must(b, waiter.Start())
		pid = waiter.Process.Pid
		go func() { _ = waiter.Wait() }() // It is killed.
	}
	column.idleWaiter = fmt.Sprintf("%.3f%% of a core", b.cpuShare(pid))
	_, rate = crowd(8, 20, func(i int) trial { return sending(box, fmt.Sprint("s", i)) })
	column.crowdedSends = fmt.Sprintf("%.0f/s", rate)
	column.crowdedWakeUp = fmt.Sprintf("%.1f ms", medians(11, waking(box, "s0"))[0])
	return column
}

// delay puts a slow network between parley and PostgreSQL.
func (b *bench) delay() {
	table("PostgreSQL across a network", "Work", "Round trips after connecting", "ms, at 1 ms", "ms, at 30 ms")
	box := rig.NewBox(b).On("postgres")
	box.Given(payload).Run("parley", "hook", "claude", "UserPromptSubmit")
	box.Parley("unit", "rename", "u:1", "w")
	box.Parley("unit", "register", "--handle", "s1")
	box.As("s1").Parley("mail", "send", "--to", "s1", "--body", "b")
	near := rig.StartProxy(b, box.Hub, time.Millisecond)
	far := rig.StartProxy(b, box.Hub, 30*time.Millisecond)
	toConnect := countRoundTrips(far, func() {
		h, err := hub.Open(context.Background(), far.URL)
		rig.Must(b, err)
		h.Close()
	})

	hook := func(at *rig.Box, event string) trial {
		return running(at.Given(payload), "parley", "hook", "claude", event)
	}
	for _, work := range []struct {
		name  string
		trial func(at *rig.Box) trial
	}{
		{"A hook with nothing to say", func(at *rig.Box) trial { return hook(at, "PostToolUse") }},
		{"A send", func(at *rig.Box) trial { return sending(at.As("s1"), "w") }},
		{"A hook that shows mail", func(at *rig.Box) trial {
			return func() time.Duration {
				hook(box, "PostToolUse")()
				hook(box, "Stop")()
				hook(box, "UserPromptSubmit")()
				sending(box, "w")()
				return hook(at, "PostToolUse")()
			}
		}},
	} {
		farTrial := work.trial(box.At(far.URL))
		ms := medians(5, work.trial(box.At(near.URL)), farTrial)
		row("%s | %d | %.0f | %.0f", work.name, countRoundTrips(far, func() { farTrial() })-toConnect, ms[0], ms[1])
	}
	var rates []float64
	for _, proxy := range []*rig.Proxy{near, far} {
		_, rate := crowd(8, 3, func(int) trial { return sending(box.At(proxy.URL), "s1") })
		rates = append(rates, rate)
	}
	fmt.Printf("\nEight senders together store %.0f messages a second at 1 ms, and %.1f at 30 ms.\n", rates[0], rates[1])
}

func countRoundTrips(proxy *rig.Proxy, work func()) int {
	before := proxy.RoundTrips()
	work()
	return proxy.RoundTrips() - before
}
