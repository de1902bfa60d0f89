// Package plan reads a plan file into tasks. It never changes the file, and knows no hub.
package plan

import (
	"os"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// MaxTasks is the most open tasks that a plan may have.
const MaxTasks = 10_000

// Options says which part of a file to read.
type Options struct{ Tag string }

// Plan is the open work of one file.
type Plan struct {
	Title   string
	Context string
	Tasks   []Task
	Notes   []string
}

// Task is one worker's job.
type Task struct {
	ID, Title, Brief string
	After            []string
	Checks           []string
	Harness, Agent   string
	Place            string
}

var idPattern = text.Pattern(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// CheckID returns an error unless id can name a task.
func CheckID(id string) error {
	if !idPattern().MatchString(id) {
		return fault.New(fault.Usage, "%q is not a task id", id)
	}
	return nil
}

// Read reads the plan at path.
func Read(path string, _ Options) (Plan, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Plan{}, fault.New(fault.NotFound, "%w", err)
	}
	var p Plan
	for i, line := range strings.Split(text.Lines(string(content)), "\n") {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			id, title, _ := strings.Cut(heading, ": ")
			task := Task{ID: id, Title: title, Place: path + ":" + strconv.Itoa(i+1)}
			if len(p.Tasks) > 0 {
				task.After = []string{p.Tasks[len(p.Tasks)-1].ID}
			}
			p.Tasks = append(p.Tasks, task)
			continue
		}
		if len(p.Tasks) == 0 {
			p.Context += line + "\n"
			continue
		}
		task := &p.Tasks[len(p.Tasks)-1]
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "after":
			task.After = strings.Fields(strings.ReplaceAll(value, ",", " "))
			if value == "none" {
				task.After = nil
			}
		case "check":
			task.Checks = append(task.Checks, value)
		case "harness":
			task.Harness = value
		case "agent":
			task.Agent = value
		default:
			task.Brief += line + "\n"
		}
	}
	return p, nil
}
