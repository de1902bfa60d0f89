package notify

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/parley/parley/internal/sys/ntfy"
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
