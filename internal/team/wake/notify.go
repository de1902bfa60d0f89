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
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	// notifyTimeout is how long a sender waits to hear that the notify command failed.
	notifyTimeout = time.Second
	// maxNotified keeps a backlog from becoming a storm of notifications.
	maxNotified = 5
	// maxNotification is the most characters of a notification's text.
	maxNotification = 300
)

// Occasion is what the notify command is run for: an owner's message, or else a unit at a dialog.
type Occasion struct {
	Message *mail.Message
	Blocked unit.Unit
	Summary string
}

// Describer gives the JSON that the notify command reads.
type Describer func(Occasion) []byte

// notifyOwner runs the notify command once for each message that it has not been run for.
// Where it cannot be run, the owner stays marked, for a supervisor that can.
func (s *Service) notifyOwner(ctx context.Context, owner unit.Unit) error {
	if len(s.Config.Notify) == 0 || s.Sandboxed() {
		return nil
	}
	var news mail.News
	err := s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) (err error) {
		news, err = mail.NewsFor(tx, mail.Notifier, owner, maxNotified)
		if err != nil {
			return err
		}
		if err := unit.CancelWake(tx, owner.ID); err != nil {
			return err
		}
		news.Omitted = len(news.Messages) // A summary is not the message, so none counts as shown.
		return news.MarkShown(tx)
	})
	if err != nil {
		return err
	}
	if len(news.Messages) == 0 {
		return nil
	}
	describe := s.LoadDescriber(ctx)
	var failures []error
	for _, m := range news.Messages {
		occasion := Occasion{Message: &m, Summary: notification(m)}
		select {
		case err := <-s.StartNotify(occasion.Summary, describe(occasion)):
			failures = append(failures, err)
		case <-time.After(notifyTimeout):
		}
	}
	return errors.Join(failures...)
}

// notification leaves the body out: any user of the machine can read a command's arguments, and
// the command may pass them on.
func notification(m mail.Message) string {
	summary := "a message with no subject"
	switch {
	case m.Notice == mail.Blocked: // Its subject does not say what the dialog asks.
		summary = m.Subject + ". " + m.Body
	case m.Subject != "":
		summary = m.Subject
	case m.AsksApproval():
		summary = "Asks approval to: " + m.Action + " " + m.Target
	case m.NeedsAnswer():
		summary = "a question"
	}
	return fmt.Sprintf("%s from %s: %s", m.ID, m.Sender(), summary)
}

// NotifyBlocked runs the notify command for a unit that has just met a dialog, and does not
// wait for it. If the unit's parent is an owner, the notice to that owner does so instead.
func (s *Service) NotifyBlocked(ctx context.Context, u unit.Unit) {
	if len(s.Config.Notify) == 0 {
		return
	}
	if u.IsChild() {
		if parent, err := s.load(ctx, u.Parent); err == nil && parent.Kind == unit.Owner {
			return
		}
	}
	describe := s.LoadDescriber(ctx)
	occasion := Occasion{Blocked: u, Summary: u.Handle + " is blocked: " + u.Dialog()}
	s.StartNotify(occasion.Summary, describe(occasion))
}

// StartNotify starts the command with input on its stdin, and gives how it ended. The summary never
// begins with a dash, so it cannot be taken for a flag.
func (s *Service) StartNotify(summary string, input []byte) <-chan error {
	args := append(slices.Clone(s.Config.Notify[1:]), text.Line(secret.MaskSummary(summary), maxNotification))
	cmd := exec.Command(s.Config.Notify[0], args...)
	cmd.Env = unit.CleanEnv()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	done := make(chan error, 1)
	if stdin, err := fileOf(input); err == nil { // The summary is still worth sending.
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	if err := cmd.Start(); err != nil {
		done <- notifyFailure(err)
		return done
	}
	go func() { done <- notifyFailure(cmd.Wait()) }()
	return done
}

// fileOf gives an open file that has no name. Unlike a pipe, it needs no writer to outlive a hook.
func fileOf(content []byte) (*os.File, error) {
	file, err := os.CreateTemp("", "parley-notify-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if _, err := file.WriteAt(content, 0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func notifyFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the mail is stored, but the notify command failed: %w", err)
}
