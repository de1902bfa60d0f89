package cli

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/conductor"
	"github.com/parley/parley/internal/work/task"
)

// Overview prints the plan, and every command that will be run.
func (p *progress) Overview(o conductor.Overview) {
	if len(o.Tasks) == 0 {
		return
	}
	out := &program{printer: printer{out: bufio.NewWriter(p.file), file: p.file}}
	place := "in panes"
	if o.Headless {
		place = "headless"
	}
	out.linef("%s to land on %s, %d at a time, %s, with %s",
		text.Count(len(o.Tasks), "task"), o.Target, o.Parallel, place, describeHarnesses(o))
	var rows, trusted []task.Row
	for _, t := range o.Tasks {
		rows = append(rows, t.Row)
		if t.IsTrusted {
			trusted = append(trusted, t.Row)
		}
	}
	out.printTasks(rows)
	out.lineIfSet("setup:", text.Hang(o.Setup))
	for _, check := range o.Checks {
		out.linef("check: %s", text.Hang(check))
	}
	out.printOwnChecks(trusted)
	_ = out.flush()
}

func describeHarnesses(o conductor.Overview) string {
	if len(o.Harnesses) == 0 {
		return "the harnesses that they name"
	}
	inTurn := strings.Join(o.Harnesses, " and ")
	if slices.ContainsFunc(o.Tasks, func(t conductor.PlannedTask) bool { return t.Harness != "" }) {
		return inTurn + " unless a task names its own harness"
	}
	return inTurn
}

// Board shows the tasks that are held.
func (p *progress) Board(board conductor.Board) {
	p.showBoard(func(maxRows int) []string { return boardRows(board, maxRows) })
}

// boardRows gives a summary, and below it a row for as many of the held tasks as fit.
func boardRows(board conductor.Board, maxRows int) []string {
	if len(board.Unfinished) == 0 {
		return nil
	}
	var b strings.Builder
	fmt.Fprintf(&b, "-- %s", board.Unfinished)
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, t := range board.Held[:min(len(board.Held), maxRows-1)] {
		tokens := ""
		if t.Tokens > 0 {
			tokens = text.Count(t.Tokens, "token")
		}
		fmt.Fprintf(table, "\n   %s\t%s\t%s\t%s\t%s", text.Line(t.ID, maxCellWidth), text.Line(t.Harness, maxCellWidth),
			t.Worked.Truncate(time.Second), tokens, text.Line(t.Activity, maxListWidth))
	}
	table.Flush()
	return strings.Split(b.String(), "\n")
}
