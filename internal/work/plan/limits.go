package plan

import (
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// The limits of a plan. A brief and the context go to a worker in one mail of at most 1 MiB,
// and leave a quarter of it for the rest of what the worker is told.
const (
	MaxTasks   = 10_000    // open ones
	MaxTitle   = 200       // characters
	MaxBrief   = 512 << 10 // bytes, with the task's checks
	MaxContext = 256 << 10 // bytes
	MaxCheck   = 16 << 10  // bytes in one command
	MaxFile    = 32 << 20  // bytes
)

const (
	maxID    = 64
	maxLines = 500_000 // of Markdown
	maxDepth = 64      // of nested lists, quotes or JSON values
	maxNote  = 1000    // characters

	maxDependencies = 250_000 // in all, since the hub is locked while they are stored
)

const splitHint = "split it into several plans"

func checkTask(task Task) error {
	size := len(task.Brief)
	for _, check := range task.Checks {
		if len(check) > MaxCheck {
			return fault.New(fault.Usage, "%s: a check is over the limit of %d KiB", task.Place, MaxCheck>>10).
				WithHint("put it in a script, and make that the check")
		}
		size += len(check)
	}
	if size > MaxBrief {
		return fault.New(fault.Usage, "%s: the brief and its checks are over the limit of %d KiB", task.Place, MaxBrief>>10).
			WithHint("split the task, or move text to a file that the brief names")
	}
	// JSON can spell a NUL, which no hub stores and no command can hold.
	return text.Valid(task.Place, task.Brief+strings.Join(task.Checks, ""))
}

func checkContext(path, context string) error {
	if len(context) > MaxContext {
		return fault.New(fault.Usage, "%s: the text that every worker is given is over the limit of %d KiB", path, MaxContext>>10).
			WithHint("move some of it to a file that the plan names")
	}
	return text.Valid(path, context)
}
