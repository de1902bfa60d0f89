package wake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	// notifyTime is how long a sender waits to hear that notify failed.
	notifyTime = time.Second
	// maxNotified keeps a backlog from becoming a storm.
	maxNotified = 5
)

// notifyOwner runs the notify command once for each message that it has not been
// run for. Where it cannot be, the owner stays due, for a hook or a watch that can.
func (w Waker) notifyOwner(ctx context.Context, owner unit.Unit) error {
	sandboxed := w.Caller.Self.Process != "" && !w.Caller.Self.Process.Visible() || os.Getenv("CODEX_SANDBOX") != ""
	if len(w.Config.Notify) == 0 || sandboxed {
		return nil
	}
	var news mail.News
	err := w.Hub.WriteNoSync(ctx, func(tx *hub.Tx) (err error) {
		if news, err = mail.NewsFor(tx, mail.Notifier, owner, maxNotified); err != nil {
			return err
		}
		if _, err := unit.Update(tx, owner.ID, func(u *unit.Unit) { u.Due = 0 }); err != nil {
			return err
		}
		news.Unsaid = len(news.Messages) // A summary is not the message.
		return news.MarkShown(tx)
	})
	if err != nil {
		return err
	}
	for _, m := range news.Messages {
		select {
		case failure := <-w.notify(fmt.Sprintf("%s from %s: %s", m.ID, m.Sender(), m.Summary(120))):
			err = errors.Join(err, failure)
		case <-time.After(notifyTime):
		}
	}
	return err
}

// NotifyBlocked runs the notify command for a unit that has met a dialog, and
// does not wait for it.
func (w Waker) NotifyBlocked(u unit.Unit) {
	if len(w.Config.Notify) > 0 {
		w.notify(u.Handle + " is blocked: " + u.Detail)
	}
}

// notify starts the command. The summary never begins with a dash.
func (w Waker) notify(summary string) <-chan error {
	cmd := exec.Command(w.Config.Notify[0], slices.Concat(w.Config.Notify[1:], []string{text.Line(summary, 300)})...)
	cmd.Env = unit.Anonymous()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	done := make(chan error, 1)
	err := cmd.Start()
	go func() {
		if err == nil {
			err = cmd.Wait()
		}
		if err != nil {
			err = fmt.Errorf("the mail is stored, but the notify command failed: %w", err)
		}
		done <- err
	}()
	return done
}
