package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/digest"
)

// The digest's measures, in a terminal's cells and lines.
const (
	digestWidth  = 80
	maxNameWidth = 28
	// maxDigestRows is the length of a section. Twice as many items are shown that need the person.
	maxDigestRows = 10
	// maxAskedLines is the length of a command that is to be allowed or approved.
	maxAskedLines   = 8
	maxSummaryLines = 3
	itemIndent      = "    "
	quoteWidth      = digestWidth - len(itemIndent+"| ")
)

// digestPrinter prints a digest as text.
type digestPrinter struct {
	*printer
	digest.Digest
	namesRepositories bool
}

func (p *printer) printDigest(d digest.Digest) {
	dp := digestPrinter{printer: p, Digest: d, namesRepositories: d.SpansRepositories()}
	dp.printNeeds()
	dp.printLanded()
	dp.printRunning()
	dp.printUsage()
}

func (p digestPrinter) age(t time.Time) string { return text.Age(p.Until.UTC().Sub(t)) }

func (p digestPrinter) period() string {
	start := p.Since.UTC().Local()
	if start.Year() != p.Until.UTC().Local().Year() {
		return "since " + start.Format("Jan 2 2006 15:04")
	}
	return "since " + start.Format("Mon Jan 2 15:04")
}

// name puts the repository before a name, if the digest has several.
func (p digestPrinter) name(repository git.Identity, name string) string {
	if !p.namesRepositories || repository == "" {
		return name
	}
	return repository.Name() + ":" + name
}

func (p digestPrinter) printNeeds() {
	if len(p.Needs) == 0 {
		p.linef("Nothing needs you.")
		return
	}
	p.linef("Needs you (%d)", len(p.Needs))
	shown := p.Needs[:min(len(p.Needs), 2*maxDigestRows)]
	var rows [][]string
	for _, item := range shown {
		kind := strings.ReplaceAll(string(item.Kind), "-", " ")
		rows = append(rows, []string{kind, p.name(item.Repository, item.About()), p.age(item.Since.UTC())})
	}
	for i, heading := range alignColumns(rows, 2) {
		p.printItem(shown[i], heading)
	}
	p.printRest(len(p.Needs)-len(shown), "parley top")
}

// printItem offers a command that allows or approves something only below the whole of that.
func (p digestPrinter) printItem(item attention.Item, heading string) {
	p.linef("%s", heading)
	rows := summaryRows(item.Summary)
	limit := maxSummaryLines
	if item.Asked() != "" {
		rows = askedRows(item.Asked())
		limit = maxAskedLines
	}
	next := strings.ReplaceAll(item.Next, "\n", `\n`) // It may hold a path.
	if len(rows) > limit {
		rows = rows[:limit]
		rows[limit-1] = ansi.Truncate(rows[limit-1], digestWidth-len(itemIndent)-1, "") + "…"
		if item.Asked() != "" {
			next = "too long to show; see it whole, and answer it, in: parley top"
		}
	}
	for _, row := range append(rows, next) {
		p.linef("%s%s", itemIndent, row)
	}
	p.lineIfSet(itemIndent+"or:", item.Deny)
}

func summaryRows(summary string) []string {
	var rows []string
	for row := range strings.SplitSeq(ansi.Wrap(summary, quoteWidth, ""), "\n") {
		rows = append(rows, "| "+row)
	}
	return rows
}

// askedRows shows every character, and marks a row that continues a line.
func askedRows(asked string) []string {
	var rows []string
	for line := range strings.SplitSeq(dialog.Show(asked), "\n") {
		mark := "| "
		for row := range strings.SplitSeq(ansi.Hardwrap(line, quoteWidth, true), "\n") {
			rows = append(rows, mark+row)
			mark = "↳ "
		}
	}
	return rows
}

