package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/parley/parley/internal/text"
)

// progress shows a long command's work as lines. At a terminal it also keeps a board below them.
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

// showBoard redraws the board, if there is one and it has changed.
func (p *progress) showBoard(rowsThatFit func(maxRows int) []string) {
	if !p.isTerminal {
		return
	}
	width, height, err := term.GetSize(int(p.file.Fd()))
	if err != nil || width < 2 {
		return
	}
	rows := rowsThatFit(max(height/2, 2))
	for i := range rows {
		rows[i] = ansi.Truncate(rows[i], width-1, "…") // A row that wrapped could not be erased.
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if !slices.Equal(rows, p.board) {
		p.draw("", rows)
	}
}

// everySecond calls tick now and then each second, until stop is called. No call outlasts stop.
func everySecond(tick func()) (stop func()) {
	stopped := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			tick()
			select {
			case <-time.After(time.Second):
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		ticking.Wait()
	}
}
