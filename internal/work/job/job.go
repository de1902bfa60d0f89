// Package job runs a scheduled command under a lasting identity.
package job

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	// maxShown is how many messages a run is shown.
	maxShown = 20
	// maxExcerpt is how many characters of each message are shown.
	maxExcerpt = 2000
	// statusCannotRun is a shell's exit status for a command that it found and could not run.
	statusCannotRun = 126
	// StatusNotFound is a shell's exit status for a command that it did not find.
	StatusNotFound = 127
)

// Find refuses a program that cannot be found.
func Find(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fault.New(fault.NotFound, "cannot run %s: %w", program, errors.Unwrap(err))
	}
	return nil
}

// TakeNews gives the mail that has come for a script since its last run, and marks it as shown.
func TakeNews(tx *hub.Tx, script unit.Unit) (mail.News, error) {
	news, err := mail.NewsFor(tx, mail.RunLog, script, maxShown)
	if err != nil {
		return mail.News{}, err
	}
	return news, news.MarkShown(tx)
}

// PrintNews writes a script's new mail to the log of its run.
func PrintNews(log io.Writer, handle string, news mail.News) {
	for _, m := range news.Messages {
		fenced, _ := m.Fenced(maxExcerpt)
		fmt.Fprintf(log, "parley: new for %s: %s from %s, on thread %s\n%s\n", handle, m.ID, m.Sender(), m.Thread, fenced+m.Footer())
	}
	if others := news.Unread - int64(len(news.Messages)); others > 0 {
		fmt.Fprintf(log, "parley: %s for %s not yet acked\n", text.Count(others, "other message"), handle)
	}
}

// Run runs a command in parley's place, and passes signals on to it. It gives the exit status
// that a shell would, also with the error for a command that could not be run.
func Run(argv, env []string) (status int, err error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = env
	status, err = proc.RunAttached(cmd)
	if errors.Is(err, syscall.ENOEXEC) {
		return statusCannotRun, fault.New(fault.Usage, "%s is not a program", argv[0]).WithHint("begin a script with a line such as #!/bin/sh")
	}
	if err != nil {
		return statusCannotRun, err
	}
	return status, nil
}
