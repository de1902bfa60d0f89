package spar

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// Ask puts a question to a person, and returns the line that answers it.
type Ask func(question string) (string, error)

// confirmRuling lets a person keep or replace the host's ruling. It asks again until the
// person's choice can be admitted.
func (s *Spar) confirmRuling(ask Ask, proposed Ruling) (Ruling, error) {
	for {
		chosen, err := askForRuling(ask, proposed)
		if err != nil {
			return Ruling{}, err
		}
		refusal := s.admit(chosen)
		if refusal == nil {
			return chosen, nil
		}
		s.progress.Show(refusal.Error())
	}
}

func askForRuling(ask Ask, proposed Ruling) (Ruling, error) {
	answer, err := ask(describeRuling(proposed) + "Enter keeps it; or type cede, hold, next-round or escalate: ")
	if err != nil {
		return Ruling{}, err
	}
	if answer == "" || Verdict(answer) == proposed.Verdict {
		return proposed, nil
	}
	reason, err := ask("Your reason: ")
	if err != nil {
		return Ruling{}, err
	}
	chosen := Ruling{Verdict: Verdict(answer), Reason: reason}
	if !chosen.Verdict.needsEvidence() {
		return chosen, nil
	}
	evidence, err := ask("Your evidence (PATH:LINES:QUOTE): ")
	if err != nil {
		return Ruling{}, err
	}
	// A malformed citation leaves the ruling without evidence, so admit refuses it.
	if citation, err := review.ParseCitation(evidence); err == nil {
		chosen.Evidence = []review.Citation{citation}
	}
	return chosen, nil
}

func describeRuling(ruling Ruling) string {
	var b strings.Builder
	fmt.Fprintf(&b, "The host's verdict is %s:\n%s\n", ruling.Verdict, text.Quote(ruling.Reason))
	for _, citation := range ruling.Evidence {
		fmt.Fprintf(&b, "  %s\n", citation)
	}
	return b.String()
}

// askForNextStep lets a person choose the next step by its first letter. Any other answer, or
// an interrupt, keeps the step that the report proposes.
func askForNextStep(ask Ask, report Report) NextStep {
	answer, err := ask(fmt.Sprintf("Outcome: %s. Next step (continue, escalate or pause) [%s]: ", report.Outcome, report.NextStep))
	if err != nil || answer == "" {
		return report.NextStep
	}
	for _, step := range []NextStep{StepContinue, StepEscalate, StepPause} {
		if answer[0] == step[0] {
			return step
		}
	}
	return report.NextStep
}
