// Package spar has another vendor's model attack a piece of work. Neither conceding nor holding
// firm counts without evidence, and the evidence of both sides is checked against a copy of the
// files. Nothing is stored.
//
// The rules for ending a spar are in loop.go. An agent drives a spar a round at a time, through
// Begin and Continue. From a shell, Run drives both sides. Gate is the check before a commit.
package spar

import (
	"context"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// maxTopic is the limit on a topic, in characters. It keeps a ticket short.
const maxTopic = 1000

// Options say what a spar is about, and between whom. The fields that have a JSON name travel
// in the ticket.
type Options struct {
	Topic     string `json:"topic,omitempty"`
	Host      string `json:"host,omitempty"`
	Partner   string `json:"with"`
	TimeoutMS int    `json:"ms,omitempty"`
	// Diff is a revision, A..B or A...B.
	Diff  string   `json:"diff,omitempty"`
	Files []string `json:"files,omitempty"`
	// Step has a person confirm each verdict.
	Step bool `json:"step,omitempty"`

	// Dir is the directory that the caller works in.
	Dir string `json:"-"`
	// Context is the background that the partner needs.
	Context string `json:"-"`
	// Task is what the calling unit is working on.
	Task string `json:"-"`
	// RunsHost is set if parley is to call the host too, through Run.
	RunsHost bool `json:"-"`
	// Trees, if set, are the two sides of the diff.
	Trees *Trees `json:"-"`
}

// Trees names the two git trees that a diff compares.
type Trees struct {
	From string
	To   string
}

func (o Options) hasSubject() bool {
	return !isBlank(o.Topic+o.Context+o.Diff) || len(o.Files) > 0 || o.Trees != nil
}

func (o Options) validate() error {
	if o.Partner == "" {
		return fault.New(fault.Usage, "spar.partners names no harness but the host").WithHint("give --with HARNESS")
	}
	if o.Partner == o.Host {
		return fault.New(fault.Refused, "%s cannot spar with itself: it would share its own blind spots", o.Host).
			WithHint("give --with another vendor's harness")
	}
	if o.TimeoutMS < 0 || o.TimeoutMS > int(maxCall.Milliseconds()) {
		return fault.New(fault.Usage, "--timeout-ms is from 1 to the limit of %d", maxCall.Milliseconds())
	}
	if err := text.Check("the topic", o.Topic, maxTopic); err != nil {
		return fault.From(err).WithHint("keep it short, and give the rest with --context-file")
	}
	return text.Valid("the context", o.Context)
}

// Spar is a spar in progress. The caller closes it.
type Spar struct {
	state

	settings config.Config
	partner  harness.Harness
	review   *review
	progress Progress
	// checks are the user's commands, with their output.
	checks []Citation
	// description is the part of every prompt that presents the work.
	description string
	// lastRound is what the partner is told of the round before.
	lastRound string
	report    Report
}

// Open checks the options and copies the work. It brings rounds within the limits.
func Open(ctx context.Context, userSettings config.Config, options Options, rounds int) (*Spar, error) {
	settings, err := userSettings.InRepository(config.Workspace(options.Dir))
	if err != nil {
		return nil, err
	}
	options.Host = harness.ShortName(options.Host)
	if options.Partner == "" {
		options.Partner = defaultPartner(settings, options.Host)
	}
	options.Partner = harness.ShortName(options.Partner)
	// If the partner is the host, validate reports that first.
	if !options.hasSubject() && options.Partner != options.Host {
		return nil, fault.New(fault.Usage, "there is nothing to spar over").
			WithHint("give a topic, --diff, --file PATH or --context-file PATH")
	}
	return open(ctx, settings, state{Options: options, loop: loop{Rounds: ClampRounds(rounds)}})
}

// Reopen resumes the spar that a ticket stands for. It uses only the options that a ticket does
// not carry: Dir, Context and Task.
func Reopen(ctx context.Context, userSettings config.Config, ticket string, options Options) (*Spar, error) {
	settings, err := userSettings.InRepository(config.Workspace(options.Dir))
	if err != nil {
		return nil, err
	}
	saved, err := parseTicket(ticket)
	if err != nil {
		return nil, err
	}
	saved.Dir = options.Dir
	saved.Context = options.Context
	saved.Task = options.Task
	return open(ctx, settings, saved)
}

func open(ctx context.Context, settings config.Config, initial state) (*Spar, error) {
	if err := initial.validate(); err != nil {
		return nil, err
	}
	partner, err := findCallable(settings, initial.Partner)
	if err != nil {
		return nil, err
	}
	readers := []harness.Harness{partner}
	if initial.RunsHost {
		host, err := findCallable(settings, initial.Host)
		if err != nil {
			return nil, err
		}
		readers = append(readers, host)
	}
	work, err := openReview(ctx, initial.Options, readers)
	if err != nil {
		return nil, err
	}
	report := Report{Topic: initial.Topic, Host: initial.Host, Partner: initial.Partner, Entries: []Entry{}, Objections: []Objection{}}
	return &Spar{state: initial, settings: settings, partner: partner, review: work, progress: silent{}, report: report}, nil
}

// Close removes the copy.
func (s *Spar) Close() { s.review.remove() }

// defaultPartner pairs Claude Code with Codex, if the settings list the other. Otherwise it is
// the first partner in the settings that is not the host, or "" if there is none.
func defaultPartner(settings config.Config, host string) string {
	switch {
	case host == "claude" && isListed(settings, "codex"):
		return "codex"
	case host == "codex" && isListed(settings, "claude"):
		return "claude"
	}
	for _, name := range settings.Spar.Partners {
		if name != "" && harness.ShortName(name) != host {
			return name
		}
	}
	return ""
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func withoutSpaces(s string) string { return strings.Join(strings.Fields(s), "") }

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