func (p digestPrinter) printLanded() {
	if len(p.Landed) == 0 {
		p.linef("\nNothing has landed %s.", p.period())
		return
	}
	p.linef("\nLanded %s (%d)", p.period(), len(p.Landed))
	omitted := max(len(p.Landed)-maxDigestRows, 0)
	var rows [][]string
	for _, l := range slices.Backward(p.Landed[omitted:]) {
		name := p.name(l.Repository, cmp.Or(l.Task, l.Branch))
		rows = append(rows, []string{name, p.age(l.At.UTC()), fmt.Sprintf("%.7s on %s", l.SHA, l.Onto), l.Title})
	}
	p.printLines(alignColumns(rows, 1))
	p.printRest(omitted, "parley digest --format json")
}

func (p digestPrinter) printRunning() {
	if len(p.Running) == 0 {
		p.linef("\nNothing is running.")
		return
	}
	p.linef("\nRunning (%d)", len(p.Running))
	shown := p.Running[:min(len(p.Running), maxDigestRows)]
	var rows [][]string
	for _, r := range shown {
		doing := cmp.Or(r.Waiting, r.TaskAndPhase())
		rows = append(rows, []string{p.name(r.Repository, r.Handle), cmp.Or(r.Harness, "job"), string(r.State), p.age(r.Seen.UTC()), doing})
	}
	p.printLines(alignColumns(rows, 3))
	p.printRest(len(p.Running)-len(shown), "parley status")
}

func (p digestPrinter) printUsage() {
	used := p.Usage
	if len(used.Harnesses) == 0 {
		p.linef("\nNo tokens have been counted %s.", p.period())
		return
	}
	p.linef("\nTokens %s", p.period())
	header := func(title string) []string {
		if used.Total.CostUSD == 0 {
			return []string{title, "INPUT", "OUTPUT", "CACHED"}
		}
		return []string{title, "INPUT", "OUTPUT", "CACHED", "COST"}
	}
	rows := [][]string{header("HARNESS")}
	for _, h := range used.Harnesses {
		rows = append(rows, usageRow(h.Harness, h.Sum))
	}
	if len(used.Harnesses) > 1 {
		rows = append(rows, usageRow("total", used.Total))
	}
	tasks := used.Tasks[:min(len(used.Tasks), maxDigestRows)]
	if len(tasks) > 0 {
		rows = append(rows, nil, header("TASK"))
	}
	for _, t := range tasks {
		rows = append(rows, usageRow(p.name(t.Repository, t.Task), t.Sum))
	}
	p.printLines(alignColumns(rows, 1, 2, 3, 4))
	p.printRest(len(used.Tasks)-len(tasks), "parley digest --format json")
	if isPartlyPriced(used.Total) {
		p.linef("  The cost leaves out %s tokens for which the harness gave no dollars.", text.Number(used.Total.UnpricedTokens))
	}
}

func isPartlyPriced(sum digest.Sum) bool { return sum.CostUSD > 0 && sum.UnpricedTokens > 0 }

func usageRow(name string, sum digest.Sum) []string {
	row := []string{name, text.Number(sum.InputTokens), text.Number(sum.OutputTokens), text.Number(sum.CachedTokens)}
	switch {
	case isPartlyPriced(sum):
		return append(row, fmt.Sprintf("over $%.2f", sum.CostUSD))
	case sum.CostUSD > 0:
		return append(row, fmt.Sprintf("$%.2f", sum.CostUSD))
	}
	return row
}

func (p digestPrinter) printLines(lines []string) {
	for _, line := range lines {
		p.linef("%s", line)
	}
}

func (p digestPrinter) printRest(count int, command string) {
	if count > 0 {
		p.linef("  and %d more: %s", count, command)
	}
}

// alignColumns gives an indented line for each row, no wider than the digest. Only a row's last
// cell may be wider than a name.
func alignColumns(rows [][]string, rightAligned ...int) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i], digestWidth)
			if i < len(row)-1 {
				row[i] = ansi.Truncate(row[i], maxNameWidth, "…")
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	var lines []string
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
			if slices.Contains(rightAligned, i) {
				line.WriteString("  " + padding + cell)
			} else {
				line.WriteString("  " + cell + padding)
			}
		}
		lines = append(lines, ansi.Truncate(strings.TrimRight(line.String(), " "), digestWidth, "…"))
	}
	return lines
}
