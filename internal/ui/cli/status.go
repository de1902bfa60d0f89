package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

func (a *program) whoCommand() *cobra.Command {
	cmd := leaf("who", "List the live units", "parley unit who --all", cobra.NoArgs)
	cmd.Aliases = []string{"list"}
	return a.listUnits(cmd, status.Options{Scope: unit.OnlyLive}, whoColumns())
}

func (a *program) statusCommand() *cobra.Command {
	cmd := leaf("status", `Show one row for each unit: its state, task, phase, what it waits for, its mail and its branch

It lists the live units and, until they are closed, the children that crashed, left a worktree
or whose close did not finish. A state that hooks may have left stale is checked against the
unit's screen.`, "parley status\nparley status --all --format json", cobra.NoArgs)
	return a.listUnits(cmd, status.Options{Scope: unit.Current, Worktrees: true}, statusColumns())
}

func (a *program) listUnits(cmd *cobra.Command, options status.Options, columns []unitColumn) *cobra.Command {
	all := cmd.Flags().Bool("all", false, "also list the units that have exited")
	repo := repoFlag(cmd)
	cmd.Flags().StringVar(&options.Branch, "branch", "", "only the units whose worktree was made on this `branch`")
	return a.withHub(cmd, func([]string) error {
		if *all {
			options.Scope = unit.Everyone
		}
		options.RepoDir = *repo
		rows, err := a.app.Status(a.ctx, options)
		if err != nil {
			return err
		}
		return a.printRows(rows, columns)
	})
}

func (a *program) waitCommand() *cobra.Command {
	cmd := leaf("wait UNIT...|@children", `Wait until each unit is idle, blocked, limited or gone

With --until reported it waits, through dialogs and limits, until each child has answered its
parent's last message. If one exits or ends its work without doing so, that is exit 6.`,
		"parley unit wait @children --timeout 30m\nparley unit wait fixer --until reported", cobra.MinimumNArgs(1))
	until := cmd.Flags().String("until", string(wake.Stopped), "the `goal`: stopped or reported")
	var timeout time.Duration
	durationFlag(cmd, &timeout, "timeout", 10*time.Minute, "how long to wait")
	return a.withHub(cmd, func(names []string) error {
		var units []unit.Unit
		waitErr := a.waitFor(timeout, func(ctx context.Context) (err error) {
			units, err = a.app.AwaitUnits(ctx, names, wake.Goal(*until))
			return err
		})
		if len(units) == 0 {
			return waitErr
		}
		// After a time-out the rows show which units are still at work.
		rows, err := a.app.StatusOf(a.ctx, units...)
		if err != nil {
			return err
		}
		if err := a.printRows(rows, statusColumns()); err != nil {
			return err
		}
		return waitErr
	})
}

// unitColumn is a column of a table of units.
type unitColumn struct {
	title string
	cell  func(status.Row) string
}

func whoColumns() []unitColumn {
	return []unitColumn{
		{"HANDLE", func(r status.Row) string { return r.Handle }},
		{"KIND", func(r status.Row) string { return cmp.Or(r.Harness, string(r.Kind)) }},
		{"STATE", unitStateCell},
		{"PARENT", func(r status.Row) string { return r.Parent }},
		{"UNREAD", unitUnreadCell},
	}
}

func statusColumns() []unitColumn {
	details := []unitColumn{
		{"SEEN", unitSeenCell},
		{"TOKENS", unitTokensCell},
		{"TASK", func(r status.Row) string { return r.Task }},
		{"PHASE", func(r status.Row) string { return r.Phase }},
		{"BRANCH", unitBranchCell},
		{"WAITING FOR", func(r status.Row) string { return r.Waiting }},
	}
	return append(whoColumns(), details...)
}

func unitStateCell(r status.Row) string {
	if r.Kind == unit.Owner {
		return ""
	}
	return r.StateText()
}

func unitUnreadCell(r status.Row) string {
	if r.Unread == 0 {
		return ""
	}
	return strconv.FormatInt(r.Unread, 10)
}

func unitSeenCell(r status.Row) string {
	if r.Kind == unit.Owner {
		return ""
	}
	return text.Age(time.Since(r.Seen.UTC()))
}

func unitTokensCell(r status.Row) string {
	if r.Usage.Tokens() == 0 {
		return ""
	}
	return text.Number(r.Usage.Tokens())
}

func unitBranchCell(r status.Row) string {
	if r.Worktree == nil {
		return ""
	}
	return r.Worktree.String()
}

func (a *program) printRows(rows []status.Row, columns []unitColumn) error {
	if status.SpanRepositories(rows) {
		columns = slices.Insert(columns, 1, unitColumn{title: "REPOSITORY", cell: func(r status.Row) string { return r.Repository.Name() }})
	}
	return a.result(object{"units": rows}, func() {
		var header []string
		cells := make([][]string, len(rows))
		for _, column := range columns {
			header = append(header, column.title)
			for i, row := range rows {
				cells[i] = append(cells[i], column.cell(row))
			}
		}
		a.tableOr("no units", header, cells)
	})
}
