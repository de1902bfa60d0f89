package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/conductor"
	"github.com/parley/parley/internal/work/task"
)

// progress shows a conductor's run as lines. At a terminal it also keeps a board below them.
// A failure to print does not stop the work.
type progress struct {
	lock       sync.Mutex
	file       *os.File
	isTerminal bool
	// board has the rows that are on the screen.
	board []string
}

func newProgress(file *os.File) *progress {
	return &progress{file: file, isTerminal: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (p *progress) linef(format string, args ...any) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.draw(time.Now().Format(time.TimeOnly)+" "+text.Hang(fmt.Sprintf(format, args...))+"\n", p.board)
}

func (p *progress) isInBackground() bool {
	foreground, err := unix.IoctlGetInt(int(p.file.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground != unix.Getpgrp()
}

// draw replaces the board on the screen with some lines and a new board. It leaves the cursor
// at the top of the board, since a resize changes how many rows lie between that and the end.
func (p *progress) draw(lines string, board []string) {
	if p.isInBackground() { // The rows around the cursor are the shell's.
		p.board = nil
		board = nil
	}
	var b strings.Builder
	if len(p.board) > 0 {
		b.WriteString("\r" + ansi.EraseScreenBelow)
	}
	b.WriteString(lines)
	for _, row := range board {
		b.WriteString(row + "\n")
	}
	if len(board) > 0 {
		b.WriteString(ansi.CursorUp(len(board)))
	}
	p.board = board
	_, _ = p.file.WriteString(b.String())
}

// Overview prints the plan, and every command that will be run.
func (p *progress) Overview(o conductor.Overview) {
	if len(o.Tasks) == 0 {
		return
	}
	out := &program{printer: printer{out: bufio.NewWriter(p.file)}}
	place := "in panes"
	if o.Headless {
		place = "headless"
	}
	out.linef("%s to land on %s, %d at a time, %s, with %s", text.Count(len(o.Tasks), "task"), o.Target, o.Parallel, place,
		cmp.Or(strings.Join(o.Harnesses, " and "), "the harnesses that they name"))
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

// Board redraws the board, if there is one and it has changed.
func (p *progress) Board(board conductor.Board) {
	if !p.isTerminal {
		return
	}
	width, height, err := term.GetSize(int(p.file.Fd()))
	if err != nil || width < 2 {
		return
	}
	rows := boardRows(board, max(height/2, 2))
	for i := range rows {
		rows[i] = ansi.Truncate(rows[i], width-1, "…") // A row that wrapped could not be erased.
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if !slices.Equal(rows, p.board) {
		p.draw("", rows)
	}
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
