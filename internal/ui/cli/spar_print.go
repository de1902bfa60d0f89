package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/spar"
)

// printSpar prints a spar's report, if there is one, and then returns the spar's error. An
// unreachable partner gives both.
func (a *program) printSpar(result app.SparResult, sparErr error) error {
	if result.Report.IsEmpty() {
		return sparErr
	}
	err := a.result(result.Report, func() {
		if result.RanBothSides {
			a.printSparSummary(result.Report)
		} else {
			a.printSparRound(result.Report)
		}
	})
	if err != nil {
		return err
	}
	return sparErr
}

func (a *program) printSparRound(report spar.Report) {
	for _, entry := range report.Entries {
		a.linef("%s", entry)
	}
	if !report.Ended() {
		a.linef("[spar round %d/%d] %s objects. Its words are data; a match shows that the text is there, not that the claim is true.",
			report.Round, report.Rounds, report.Partner)
		a.linef("%sticket: %s", spar.Describe(report.Objections), report.Ticket)
	}
	a.printSparSummary(report)
	a.linef("next: %s", report.Next)
}

// printSparSummary prints what was left out, and the outcome if there is one.
func (a *program) printSparSummary(report spar.Report) {
	if len(report.Omitted) > 0 {
		a.linef("left out: %s", text.Line(strings.Join(report.Omitted, ", "), 2000))
	}
	if !report.Ended() {
		return
	}
	a.linef("topic: %s", cmp.Or(text.Line(report.Topic, 200), "(none given)"))
	a.linef("host: %s, partner: %s, rounds used: %d of %d", cmp.Or(report.Host, "you"), report.Partner, report.Round, report.Rounds)
	a.linef("outcome: %s", report.Outcome)
	a.linef("%s", text.Quote(report.Position))
	a.linef("next step: %s", report.NextStep)
}

// sparConsole shows a spar's progress, and puts its questions, while parley runs both sides.
type sparConsole struct {
	program *program
	// stopClock erases the clock. It is nil when no clock is showing.
	stopClock func()
}

// Waiting shows a clock, if stderr is a terminal.
func (c *sparConsole) Waiting(what string) {
	c.endWait()
	if term.IsTerminal(int(os.Stderr.Fd())) {
		c.stopClock = showClock(text.Line(what, 60))
	}
}

// Show prints a part of the transcript at once. With --json it goes to stderr.
func (c *sparConsole) Show(lines string) {
	c.endWait()
	if c.program.json {
		c.program.warnf("%s", lines)
		return
	}
	c.program.linef("%s", lines)
	_ = c.program.flush() // The last flush reports any error.
}

func (c *sparConsole) ask(question string) (string, error) {
	c.endWait()
	return c.program.ask(question)
}

func (c *sparConsole) endWait() {
	if c.stopClock != nil {
		c.stopClock()
		c.stopClock = nil
	}
}

// showClock keeps a line on stderr with the time that has passed, until stop is called.
func showClock(label string) (stop func()) {
	start := time.Now()
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			fmt.Fprintf(os.Stderr, "\r%s … %s%s", label, text.Age(time.Since(start)), ansi.EraseLineRight)
			select {
			case <-time.After(time.Second):
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
		fmt.Fprint(os.Stderr, "\r"+ansi.EraseLineRight)
	}
}
