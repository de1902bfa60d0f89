package notify

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/ntfy"
	"github.com/parley/parley/internal/sys/proc"
)

// SetupOptions say where notifications go.
type SetupOptions struct {
	// URL is the topic's.
	URL string
	// TokenFile may be empty, for a server that has no accounts.
	TokenFile string
	// Owner is the handle of the owner whose items are wanted, if there is one.
	Owner string
}

// Status is how notifications are set up.
type Status struct {
	// URL is that of the topic which a phone subscribes to.
	URL     string `json:"url"`
	Answers bool   `json:"answers"`
	// Warnings say what is off or exposed, and how to change that.
	Warnings []string `json:"warnings"`
}

func (s Status) String() string {
	if s.Answers {
		return s.URL + ", with answers"
	}
	return s.URL + ", without answers"
}

// Setup checks the server and turns notifications on. If it fails, the earlier settings stand.
func Setup(ctx context.Context, options SetupOptions) (Status, error) {
	address, err := ntfy.ParseAddress(options.URL)
	if err != nil {
		return Status{}, err
	}
	s := settings{ID: rand.Text(), Address: address, Owner: options.Owner}
	if options.TokenFile != "" {
		s.Token, err = ntfy.ReadToken(options.TokenFile)
		if err != nil {
			return Status{}, err
		}
	}
	found, err := inspect(ctx, s)
	if err != nil {
		return Status{}, err
	}
	if err := s.client().Withdraw(ctx, address.Topic, testSequence); err != nil { // An old server cannot.
		return Status{}, err
	}
	s.IsPublic = found.anyoneReads
	s.Answers = found.allowsAnswers()
	s.AnonymousAnswers = found.anyoneWritesAnswers
	content, err := json.Marshal(s)
	if err != nil {
		return Status{}, err
	}
	status := found.status(s)
	if err := linkMovedDataHome(); err != nil {
		status.Warnings = append(status.Warnings, "set XDG_DATA_HOME in your crontab too, or its jobs notify nobody: "+err.Error())
	}
	earlier, _ := loadSettings() // Damaged settings are replaced too.
	// A ledger is for one address, so nothing would withdraw these later.
	if earlier.Address != address {
		if warning := withdrawAll(ctx, earlier); warning != "" {
			status.Warnings = append(status.Warnings, warning)
		}
	}
	return status, writePrivately(settingsFile(), content)
}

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
