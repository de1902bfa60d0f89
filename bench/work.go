package main

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/harness"
	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/unit"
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
		box.Write("~/.config/parley/config.toml", fmt.Sprintf("[harness.fake]\nheadless = ['sh', '-c', %q]\n", partner))
		for i := range files {
			box.Write(fmt.Sprintf("d%d/f%d", i/100, i), strings.Repeat(fmt.Sprintln("line of file", i), 50))
		}
		box.Run("git", "init", "-q")
		box.Run("git", "config", "gc.auto", "0")
		time.Sleep(time.Second) // git distrusts the times of files as new as its index.
		box.Repo().Parley("hub", "check")
		rounds := map[bool]int{true: 21, false: 3}[files == 10]
		ms := medians(rounds, running(box, "parley", "spar", "--with", "fake", "topic"),
			running(box, "sh", "-c", "mkdir ../copy && cp -r d* ../copy; "+partner+"; rm -r ../copy"))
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
		}
	}
	box := rig.NewBox(b)
	for i := range 2000 {
		content := fmt.Sprintf("---\nname: n%d\ndescription: >\n  Does one thing\n  well.\nstage: plan\nexecution_modes: [auto, step]\ntools:\n  - Read\n---\n%s", i, strings.Repeat("Body. ", 400))
		box.Write(fmt.Sprintf(".agents/skills/n%d/SKILL.md", i), content)
		box.Write(fmt.Sprintf(".agents/agents/n%d.md", i), content)
	}
	ms := medians(7, running(box, "parley", "modes"), running(box, "parley", "agent", "list"))
	row("`modes`, 2,000 files | %.0f | |", ms[0])
	row("`agent list`, 2,000 files | %.0f | |", ms[1])
}

func (b *bench) wake() {
	table("A send with a confirmed wake", "Harness", "In all, ms", "The harness's own delay, ms", "Beyond that, ms", "Of which, drawing the paste")
	for _, name := range rig.Agents {
		box, _ := rig.NewBox(b).Repo().WithAgents(name)
		pane := box.Init().Parley("unit", "spawn", "--harness", name, "--handle", "w").Text("pane")
		h, err := hub.Open(context.Background(), box.Hub)
		rig.Must(b, err)
		get := func() (u unit.Unit) {
			rig.Must(b, h.Read(context.Background(), func(tx *hub.Tx) (err error) {
				u, err = unit.Find(tx, "w")
				return err
			}))
			return u
		}
		rest := func() {
			box.Becomes("w", "idle")
			box.SQL(`DELETE FROM ring`)
			time.Sleep(500 * time.Millisecond)
		}
		var drawn time.Duration
		ms := medians(11, func() time.Duration {
			rest()
			return timed(func() { box.Parley("mail", "send", "--to", "w", "--body", "b").Want(b, "deliveries.0.rung=true") })()
		}, func() time.Duration {
			rest()
			before := get()
			drawn = submit(box, name, pane, before)
			return timed(func() {
				for get().Since == before.Since {
					time.Sleep(time.Millisecond)
				}
			})()
		}, func() time.Duration { return drawn })
		row("%s | %.0f | %.0f | %.0f | %.0f", name, ms[0], ms[1], ms[0]-ms[1], ms[2])
		box.Parley("unit", "close", "w")
	}
}

// submit starts a turn by the route that parley would take, without parley. It gives
// the time that the harness took to draw a paste.
func submit(box *rig.Box, name, pane string, u unit.Unit) (drawn time.Duration) {
	if u.Channel == "" {
		line := fmt.Sprint("hello ", time.Now().UnixNano())
		box.Run("tmux", "set-buffer", line, ";", "paste-buffer", "-p", "-t", pane)
		drawn = timed(func() { box.Sees(pane, line) })()
		time.Sleep(300 * time.Millisecond)
		box.Run("tmux", "send-keys", "-t", pane, "Enter")
		return drawn
	}
	h, err := harness.Find(config.Config{}, name)
	rig.Must(box.T, err)
	post := h.Post(harness.Address{Session: u.Session, Channel: u.Channel}, time.Now().String())
	conn, err := net.Dial("unix", post.Socket)
	rig.Must(box.T, err)
	defer conn.Close()
	_, err = conn.Write(post.Line)
	rig.Must(box.T, err)
	return 0
}
