// Package spar has another vendor's model attack a piece of work. Neither
// conceding nor holding firm counts without evidence, and the evidence of both
// sides is checked against a copy of the files. Nothing is stored.
//
// The rules are in loop.go. An agent drives them a round at a time, through Begin
// and Continue; from a shell, Run drives both sides.
package spar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const (
	maxCall   = 600 * time.Second
	stallTime = 90 * time.Second
	// Limits in characters, which keep a ticket short.
	maxTopic, maxReason, maxRecalled = 1000, 4000, 240
)

// Options are what a spar is about, and between whom.
type Options struct {
	Topic     string   `json:"topic,omitempty"`
	Host      string   `json:"host,omitempty"`
	Partner   string   `json:"with"`
	TimeoutMS int      `json:"ms,omitempty"`
	Diff      string   `json:"diff,omitempty"` // a revision, or A...B
	Files     []string `json:"files,omitempty"`
	Step      bool     `json:"step,omitempty"`

	Dir     string `json:"-"`
	Context string `json:"-"`
	Task    string `json:"-"`
	// Trees, if set, are the two sides of the diff.
	Trees *[2]string `json:"-"`
}

// Ruling is the host's answer to a round.
type Ruling struct {
	Verdict  Verdict    `json:"verdict"`
	Reason   string     `json:"reason"`
	Evidence []Citation `json:"evidence,omitempty"`
}

// Entry is a round that has been settled.
type Entry struct {
	Round  int `json:"round"`
	Rounds int `json:"rounds"`
	Ruling
}

func (e Entry) String() string {
	line := fmt.Sprintf("[spar round %d/%d] verdict: %s — %s", e.Round, e.Rounds, e.Verdict, text.Line(e.Reason, 800))
	if e.Verdict == Agreed {
		line = fmt.Sprintf("[spar round %d/%d] %s", e.Round, e.Rounds, e.Reason)
	}
	for _, c := range e.Evidence {
		line += " " + c.String()
	}
	return line
}

// Report is where a spar stands after a call.
type Report struct {
	Topic      string      `json:"topic"`
	Host       string      `json:"host"`
	Partner    string      `json:"partner"`
	Round      int         `json:"round"`
	Rounds     int         `json:"rounds"`
	Settled    []Entry     `json:"verdicts"`
	Objections []Objection `json:"objections"`
	Omitted    []string    `json:"omitted"`
	Ticket     string      `json:"ticket,omitempty"`
	Next       string      `json:"next"` // continue, ask-user or done

	Outcome Outcome `json:"outcome,omitempty"`
	// Position is what was agreed, or what is still disputed.
	Position string `json:"position,omitempty"`
	NextStep string `json:"next_step,omitempty"` // continue, escalate or pause
}

// Spar is a spar in progress. The caller closes it.
type Spar struct {
	state
	// Progress, if set, is told of each wait as it begins and of each round as it
	// is settled.
	Progress func(line string, waiting bool)

	settings  config.Config
	partner   harness.Harness
	review    *review
	checks    []Citation // the user's commands, with their output
	described string
	exchange  string // what the partner is told of the round before
	report    Report
}

// Open checks the options and copies the work. rounds is brought within its limits.
func Open(ctx context.Context, settings config.Config, o Options, rounds int) (*Spar, error) {
	o.Host = harness.ShortName(o.Host)
	o.Partner = harness.ShortName(cmp.Or(o.Partner, defaultPartner(settings, o.Host)))
	if strings.TrimSpace(o.Topic+o.Context+o.Diff) == "" && len(o.Files) == 0 && o.Trees == nil && o.Partner != o.Host {
		return nil, fault.New(fault.Usage, "there is nothing to spar over").WithHint("give a topic, --diff, --file PATH or --context-file PATH")
	}
	return open(ctx, settings, state{Options: o, loop: loop{Rounds: min(max(rounds, 1), MaxRounds)}})
}

// Reopen takes up the spar that a ticket stands for. Of o, only what a ticket does
// not carry counts.
func Reopen(ctx context.Context, settings config.Config, ticket string, o Options) (*Spar, error) {
	st, err := parseTicket(ticket)
	if err != nil {
		return nil, err
	}
	st.Dir, st.Context, st.Task = o.Dir, o.Context, o.Task
	return open(ctx, settings, st)
}

func defaultPartner(settings config.Config, host string) string {
	others := slices.DeleteFunc(slices.Clone(settings.Spar.Partners), func(name string) bool { return harness.ShortName(name) == host })
	return cmp.Or(map[string]string{"claude": "codex", "codex": "claude"}[host], cmp.Or(others...))
}

