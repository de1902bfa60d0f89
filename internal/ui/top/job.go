package top

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/team/caller"
)

const (
	// keptJobs is how many finished jobs the results go back.
	keptJobs = 100
	// successTime is how long a success stays on the status line. A failure stays until it is dismissed.
	successTime = 20 * time.Second
)

// outcome is how a job ended. A job that fails may still have done something.
type outcome struct {
	done string
	err  error
}

// job is one action, which runs apart from the screen.
type job struct {
	// title completes "waiting to ...". Two jobs with the same one never run together.
	title string
	// form is where its text was typed, if it has any.
	form *form
	// run does the work once, and gives each caller the outcome.
	run func() outcome

	progress []string
	outcome  outcome
	endedAt  time.Time
	isRead   bool
}

type (
	// progressMsg is a line from a job that is running.
	progressMsg struct {
		job  *job
		line string
	}
	// finishedMsg is a job's end.
	finishedMsg struct {
		job     *job
		outcome outcome
	}
)

// run is what a job's work is given.
type run struct {
	backend
	ctx    context.Context
	notify func(format string, args ...any)
}

// start runs work as a job. typedIn is nil for an action that takes no text.
func (m *model) start(title string, typedIn *form, work func(run) (string, error)) tea.Cmd {
	if slices.ContainsFunc(m.jobs.running(), func(j *job) bool { return j.title == title }) {
		m.keepDraft(typedIn)
		m.notice = "Still waiting to " + title + "."
		return nil
	}
	caller.NoteInput()
	j := &job{title: title, form: typedIn}
	b := m.backend
	notify := func(format string, args ...any) { b.send(progressMsg{job: j, line: fmt.Sprintf(format, args...)}) }
	j.run = sync.OnceValue(func() outcome {
		done, err := work(run{backend: b, ctx: b.acting, notify: notify})
		return outcome{done: done, err: err}
	})
	m.jobs = append(m.jobs, j)
	return func() tea.Msg { return finishedMsg{job: j, outcome: j.run()} }
}

func (m *model) finish(msg finishedMsg) tea.Cmd {
	j := msg.job
	j.outcome = msg.outcome
	j.endedAt = m.now()
	if j.outcome.err != nil {
		m.keepDraft(j.form)
	}
	for _, other := range m.jobs {
		isSuperseded := other != j && other.title == j.title
		other.isRead = other.isRead || isSuperseded
	}
	m.jobs = append(slices.DeleteFunc(m.jobs, func(other *job) bool { return other == j }), j)
	if len(m.jobs) > keptJobs && !m.jobs[0].isRunning() {
		m.jobs = m.jobs[1:]
	}
	return tea.Batch(m.loadNow(), m.fetch())
}

func (j *job) isRunning() bool { return j.endedAt.IsZero() }

// summary is an outcome in words.
func (j *job) summary(o outcome) string {
	if o.err == nil {
		return o.done
	}
	return strings.TrimSpace("Could not " + j.title + ": " + describeError(o.err) + "\n" + o.done)
}

// jobs has those that have finished in the order that they did so.
type jobs []*job

func (all jobs) running() []*job {
	return slices.DeleteFunc(slices.Clone(all), func(j *job) bool { return !j.isRunning() })
}

func (all jobs) markRead() {
	for _, j := range all {
		j.isRead = !j.isRunning()
	}
}

// latest gives the job whose outcome the status line shows, if any, and counts the unread failures before it.
func (all jobs) latest(now time.Time) (shown *job, earlierFailures int) {
	for _, j := range slices.Backward(all) {
		hasFailed := j.outcome.err != nil
		switch {
		case j.isRunning() || j.isRead:
		case shown == nil && (hasFailed || now.Sub(j.endedAt) < successTime):
			shown = j
		case hasFailed:
			earlierFailures++
		}
	}
	return shown, earlierFailures
}

func resultsDocument(m *model) document {
	d := document{title: "Results, newest first"}
	for _, f := range m.unsent() {
		d.gap()
		d.field("not sent", span{f.title, accent})
		d.quote(wrapped, f.typed())
	}
	for _, j := range slices.Backward(m.jobs) {
		d.gap()
		switch {
		case j.isRunning():
			d.field("running", span{j.title, accent})
		case j.outcome.err != nil:
			d.field(j.endedAt.Format(time.TimeOnly), span{j.title, bad})
		default:
			d.field(j.endedAt.Format(time.TimeOnly), span{j.title, good})
		}
		d.quote(wrapped, strings.Join(j.progress, "\n"))
		d.quote(wrapped, j.summary(j.outcome))
	}
	if len(d.blocks) == 0 {
		d.say(muted, "You have done nothing here yet.")
	}
	return d
}
