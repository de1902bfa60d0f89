package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// planOf is a plan whose first tasks are ready, and whose others each follow the one before.
func planOf(tasks, ready int) string {
	var plan strings.Builder
	for i := range tasks {
		fmt.Fprintf(&plan, "## p%d: Task %d\n", i, i)
		if i < ready {
			plan.WriteString("after: none\n")
		}
		fmt.Fprintf(&plan, "\n%s\n\n", strings.Repeat("x", 200))
	}
	return plan.String()
}

func (b *bench) boxWithTasks(engine string, tasks int) (box *rig.Box, importTime time.Duration) {
	box = rig.NewBox(b).On(engine).Repo()
	box.Parley("unit", "register", "--handle", "w")
	box.Write("plan.md", planOf(tasks, 5))
	return box, running(box, "parley", "task", "import", "plan.md")()
}

// taskTrials time each command in a box, and leave it with as many open tasks as it had.
func taskTrials(box *rig.Box) []trial {
	serial := 0
	// withNewTask times a command for a task that has just been added, and then drops that.
	withNewTask := func(command func(id string) trial) trial {
		return func() time.Duration {
			serial++
			id := fmt.Sprint("n", serial)
			box.Parley("task", "add", "New", "--id", id)
			defer box.Try("parley", "task", "drop", id)
			return command(id)()
		}
	}
	worker := box.As("w")
	return []trial{
		func() time.Duration {
			serial++
			defer box.Parley("task", "drop", fmt.Sprint("n", serial))
			return running(box, "parley", "task", "add", "New", "--id", fmt.Sprint("n", serial), "--after", "p1")()
		},
		running(box, "parley", "task", "list", "--ready"),
		withNewTask(func(id string) trial { return running(worker, "parley", "task", "claim", id) }),
		running(box, "parley", "task", "show", "p1"),
		withNewTask(func(id string) trial {
			worker.Parley("task", "claim", id)
			box.Run("git", "commit", "-q", "--allow-empty", "-m", id)
			return running(worker, "parley", "task", "submit", id)
		}),
		withNewTask(func(id string) trial {
			box.SQL(`UPDATE task SET state = 'stuck' WHERE name = '` + id + `'`)
			return running(box, "parley", "task", "retry", id)
		}),
		withNewTask(func(id string) trial { return running(box, "parley", "task", "drop", id) }),
	}
}

var taskCommands = []string{"task add", "task list --ready", "task claim", "task show", "task submit", "task retry", "task drop"}

// backlogTrials time Backlog.md's counterparts of the first three task commands, among ten tasks.
func (b *bench) backlogTrials() []trial {
	box := rig.NewBox(b).Repo()
	box.Run("backlog", "init", "app", "--defaults", "--integration-mode", "none")
	for i := range 10 {
		box.Run("backlog", "task", "create", fmt.Sprint("Task ", i))
	}
	return []trial{
		func() time.Duration {
			defer box.Run("sh", "-c", "rm backlog/tasks/*New.md")
			return running(box, "backlog", "task", "create", "New")()
		},
		running(box, "backlog", "task", "list", "--status", "To Do", "--plain"),
		func() time.Duration {
			defer box.Run("backlog", "task", "edit", "1", "--assignee", "@nobody", "--status", "To Do")
			return running(box, "backlog", "task", "edit", "1", "--assignee", "@w", "--status", "In Progress")()
		},
	}
}

func (b *bench) tasks() {
	backlog := b.backlogTrials()
	for _, engine := range rig.Engines {
		small, _ := b.boxWithTasks(engine, 10)
		large, importTime := b.boxWithTasks(engine, 10_000)
		ms := medians(15, slices.Concat(taskTrials(small), taskTrials(large), backlog)...)
		table("Task commands on "+engineTitle(engine), "Command", "At ten, ms", "At 10,000", "Backlog.md at ten, ms", "Times as fast")
		count := len(taskCommands)
		for i, command := range taskCommands {
			beside := " | "
			if i < len(backlog) {
				beside = fmt.Sprintf("%.0f | %.0f", ms[2*count+i], ms[2*count+i]/ms[i])
			}
			row("`%s` | %.1f | %.2f × | %s", command, ms[i], ms[count+i]/ms[i], beside)
		}
		fmt.Printf("\n`task import` of 10,000 tasks takes %.1f s, and `task list` of them %.0f ms.\n",
			importTime.Seconds(), medians(3, running(large, "parley", "task", "list"))[0])
	}
}

// timedWorker notes when it starts, and then works for two seconds.
const timedWorker = `[harness.timed]
headless = ["sh", "-c", "cat >/dev/null; touch ~/started-$PARLEY_TASK; sleep 2; echo done >$PARLEY_TASK"]
`

// conduct times a plan of six layers, in which each task comes after two of the layer before.
func (b *bench) conduct() {
	const (
		layers   = 6
		width    = 10
		critical = layers * 2500 * time.Millisecond
	)
	var plan strings.Builder
	for i := range layers * width {
		after := "none"
		if layer := i / width; layer > 0 {
			after = fmt.Sprintf("p%d, p%d", i-width, (layer-1)*width+(i+1)%width)
		}
		fmt.Fprintf(&plan, "## p%d: Task %[1]d\nafter: %s\n\n", i, after)
	}
	box := b.boxWithPlan(plan.String())
	took := running(box, "parley", "task", "run", "--headless", "--harness", "timed", "--parallel", "10", "--check", "sleep 0.5")()

	table("The conductor", "60 tasks in 6 layers, s", "Critical path, s", "Ratio", "From a landing to the next worker's start, ms")
	row("%.1f | %.0f | %.2f × | %.0f", took.Seconds(), critical.Seconds(), took.Seconds()/critical.Seconds(), b.handOffTime())
}

func (b *bench) boxWithPlan(plan string) *rig.Box {
	box := fillRepository(rig.NewBox(b), 100)
	box.Write("~/.config/parley/config.toml", timedWorker)
	box.Write("~/plan.md", plan)
	box.Parley("task", "import", box.Path("~/plan.md"))
	return box
}

// handOffTime is the median time from main's moving to the start of the worker that waited for
// that, git's checkout included.
func (b *bench) handOffTime() float64 {
	const tasks = 6
	box := b.boxWithPlan(planOf(tasks, 1))
	box.Run("parley", "task", "run", "--headless", "--harness", "timed", "--check", "true")
	modified := func(name string) time.Time {
		info, err := os.Stat(box.Path(name))
		rig.Must(b, err)
		return info.ModTime()
	}
	var gaps []time.Duration
	for i := 1; i < tasks; i++ {
		gaps = append(gaps, modified(fmt.Sprint("~/started-p", i)).Sub(modified(fmt.Sprint("p", i-1))))
	}
	return percentile(gaps, 50)
}
