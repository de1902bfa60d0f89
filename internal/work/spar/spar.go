// Package spar has another vendor's model attack a piece of work. Neither conceding nor holding
// firm counts without evidence, and the evidence of both sides is checked against a copy of the
// files. Nothing is stored.
//
// The rules for ending a spar are in loop.go. An agent drives a spar a round at a time, through
// Begin and Continue. From a shell, Run drives both sides. Gate is the check before a commit.
package spar

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/work/review"
)

// maxTopic is the limit on a topic, in characters. It keeps a ticket short.
const maxTopic = 1000

// Options say what a spar is about, and between whom. The fields that have a JSON name travel
// in the ticket.
type Options struct {
	review.Subject
	Host      string `json:"host,omitempty"`
	Partner   string `json:"with"`
	TimeoutMS int    `json:"ms,omitempty"`
	// Step has a person confirm each verdict.
	Step bool `json:"step,omitempty"`

	// RunsHost is set if parley is to call the host too, through Run.
	RunsHost bool `json:"-"`
}

func (o Options) validate() error {
	if o.Partner == "" {
		return fault.New(fault.Usage, "spar.partners names no harness but the host").WithHint("give --with HARNESS")
	}
	if o.Partner == o.Host {
		return fault.New(fault.Refused, "%s cannot spar with itself: it would share its own blind spots", o.Host).
			WithHint("give --with another vendor's harness")
	}
	if err := review.CheckTimeout(o.TimeoutMS); err != nil {
		return err
	}
	return o.Subject.Validate("the topic", maxTopic)
}

// Spar is a spar in progress. The caller closes it.
type Spar struct {
	state

	settings config.Config
	partner  review.Reader
	review   *review.Review
	progress Progress
	// checks are the user's commands, with their output.
	checks []review.Citation
	// lastRound is what the partner is told of the round before.
	lastRound string
	report    Report
}

// Open checks the options and copies the work. It brings rounds within the limits.
func Open(ctx context.Context, userSettings config.Config, options Options, rounds int) (*Spar, error) {
	settings, err := review.SettingsIn(userSettings, options.Dir)
	if err != nil {
		return nil, err
	}
	options.Host = harness.ShortName(options.Host)
	if options.Partner == "" {
		options.Partner = defaultPartner(settings, options.Host)
	}
	options.Partner = harness.ShortName(options.Partner)
	// If the partner is the host, validate reports that first.
	if options.IsEmpty() && options.Partner != options.Host {
		return nil, fault.New(fault.Usage, "there is nothing to spar over").
			WithHint("give a topic, --diff, --file PATH or --context-file PATH")
	}
	return open(ctx, settings, state{Options: options, loop: loop{Rounds: ClampRounds(rounds)}})
}

// Reopen resumes the spar that a ticket stands for. Of the given subject it uses only what a
// ticket does not carry: the directory, the context and the task.
func Reopen(ctx context.Context, userSettings config.Config, ticket string, given review.Subject) (*Spar, error) {
	settings, err := review.SettingsIn(userSettings, given.Dir)
	if err != nil {
		return nil, err
	}
	saved, err := parseTicket(ticket)
	if err != nil {
		return nil, err
	}
	saved.Dir = given.Dir
	saved.Context = given.Context
	saved.Task = given.Task
	if given.Context != "" {
		saved.ContextFile = given.ContextFile
	}
	return open(ctx, settings, saved)
}

func open(ctx context.Context, settings config.Config, initial state) (*Spar, error) {
	if err := initial.validate(); err != nil {
		return nil, err
	}
	partner, err := review.FindReader(settings, initial.Partner, "")
	if err != nil {
		return nil, err
	}
	readers := []review.Reader{partner}
	if initial.RunsHost {
		host, err := review.FindReader(settings, initial.Host, "")
		if err != nil {
			return nil, err
		}
		readers = append(readers, host)
	}
	work, err := review.Open(ctx, initial.Subject, readers)
	if err != nil {
		return nil, err
	}
	report := Report{Topic: initial.Topic, Host: initial.Host, Partner: initial.Partner, Entries: []Entry{}, Objections: []Objection{}}
	return &Spar{state: initial, settings: settings, partner: partner, review: work, progress: silent{}, report: report}, nil
}

// Close removes the copy.
func (s *Spar) Close() { s.review.Close() }

// defaultPartner chooses among the partners in the settings other than the host, or gives "" if there
// is none. It prefers those that are installed, and of them it pairs Claude Code with Codex.
func defaultPartner(settings config.Config, host string) string {
	var candidates []string
	for _, listed := range settings.Spar.Partners {
		if name := harness.ShortName(listed); name != "" && name != host {
			candidates = append(candidates, name)
		}
	}
	if installed := review.Installed(settings, candidates); len(installed) > 0 {
		candidates = installed
	}
	switch {
	case len(candidates) == 0:
		return ""
	case host == "claude" && slices.Contains(candidates, "codex"):
		return "codex"
	case host == "codex" && slices.Contains(candidates, "claude"):
		return "claude"
	}
	return candidates[0]
}
