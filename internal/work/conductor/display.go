package conductor

import (
	"time"

	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// Display shows the conductor's progress. Its methods may be called concurrently.
type Display interface {
	// Overview is called once, before anything is run.
	Overview(Overview)
	// Board replaces the last one. The zero Board ends the run.
	Board(Board)
}

// Overview is what a run is going to do.
type Overview struct {
	Target string
	// Harnesses are those that take turns. There are none if every task names its own.
	Harnesses []string
	Headless  bool
	Parallel  int
	// Setup and Checks are run for every task.
	Setup  string
	Checks []string
	Tasks  []PlannedTask
}

// commands are those that the overview shows.
func (o Overview) commands() []string {
	if len(o.Tasks) == 0 { // Such an overview is not shown.
		return nil
	}
	commands := append([]string{o.Setup}, o.Checks...)
	for _, t := range o.Tasks {
		if t.IsTrusted {
			commands = append(commands, t.Checks...)
		}
	}
	return commands
}

// PlannedTask is a task that has not finished.
type PlannedTask struct {
	task.Row
	// IsTrusted is set if its own checks may be run.
	IsTrusted bool
}

func (c *conductor) overview(open []task.Task, settings land.Settings) Overview {
	o := Overview{
		Target:   c.Target.Branch,
		Headless: c.options.Headless,
		Parallel: c.options.Parallel,
		Setup:    settings.Setup,
		Checks:   settings.Checks,
	}
	for _, t := range open {
		o.Tasks = append(o.Tasks, PlannedTask{Row: t.Row(), IsTrusted: t.RequireTrusted() == nil})
		if t.Harness == "" {
			o.Harnesses = c.rotation.harnesses
		}
	}
	return o
}

// Board is how the tasks stand now.
type Board struct {
	Unfinished task.Counts
	Held       []HeldTask
}

// HeldTask is a task that is being worked on or landed.
type HeldTask struct {
	ID      string
	Harness string
	// Activity says what is happening to it, or what it waits for.
	Activity string
	Worked   time.Duration
	Tokens   int64
}

func (c *conductor) board(s snapshot) Board {
	board := Board{Unfinished: s.unfinished}
	for _, t := range s.active {
		if !t.State.IsHeld() {
			continue
		}
		board.Held = append(board.Held, HeldTask{
			ID:       t.ID,
			Harness:  t.Holder.Harness,
			Activity: c.activity(t),
			Worked:   t.Clock.Elapsed(s.now),
			Tokens:   t.Meter.Total.Tokens(),
		})
	}
	return board
}

func (c *conductor) activity(t task.Task) string {
	switch {
	case t.State == task.Submitted && c.jobs.isLanding(t.Key):
		return "being checked"
	case t.Reason != "" && !t.Clock.IsRunning():
		return t.Reason
	case t.Reason != "":
		return "mending: " + t.Reason
	}
	return string(t.State)
}
