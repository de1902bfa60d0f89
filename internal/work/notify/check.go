package notify

import (
	"context"
	"errors"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/ntfy"
	"github.com/parley/parley/internal/sys/proc"
)

// Test is Check, and then publishes a notification.
func Test(ctx context.Context) (Status, error) {
	s, status, err := checkServer(ctx)
	if err != nil {
		return Status{}, err
	}
	_, err = s.client().Publish(ctx, ntfy.Message{
		Topic:      s.Address.Topic,
		SequenceID: testSequence,
		Title:      "parley: a test",
		Text:       "Notifications from " + proc.Hostname() + " reach you.",
	})
	return status, err
}

// Check asks the server whether notifications and answers would work now, and fails also if the
// last try to send a hub's notifications did. It publishes nothing.
func Check(ctx context.Context, hubKey string) (Status, error) {
	s, status, err := checkServer(ctx)
	if err != nil {
		return Status{}, err
	}
	ledger, err := readLedger(hubKey, s)
	if err != nil {
		return Status{}, err
	}
	if ledger.Failure != "" && ledger.hasUnsent() {
		return Status{}, fault.New(fault.Unconfirmed, "notifications are waiting, because %s", ledger.Failure).
			WithHint("they are tried again within %s; see: parley doctor --log", maxBackoff)
	}
	return status, nil
}

func checkServer(ctx context.Context) (settings, Status, error) {
	if err := requireOwnDataHome(); err != nil {
		return settings{}, Status{}, err
	}
	s, err := loadSettings()
	if err != nil {
		return s, Status{}, err
	}
	if !s.isOn() {
		return s, Status{}, fault.New(fault.NotFound, "notifications are off").WithHint("%s", SetupCommand)
	}
	found, err := inspect(ctx, s)
	if err != nil {
		return s, Status{}, err
	}
	isNewlyOpen := found.anyoneReads && !s.IsPublic || found.anyoneReadsAnswers && s.Answers
	if isNewlyOpen {
		if err := writePrivately(s.exposureFile(), nil); err != nil {
			return s, Status{}, err
		}
	}
	buttonsAreRefused := !found.tokenUsesAnswers || s.AnonymousAnswers && !found.anyoneWritesAnswers
	switch {
	case isNewlyOpen || s.isExposed:
		return s, Status{}, fault.New(fault.Refused, "%s", exposureProblem).WithHint("%s", exposureFix)
	case s.Answers && buttonsAreRefused:
		return s, Status{}, fault.New(fault.Refused, "%s no longer takes answers", s.answerAddress()).
			WithHint("its access rules have changed, so run again: %s", SetupCommand)
	}
	return s, found.status(s), nil
}

const (
	exposureProblem = "a private topic has been open to anyone, so answers are off and notifications have no details"
	exposureFix     = "close the topic, replace the token, and run parley notify setup again"
)

// errExposed ends the round that finds a private topic open.
var errExposed = errors.New(exposureProblem)
