package main

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/rig"
)

// crowd has several workers repeat a trial at once. It gives every time, and the rate.
func crowd(workers, each int, prepare func(worker int) trial) (times []time.Duration, perSecond float64) {
	var trials []trial
	for worker := range workers {
		trials = append(trials, prepare(worker))
	}
	times = make([]time.Duration, workers*each)
	var all sync.WaitGroup
	took := timed(func() {
		for worker := range workers {
			all.Go(func() {
				for i := range each {
					times[worker*each+i] = trials[worker]()
				}
			})
		}
		all.Wait()
	})()
	return times, float64(len(times)) / took.Seconds()
}

func sending(box *rig.Box, to string) trial {
	return running(box, "parley", "mail", "send", "--to", to, "--body", strings.Repeat("x", 200))
}

// waking times the way from the start of a send to the end of an await.
func waking(box *rig.Box, to string) trial {
	return func() time.Duration {
		waiter := box.As(to).Command(context.Background(), "parley", "mail", "await", "--thread", fmt.Sprint(time.Now().UnixNano()))
		rig.Must(box.T, waiter.Start())
		time.Sleep(60 * time.Millisecond)
		sender := box.Command(context.Background(), "parley", "mail", "send", "--to", to, "--body", "b", "--thread", waiter.Args[4])
		defer func() { rig.Must(box.T, sender.Wait()) }()
		return timed(func() {
			rig.Must(box.T, sender.Start())
			rig.Must(box.T, waiter.Wait())
		})()
	}
}

func (b *bench) load() {
	table("Under load", "Measure", "SQLite", "PostgreSQL")
	cells := make([][]any, 5)
	note := func(i int, format string, args ...any) { cells[i] = append(cells[i], fmt.Sprintf(format, args...)) }
	for _, engine := range rig.Engines {
		box := rig.NewBox(b).On(engine)
		for i := range 200 {
			box.Parley("unit", "register", "--handle", fmt.Sprint("s", i))
		}
		ms := medians(51, floorF(box), waking(box, "s0"))
		floor := medians(301, floorF(box))[0]
		note(0, "%.1f ms, %.1f F", ms[1], ms[1]/floor)
		times, rate := crowd(32, 40, func(int) trial { return sending(box, "s0") })
		note(1, "%.0f/s, %.2f of F's rate; p99 %.1f × the median", rate, rate*floor/1000, percentile(times, 99)/percentile(times, 50))

		ctx, stop := context.WithCancel(context.Background())
		var pid int
		for i := range 100 {
			waiter := box.As(fmt.Sprint("s", 100+i)).Command(ctx, "parley", "mail", "await")
			rig.Must(b, waiter.Start())
			pid = waiter.Process.Pid
			go waiter.Wait() //nolint:errcheck // It is killed.
		}
		note(2, "%.3f%% of a core", cpuShare(pid))
		_, rate = crowd(8, 20, func(i int) trial { return sending(box, fmt.Sprint("s", i)) })
		note(3, "%.0f/s", rate)
		note(4, "%.1f ms", medians(11, waking(box, "s0"))[0])
		stop()
	}
	for i, name := range []string{"Start of a send to the end of `await`", "32 senders", "An idle waiter", "Sends among 200 units and 100 waiters", "A wake among them"} {
		row(name+" | %s | %s", cells[i]...)
	}
}

// delay puts a slow network between the senders and PostgreSQL.
func (b *bench) delay() {
	table("PostgreSQL across a network", "Round trip", "One send, ms", "Sends a second, from 8 senders", "A hook that shows mail, ms")
	box := rig.NewBox(b).On("postgres")
	box.Given(payload).Run("parley", "hook", "claude", "UserPromptSubmit")
	box.Parley("unit", "rename", "u:1", "w")
	box.Parley("unit", "register", "--handle", "s1")
	address := box.Hub[strings.Index(box.Hub, "@")+1 : strings.LastIndex(box.Hub, "/")]
	for _, trip := range []time.Duration{time.Millisecond, 30 * time.Millisecond} {
		proxy, err := net.Listen("tcp", "127.0.0.1:0")
		rig.Must(b, err)
		go func() {
			for client, err := proxy.Accept(); err == nil; client, err = proxy.Accept() {
				server, err := net.Dial("tcp", address)
				rig.Must(b, err)
				go relay(client, server, 0)
				go relay(server, client, trip)
			}
		}()
		far := box.At(strings.Replace(box.Hub, address, proxy.Addr().String(), 1))
		_, rate := crowd(8, 3, func(int) trial { return sending(far, "s1") })
		ms := medians(5, sending(far, "w"), running(far.Given(payload), "parley", "hook", "claude", "UserPromptSubmit"))
		row("%v | %.0f | %.1f | %.0f", trip, ms[0], rate, ms[1])
		proxy.Close()
	}
}

func relay(to, from net.Conn, delay time.Duration) {
	defer to.Close()
	for chunk := make([]byte, 1<<16); ; {
		n, err := from.Read(chunk)
		time.Sleep(delay)
		if _, failed := to.Write(chunk[:n]); err != nil || failed != nil {
			return
		}
	}
}