func open(ctx context.Context, settings config.Config, st state) (s *Spar, err error) {
	switch {
	case st.Partner == "":
		return nil, fault.New(fault.Usage, "spar.partners names no harness but the host").WithHint("give --with HARNESS")
	case st.Partner == st.Host:
		return nil, fault.New(fault.Refused, "%s cannot spar with itself: it would share its own blind spots", st.Host).
			WithHint("give --with another vendor's harness")
	case st.TimeoutMS < 0 || st.TimeoutMS > int(maxCall.Milliseconds()):
		return nil, fault.New(fault.Usage, "--timeout-ms is from 1 to the limit of %d", maxCall.Milliseconds())
	}
	if err := text.Check("the topic", st.Topic, maxTopic); err != nil {
		return nil, fault.From(err).WithHint("keep it short, and give the rest with --context-file")
	}
	s = &Spar{state: st, Progress: func(string, bool) {}}
	if s.settings, err = settings.InRepository(config.Workspace(st.Dir)); err != nil {
		return nil, err
	}
	if s.partner, err = s.callable(st.Partner); err != nil {
		return nil, err
	}
	s.report = Report{Topic: st.Topic, Host: st.Host, Partner: st.Partner, Settled: []Entry{}, Objections: []Objection{}}
	s.review, err = openReview(ctx, st.Options)
	return s, err
}

func (s *Spar) callable(name string) (harness.Harness, error) {
	h, err := harness.Find(s.settings, name)
	if err != nil {
		return h, err
	}
	return h, cmp.Or(headless.Check(h), harness.Tuning{Model: s.settings.Spar.Models[h.Name]}.Check())
}

// Close removes the copy.
func (s *Spar) Close() { s.review.close() }

// call asks one side. It gets no identity of parley's, and the model that the
// settings name.
func (s *Spar) call(ctx context.Context, h harness.Harness, prompt string) (string, error) {
	if h.Headless.Mentions && strings.Contains(prompt, "@") {
		prompt = strings.ReplaceAll(prompt, "@", `\@`) + "\nThe backslash before each at sign above is not part of the material."
	}
	c := headless.Call{
		Harness: h, Job: harness.Job{Dir: s.review.dir, Confined: true, Tuning: harness.Tuning{Model: s.settings.Spar.Models[h.Name]}},
		Prompt: prompt, Limit: maxCall, Stall: stallTime,
		Env: slices.DeleteFunc(unit.CleanEnv(), func(entry string) bool {
			return strings.HasPrefix(entry, "PARLEY_") || strings.HasPrefix(entry, "TMUX") || strings.HasPrefix(entry, "HERDR_") || strings.HasPrefix(entry, "OLDPWD=")
		}),
	}
	if s.TimeoutMS > 0 {
		c.Limit, c.Stall = time.Duration(s.TimeoutMS)*time.Millisecond, 0
	}
	answer, err := headless.Run(ctx, c)
	return answer.Text, err
}

// Begin calls the partner until it objects or the spar ends.
func (s *Spar) Begin(ctx context.Context) (Report, error) {
	if s.described == "" {
		if err := s.describe(ctx); err != nil {
			return Report{}, err
		}
	}
	for s.report.Outcome == "" {
		s.Round++
		s.Progress(fmt.Sprintf("asking %s (round %d/%d)", s.Partner, s.Round, s.loop.Rounds), true)
		answer, err := s.call(ctx, s.partner, s.prompt(partnerTask, "The round before", s.exchange))
		var objections []Objection
		if err == nil {
			if objections, err = parseAnswer(answer); err != nil {
				err = fmt.Errorf("%s %w", s.partner.Title, err)
			}
		}
		switch {
		case ctx.Err() != nil:
			return Report{}, context.Cause(ctx)
		case err != nil:
			s.record(Ruling{Verdict: Unreachable, Reason: err.Error()})
		case len(objections) == 0:
			s.report.Objections = objections
			s.record(Ruling{Verdict: Agreed, Reason: s.Partner + " has no objection"})
		default:
			s.Failed, s.Claims, s.report.Objections = false, nil, objections
			for _, o := range objections {
				s.review.check(o.Citations)
				s.Claims = append(s.Claims, text.Line(o.Claim, maxRecalled))
			}
			s.Claims = s.Claims[:min(len(s.Claims), 4)]
			return s.conclude()
		}
	}
	return s.conclude()
}

