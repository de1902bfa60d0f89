package main

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// withBot gives a box a repository, a tmux server and the harness bot. That is a shell loop,
// which adds no delay of its own.
func withBot(box *rig.Box) *rig.Box {
	box.Repo().Write("~/.config/parley/config.toml", `[harness.bot]
interactive = ['sh', '-c', 'while printf "bot> " && read -r line; do :; done']
ready = '^bot> $'
`)
	box.Pane("sleep", "600") // It keeps the server up.
	return box
}

// paneSteps each need the one before, and the last leaves things as the first found them.
func paneSteps(box *rig.Box) []measured {
	const resume = "unit resume w"
	steps := commandSteps(box,
		"unit spawn --harness bot --handle w --brief b",
		"unit read w",
		"unit focus w",
		"unit wait w",
		"unit nudge w -m hello",
		"mail send --to w --body b",
		resume,
		"unit close w",
		"unit spawn --harness bot --handle w --worktree",
		"unit close w",
	)
	for i, step := range steps {
		steps[i].trial = func() time.Duration {
			if step.name == resume {
				box.Run("tmux", "kill-pane", "-t", box.Unit("w").Text("pane"))
				box.Becomes("w", "exited")
			}
			time.Sleep(30 * time.Millisecond) // What the step before left in the background is not this one's cost.
			return step.trial()
		}
	}
	return steps
}

// panes times what works on a pane.
func (b *bench) panes() {
	table("In tmux, with a script for a harness", "Command", "ms", "Ratio")
	box := withBot(rig.NewBox(b))
	steps := paneSteps(box)
	trials := []trial{floorE(box)}
	for _, step := range steps {
		trials = append(trials, step.trial)
	}
	ms := medians(11, trials...)
	for i, step := range steps {
		row("`%s` | %.0f | %.0f E", step.name, ms[i+1], ms[i+1]/ms[0])
	}
	// With no hooks to go by, status has to read every screen.
	const children = 30
	for range children {
		box.Parley("unit", "spawn", "--harness", "bot", "--worktree")
	}
	ms = medians(11, floorE(box), running(box, "parley", "unit", "who"), running(box, "parley", "status"))
	row("`unit who`, reading %d screens | %.0f | %.0f E", children, ms[1], ms[1]/ms[0])
	row("`status`, and %d worktrees | %.0f | %.0f E", children, ms[2], ms[2]/ms[0])
}

func (b *bench) wake() {
	table("A send with a confirmed wake", "Harness", "In all, ms", "The harness's own delay, ms", "Beyond that, ms",
		"Of which, drawing the paste", "`unit clear`, ms", "`unit interrupt`, ms")
	for _, name := range rig.Agents {
		b.wakeAgent(name)
	}
}

func (b *bench) wakeAgent(name string) {
	box, model := rig.NewBox(b).Repo().WithAgents(name)
	pane := box.Init().Parley("unit", "spawn", "--harness", name, "--handle", "w").Text("pane")
	h, err := hub.Open(context.Background(), box.Hub)
	rig.Must(b, err)
	defer h.Close()
	loadWorker := func() (u unit.Unit) {
		rig.Must(b, h.Read(context.Background(), func(tx *hub.Tx) (err error) {
			u, err = unit.Find(tx, "w")
			return err
		}))
		return u
	}
	awaitIdle := func() {
		box.Becomes("w", "idle")
		box.SQL(`DELETE FROM wakeup`)
		time.Sleep(500 * time.Millisecond)
	}
	withParley := func() time.Duration {
		awaitIdle()
		return elapsed(func() { box.Parley("mail", "send", "--to", "w", "--body", "b").Want(b, "deliveries.0.rung=true") })
	}
	var drawing []time.Duration
	withoutParley := func() time.Duration {
		awaitIdle()
		before := loadWorker()
		drawing = append(drawing, submit(box, name, pane, before))
		return elapsed(func() {
			for loadWorker().Since() == before.Since() {
				time.Sleep(time.Millisecond)
			}
		})
	}
	ms := medians(11, withParley, withoutParley)
	awaitIdle()
	cleared := running(box, "parley", "unit", "clear", "w")()
	awaitIdle()
	model.On(name, "think long", rig.Step{Reasoning: "pondering"})
	box.Parley("unit", "nudge", "w", "-m", "think long")
	model.Hears(b, "think long")
	interrupted := running(box, "parley", "unit", "interrupt", "w")()
	row("%s | %.0f | %.0f | %.0f | %.0f | %d | %d", name, ms[0], ms[1], ms[0]-ms[1], percentile(drawing, 50),
		cleared.Milliseconds(), interrupted.Milliseconds())
	box.Parley("unit", "close", "w")
}

// submit starts a turn by the route that parley would take, without parley. It gives
// the time that the harness took to draw a paste.
func submit(box *rig.Box, name, pane string, u unit.Unit) (drawn time.Duration) {
	if u.Channel == "" {
		line := fmt.Sprint("hello ", time.Now().UnixNano())
		box.Run("tmux", "set-buffer", line, ";", "paste-buffer", "-p", "-t", pane)
		drawn = elapsed(func() { box.Sees(pane, line) })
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
