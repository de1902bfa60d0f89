package notify

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/hub"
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
	return found.status(s), writePrivately(settingsFile(), content)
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
	hasOpened := found.anyoneReads && !s.IsPublic || found.anyoneReadsAnswers && s.Answers
	if hasOpened {
		if err := writePrivately(s.exposureFile(), nil); err != nil {
			return s, Status{}, err
		}
	}
	buttonsAreRefused := !found.tokenUsesAnswers || s.AnonymousAnswers && !found.anyoneWritesAnswers
	switch {
	case hasOpened || s.isExposed:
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

// Off forgets the server and the token, and so no button works any more. It then withdraws a
// hub's notifications, and gives a warning if it cannot.
func Off(ctx context.Context, h *hub.Hub) (warning string, err error) {
	s, _ := loadSettings() // Damaged settings are removed too.
	if err := files.RemoveIfPresent(settingsFile()); err != nil {
		return "", err
	}
	if s.isOn() {
		if err := withdrawAll(ctx, h, s); err != nil {
			warning = "some notifications may stay on the phone: " + err.Error()
		}
	}
	return warning, errors.Join(os.RemoveAll(dir()), h.Write(ctx, releaseClaims))
}

func withdrawAll(ctx context.Context, h *hub.Hub, s settings) error {
	unlock, err := lockLedger(ctx, h.Key())
	if err != nil {
		return err
	}
	defer unlock()
	ledger, err := readLedger(h.Key(), s)
	if err != nil {
		return err
	}
	for _, sequence := range ledger.published() {
		if err := s.client().Withdraw(ctx, s.Address.Topic, sequence); err != nil {
			return err
		}
	}
	return nil
}

// access is what a server allows on the two topics.
type access struct {
	anyoneReads         bool
	anyoneWrites        bool
	anyoneReadsAnswers  bool
	anyoneWritesAnswers bool
	tokenReads          bool
	tokenUsesAnswers    bool
}

// inspect fails if the token cannot publish notifications.
func inspect(ctx context.Context, s settings) (access, error) {
	var found access
	var tokenWrites, tokenReadsAnswers, tokenWritesAnswers bool
	topic := s.Address.Topic
	answers := s.answerAddress().Topic
	for _, question := range []struct {
		ask    func(context.Context, string) (bool, error)
		topic  string
		answer *bool
	}{
		{s.client().CanRead, topic, &found.tokenReads},
		{s.client().CanWrite, topic, &tokenWrites},
		{s.client().CanRead, answers, &tokenReadsAnswers},
		{s.client().CanWrite, answers, &tokenWritesAnswers},
		{s.anonymousClient().CanRead, topic, &found.anyoneReads},
		{s.anonymousClient().CanWrite, topic, &found.anyoneWrites},
		{s.anonymousClient().CanRead, answers, &found.anyoneReadsAnswers},
		{s.anonymousClient().CanWrite, answers, &found.anyoneWritesAnswers},
	} {
		var err error
		*question.answer, err = question.ask(ctx, question.topic)
		if err != nil {
			return access{}, err
		}
	}
	if !tokenWrites {
		return access{}, fault.New(fault.Refused, "the server does not let parley publish to %s", s.Address).
			WithHint("give --token-file a token of a user who may; on the server: ntfy access USER '%s*' read-write", topic)
	}
	found.tokenUsesAnswers = tokenReadsAnswers && (tokenWritesAnswers || found.anyoneWritesAnswers)
	return found, nil
}

func (a access) allowsAnswers() bool {
	return !a.anyoneReads && !a.anyoneReadsAnswers && a.tokenReads && a.tokenUsesAnswers
}

func (a access) status(s settings) Status {
	status := Status{URL: s.Address.String(), Answers: s.Answers, Warnings: []string{}}
	warn := func(format string, args ...any) {
		status.Warnings = append(status.Warnings, fmt.Sprintf(format, args...))
	}
	const again = "and run parley notify setup again"
	topic := s.Address.Topic
	switch {
	case a.anyoneReads:
		warn("anyone can read %s, with your agents' commands and questions, so answers are off; "+
			"on the server: ntfy access everyone '%s*' deny, %s", s.Address, topic, again)
	case a.anyoneReadsAnswers:
		warn("anyone can read %s, so answers are off; on the server: ntfy access everyone '%s*' deny, %s", s.answerAddress(), topic, again)
	case !a.allowsAnswers():
		warn("the token cannot read and write both %s and %s, so answers are off; on the server: ntfy access USER '%s*' read-write, %s",
			topic, s.answerAddress().Topic, topic, again)
	case !s.Answers:
		warn("answers are off, though the server would now allow them; run parley notify setup again")
	}
	if a.anyoneWrites && !a.anyoneReads {
		warn("anyone can publish to %s, and so send you a notification that looks like parley's; on the server: ntfy access everyone %s deny",
			s.Address, topic)
	}
	return status
}

// hasOpened asks the server whether anyone can now read a topic that set-up found private.
func hasOpened(ctx context.Context, s settings) (bool, error) {
	if s.IsPublic || s.isExposed {
		return false, nil
	}
	isOpen, err := s.anonymousClient().CanRead(ctx, s.Address.Topic)
	if err != nil || isOpen || !s.Answers {
		return isOpen, err
	}
	return s.anonymousClient().CanRead(ctx, s.answerAddress().Topic)
}
