// Package top is the person's dashboard: what needs them, the agents, the tasks, the mail and
// the activity. It shows and calls; the rules are elsewhere.
//
// Start with model.go. Each view_*.go turns a snapshot into entries, action.go says what each key
// does to an entry, and draw.go makes the screen. Update does no I/O: that happens in the commands
// of load.go, preview.go and job.go. Others' text reaches the screen only through printable
// or dialog.Show.
package top

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/text"
)

// Run shows the dashboard until the person quits, or ctx ends. It then waits for any action that
// is still running, and writes its result to out. Only the end of ctx interrupts an action.
func Run(ctx context.Context, a *app.App, options app.DashboardOptions, out io.Writer) error {
	dashboard, err := a.OpenDashboard(ctx, options)
	if err != nil {
		return err
	}
	showing, stopShowing := context.WithCancel(ctx)
	defer stopShowing()
	programOptions := []tea.ProgramOption{tea.WithContext(showing), tea.WithoutSignalHandler()}
	palette := terminalPalette
	if os.Getenv("NO_COLOR") != "" {
		palette = noColour
		programOptions = append(programOptions, tea.WithColorProfile(colorprofile.ASCII))
	}
	m := newModel(backend{showing: showing, acting: ctx, app: a, dashboard: dashboard}, palette, time.Now)
	m.harnesses = dashboard.Harnesses()
	m.home = dashboard.Dir
	m.apply(m.backend.load(0, app.Query{}))
	program := tea.NewProgram(m, programOptions...)
	m.backend.send = program.Send
	go dashboard.Follow(showing, func() { program.Send(changedMsg{}) })
	_, err = program.Run()
	stopShowing()
	m.leave(out)
	return err
}

// leave waits for the jobs that are running. It writes what would go with the screen: their results,
// the failures that have not been dismissed, and the text that was typed and not sent.
func (m *model) leave(out io.Writer) {
	for _, j := range m.jobs {
		if j.isRunning() && m.backend.acting.Err() == nil {
			fmt.Fprintf(out, "waiting to %s; Ctrl-C interrupts it\n", text.Clean(j.title))
		}
		if j.isRunning() || j.outcome.err != nil && !j.isRead {
			fmt.Fprintln(out, text.Clean(j.summary(j.run())))
		}
		if j.isRunning() && j.run().err != nil {
			m.keepDraft(j.form)
		}
	}
	for _, f := range m.unsent() {
		fmt.Fprintf(out, "not sent (%s):\n%s\n", text.Clean(f.title), text.Clean(f.typed()))
	}
}

// backend is all that commands need to reach the hub.
type backend struct {
	// showing ends when the screen closes. acting outlasts it.
	showing context.Context
	acting  context.Context

	app       *app.App
	dashboard app.Dashboard
	// send delivers a message from a command that has not yet returned.
	send func(tea.Msg)
}
