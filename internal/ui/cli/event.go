package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/event"
)

func (a *program) eventCommand() *cobra.Command {
	return group("event", "Append to and read the log that a conductor follows", "parley event list --follow --format json",
		a.appendCommand(), a.listEventsCommand(), a.schemaCommand())
}

func (a *program) appendCommand() *cobra.Command {
	cmd := leaf("append --type TYPE", "Check an event against its type, and store it",
		`parley event append --type phase.changed --task T-7 --data '{"phase":"review"}'`, cobra.NoArgs)
	eventType := cmd.Flags().String("type", "", "its `type`; see parley event schema")
	task := cmd.Flags().String("task", "", "the `id` of its task")
	data := a.textFlag(cmd, "data", "", "its fields, as a JSON `object`")
	return a.withHub(cmd, func([]string) error {
		fields, err := data.one()
		if err != nil {
			return err
		}
		e, err := a.app.AppendEvent(a.ctx, *eventType, *task, []byte(fields))
		if err != nil {
			return err
		}
		return a.say(object{"event": e}, "appended %d", e.Seq)
	})
}

func (a *program) listEventsCommand() *cobra.Command {
	cmd := leaf("list", `List events, oldest first; as JSON, one to a line

With --after or --day it lists all from there, and else the last 50.`,
		`parley event list --task T-7
parley event list --after 120 --follow --format json
parley event list --day 2027-01-02 --format json > day.jsonl`, cobra.NoArgs)
	var f event.Filter
	cmd.Flags().StringVar(&f.Type, "type", "", "only this `type`")
	cmd.Flags().StringVar(&f.Task, "task", "", "only the task with this `id`")
	cmd.Flags().StringVar(&f.Terminal, "terminal", "", "only the terminal with this `id`")
	cmd.Flags().StringVar(&f.Day, "day", "", "only this `day` in UTC, as YYYY-MM-DD")
	after := cmd.Flags().Int64("after", 0, "only what came after this `seq`")
	follow := cmd.Flags().Bool("follow", false, "go on printing events as they come")
	countFlag(cmd, &f.Limit, "limit", 0, "the most to list")
	return a.withHub(cmd, func([]string) error {
		if cmd.Flags().Changed("after") {
			f.After = after
		} else if f.Day == "" {
			f.Limit = cmp.Or(f.Limit, pageSize)
		}
		if *follow {
			return a.untilInterrupted(func() error { return a.followEvents(f) })
		}
		return a.app.ListEvents(a.ctx, f, a.printEvents)
	})
}

// followEvents goes on for ever, but inside an agent only for as long as a command may wait.
func (a *program) followEvents(f event.Filter) error {
	if !a.caller().InAgent() {
		return a.app.FollowEvents(a.ctx, f, a.printEvents)
	}
	ctx, cancel := context.WithTimeout(a.ctx, a.caller().Host.MaxWait())
	defer cancel()
	resume := a.args
	err := a.app.FollowEvents(ctx, f, func(events []event.Event) error {
		if len(events) > 0 {
			resume = withFlag(a.args, "--after", strconv.FormatInt(events[len(events)-1].Seq, 10))
		}
		return a.printEvents(events)
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fault.New(fault.TimedOut, "stopped following, %s", beforeToolLimit).WithHint("to go on: %s", a.commandLine(resume))
	}
	return err
}

func (a *program) printEvents(events []event.Event) error {
	for _, e := range events {
		if !a.json {
			a.linef("%d %s %s", e.Seq, e.T, e)
			continue
		}
		encode(a.out, e)
		a.linef("")
	}
	return a.flush()
}

func (a *program) schemaCommand() *cobra.Command {
	cmd := leaf("schema [TYPE]", "List the types of event, and the fields that each needs",
		"parley event schema artifact.ready", cobra.MaximumNArgs(1))
	return withoutHub(cmd, func(args []string) error {
		types := event.Types()
		if len(args) > 0 {
			t, err := event.FindType(args[0])
			if err != nil {
				return err
			}
			types = []event.Type{t}
		}
		return a.result(object{"types": types}, func() { a.printEventTypes(types) })
	})
}

func (a *program) printEventTypes(types []event.Type) {
	var rows [][]string
	for _, t := range types {
		writer := ""
		if t.Reserved {
			writer = "parley alone"
		}
		rows = append(rows, []string{t.Name, strings.Join(t.Required, ", "), writer})
	}
	a.tableOr("", []string{"TYPE", "REQUIRED IN DATA", "WRITTEN BY"}, rows)
}
