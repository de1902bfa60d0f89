// Package job runs a scheduled command under a lasting identity.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"syscall"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Limits on what a run is shown: messages, and characters of each.
const maxShown, maxExcerpt = 20, 2000

// Run runs a command as the script with this handle, and gives its exit status.
// First it writes to log the mail that has come since the last run.
func Run(ctx context.Context, h *hub.Hub, c caller.Principal, handle string, argv []string, log io.Writer) (status int, err error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	if _, err := exec.LookPath(argv[0]); err != nil {
		return 0, fault.New(fault.NotFound, "cannot run %s: %w", argv[0], errors.Unwrap(err))
	}
	var u unit.Unit
	var news mail.News
	err = h.Write(ctx, func(tx *hub.Tx) error {
		if err := c.Known(); err != nil {
			return err
		}
		if c.IsChild() {
			return fault.New(fault.Refused, "%s is a child, and a child may not take another identity", c.Name())
		}
		if u, err = lifecycle.BeginRun(tx, handle, c.Dir); err != nil {
			return err
		}
		if held, err := decision.Held(tx, u.ID); err != nil {
			return err
		} else if held > 0 && !c.IsShell() && c.Self.ID != u.ID {
			return fault.New(fault.Refused, "%s holds a decision, which is not %s's to spend", u.Handle, c.Name()).WithHint("its scheduler or a person runs it")
		}
		news, err = mail.NewsFor(tx, mail.RunLog, u, maxShown)
		return cmp.Or(err, news.MarkShown(tx))
	})
	if err != nil {
		return 0, err
	}
	// Without this the process's end says the same.
	defer func() {
		_ = h.WriteNoSync(ctx, func(tx *hub.Tx) error { return lifecycle.EndRun(tx, u.ID, status) })
	}()
	for _, m := range news.Messages {
		fenced, _ := m.Fenced(maxExcerpt)
		fmt.Fprintf(log, "parley: new for %s: %s from %s, on thread %s\n%s\n", u.Handle, m.ID, m.Sender(), m.Thread, fenced)
	}
	if left := news.Unread - int64(len(news.Messages)); left > 0 {
		fmt.Fprintf(log, "parley: %s for %s not yet acked\n", text.Count(left, "other message"), u.Handle)
	}
	// It runs in the caller's place, so in a git hook it keeps the hook's index.
	cmd.Env = slices.Concat(unit.WithoutIdentity(harness.UserEnv()), u.Identity(), []string{h.Variable()})
	status, err = proc.RunAttached(cmd)
	if errors.Is(err, syscall.ENOEXEC) {
		return 0, fault.New(fault.Usage, "%s is not a program", argv[0]).WithHint("begin a script with a line such as #!/bin/sh")
	}
	return status, err
}