// Continue takes the host's ruling. One that lacks its evidence is refused, and
// uses no round.
func (s *Spar) Continue(ctx context.Context, ruling Ruling) (Report, error) {
	if err := s.admit(ruling); err != nil {
		return Report{}, err
	}
	if s.record(ruling); s.report.Outcome != "" {
		return s.conclude()
	}
	s.exchange = rebuttal(s.Claims, ruling)
	return s.Begin(ctx)
}

// Cite runs one of the host's commands, and checks that its output shows the text.
func (s *Spar) Cite(ctx context.Context, command, shows string) Citation {
	ctx, cancel := context.WithTimeout(ctx, maxCall)
	defer cancel()
	c := Citation{Command: command}
	c.output, _ = proc.Shell(ctx, s.Dir, command, 1<<20, git.CleanEnv()...) // A failure may be the very evidence.
	return c.showing(shows)
}

func (c Citation) showing(quote string) Citation {
	if c.Quote, c.Check = quote, Matches; strings.TrimSpace(quote) == "" || !strings.Contains(c.output, quote) {
		c.Check, c.Note = Mismatch, "the output does not hold that text"
	}
	return c
}

// admit checks a ruling's evidence, in place.
func (s *Spar) admit(ruling Ruling) error {
	switch {
	case !slices.Contains([]Verdict{Cede, Hold, NextRound, Escalate}, ruling.Verdict):
		return fault.New(fault.Usage, "%q is not a verdict", text.Line(string(ruling.Verdict), 40)).WithHint("use cede, hold, next-round or escalate")
	case strings.TrimSpace(ruling.Reason) == "":
		return fault.New(fault.Usage, "a verdict needs its reason").WithHint("give --reason 'TEXT'")
	case len(ruling.Evidence) > maxCitations:
		return fault.New(fault.Usage, "the verdict is over the limit of %d citations", maxCitations)
	}
	if err := text.Check("the reason", ruling.Reason, maxReason); err != nil {
		return err
	}
	if s.review.check(ruling.Evidence); ruling.Verdict != Cede && ruling.Verdict != Hold {
		return nil
	}
	const hint = "read the file again, and cite what is there; if nobody can cite anything, the verdict is escalate"
	for _, c := range ruling.Evidence {
		if !c.ChecksOut() && !c.isURL() {
			return fault.New(fault.Refused, "%s is refused, and no round was used: %s", ruling.Verdict, c).WithHint(hint)
		}
	}
	if !slices.ContainsFunc(ruling.Evidence, Citation.ChecksOut) {
		return fault.New(fault.Refused, "%s needs at least one citation that checks out; no round was used", ruling.Verdict).WithHint(hint)
	}
	return nil
}

func (s *Spar) record(ruling Ruling) {
	entry := Entry{s.Round, s.loop.Rounds, ruling}
	s.report.Settled, s.report.Outcome = append(s.report.Settled, entry), s.settle(ruling.Verdict)
	s.Progress(entry.String(), false)
}

// Supervised reports whether a person is to confirm each verdict.
func (s *Spar) Supervised() bool { return s.Step || s.settings.Autonomy <= 1 }

// conclude fills in the report. It fails if the partner was unreachable.
func (s *Spar) conclude() (Report, error) {
	r := s.report
	r.Round, r.Rounds, r.Omitted = s.Round, s.loop.Rounds, s.review.leftOut()
	if r.Next = "continue"; r.Outcome == "" {
		if r.Ticket = s.ticket(); s.Supervised() {
			r.Next = "ask-user"
		}
		return r, nil
	}
	if r.Next = "done"; s.Supervised() || s.settings.Autonomy == 2 {
		r.Next = "ask-user"
	}
	last, disputed := r.Settled[len(r.Settled)-1], strings.Join(s.Claims, " / ")
	switch r.Outcome {
	case Converged:
		if r.Position, r.NextStep = "the work stands: "+last.Reason, "continue"; last.Verdict == Cede {
			r.Position = "the objection stands: " + last.Reason
		}
	case HeldDisagreement:
		r.Position, r.NextStep = "still disputed: "+disputed, "escalate"
	case RoundCap:
		r.Position, r.NextStep = "nothing was settled; still open: "+disputed, "escalate"
	case PartnerUnreachable:
		r.Position, r.NextStep = "nothing was agreed", "pause"
		return r, fault.New(fault.Unconfirmed, "the partner is unreachable: %s", last.Reason).
			WithHint("see that %s runs and is logged in, and that this shell may reach the network; or give --with another harness", s.Partner)
	}
	return r, nil
}
