package spar

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/work/review"
)

// expectedOutcome states the rules for ending a spar again, from the whole history.
func expectedOutcome(history []Verdict, rounds int) Outcome {
	last := history[len(history)-1]
	failedTwice := last == Unreachable && len(history) > 1 && history[len(history)-2] == Unreachable
	answers := slices.DeleteFunc(slices.Clone(history), func(v Verdict) bool { return v == Unreachable })
	switch {
	case last == Cede || last == Agreed:
		return Converged
	case last == Escalate:
		return HeldDisagreement
	case failedTwice:
		return PartnerUnreachable
	case len(history) < rounds:
		return ""
	case len(answers) == 0:
		return PartnerUnreachable
	case answers[len(answers)-1] == Hold:
		return HeldDisagreement
	}
	return RoundCap
}

// Every sequence of verdicts is tried, at every cap, with the state carried by a ticket.
func TestTheLoop(t *testing.T) {
	var explore func(current loop, earlier []Verdict)
	explore = func(current loop, earlier []Verdict) {
		for _, v := range []Verdict{Cede, Hold, NextRound, Escalate, Agreed, Unreachable} {
			history := append(slices.Clone(earlier), v)
			next := current
			next.Round++
			outcome := next.endRound(v)
			if want := expectedOutcome(history, current.Rounds); outcome != want {
				t.Fatalf("cap %d, %v: the outcome is %q; want %q", current.Rounds, history, outcome, want)
			}
			if outcome != "" {
				continue
			}
			carried, err := parseTicket(state{loop: next}.ticket())
			if err != nil {
				t.Fatalf("cap %d, %v: %v", current.Rounds, history, err)
			}
			explore(carried.loop, history)
		}
	}
	for rounds := 1; rounds <= MaxRounds; rounds++ {
		explore(loop{Rounds: rounds}, nil)
	}
}

func TestDefaultPartner(t *testing.T) {
	for _, test := range []struct {
		host     string
		partners []string
		want     string
	}{
		{"claude", []string{"gemini", "codex"}, "codex"},
		{"claude", []string{"gemini"}, "gemini"},
		{"codex", []string{"gemini", "claude-code"}, "claude"},
		{"gemini", []string{"gemini", "claude"}, "claude"},
		{"gemini", []string{"gemini"}, ""},
	} {
		var settings config.Config
		settings.Spar.Partners = test.partners
		if got := defaultPartner(settings, test.host); got != test.want {
			t.Errorf("%s with %v: got %q; want %q", test.host, test.partners, got, test.want)
		}
	}
}

func TestAPersonChoosesTheNextStep(t *testing.T) {
	for answer, want := range map[string]NextStep{"": StepEscalate, "what?": StepEscalate, "c": StepContinue, "pause": StepPause} {
		ask := func(string) (string, error) { return answer, nil }
		if got := askForNextStep(ask, Report{NextStep: StepEscalate}); got != want {
			t.Errorf("%q: got %s; want %s", answer, got, want)
		}
	}
}

func TestAnAnswerOfAnotherShapeIsProse(t *testing.T) {
	for _, answer := range []string{`{"objections":[{"claim":["c"]}]}`, `Given {a: 1}, I have two "objections".`} {
		if objections, err := parseAnswer(answer); err != nil || len(objections) != 1 || !objections[0].Prose {
			t.Errorf("%s: %v, %v", answer, objections, err)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{
		`{"objections":[]}`, "```json\n{\"objections\": [ ]}\n```", `{"objections":null}`, `{}`, `[]`,
		`{"objections":[{"claim":"x"}],"objections":[]}`,
		`{"objections":[],"error":"could not read"}`,
		`Fine. {"objections":[{"claim":"c","citations":[{"path":"p","lines":3,"quote":"q","check":"matches"}]}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		objections, err := parseAnswer(answer)
		bare := strings.Trim(review.WithoutSpaces(answer), "`json")
		agrees := err == nil && len(objections) == 0
		if agrees && bare != `{"objections":[]}` {
			t.Fatal("it counts as agreement")
		}
		for line := range strings.Lines(Describe(objections)) {
			if !regexp.MustCompile(`^(Objection \d+:|\| |  \[\] |  \(no)`).MatchString(line) || strings.ContainsRune(line, '\x1b') {
				t.Fatalf("the partner wrote the line %q", line)
			}
		}
	})
}

func FuzzTicket(f *testing.F) {
	f.Add(state{Options: Options{Subject: review.Subject{Topic: "t"}}, loop: loop{Round: 1, Rounds: 3}}.ticket())
	f.Add(state{loop: loop{Round: 1, Rounds: 99}}.ticket())
	f.Fuzz(func(t *testing.T, ticket string) {
		if s, err := parseTicket(ticket); err == nil && (s.Round < 1 || s.Rounds > MaxRounds || s.Dir != "") {
			t.Fatalf("it was read as %+v", s)
		}
	})
}

func TestTheOutcomeOwnsUpToObjectionsThatATicketCannotCarry(t *testing.T) {
	s := &Spar{}
	s.acceptObjections(make([]Objection, maxRecalledClaims+2))
	if last := s.Claims[len(s.Claims)-1]; last != "(and 2 more objections)" {
		t.Errorf("the claims are %q", s.Claims)
	}
}
