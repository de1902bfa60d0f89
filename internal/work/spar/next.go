package spar

import (
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
	"github.com/parley/parley/internal/work/roundtable"
)

// maxRepeatedContext is the most bytes of context that a printed command repeats.
const maxRepeatedContext = 4000

// verdictCommand answers the current round with the one verdict that needs no evidence and ends nothing early.
func (s *Spar) verdictCommand(ticket string) string {
	words := []string{"parley spar verdict", string(NextRound), "--reason 'Be more specific.'"}
	words = append(words, s.contextFlag()...)
	return strings.Join(append(words, "--ticket", ticket), " ")
}

// roundtableCommand puts the disputed objections to a roundtable, over the same work.
func (s *Spar) roundtableCommand() string {
	question := "Is this objection right? " + strings.Join(s.Claims, " / ")
	if !review.IsBlank(s.Topic) {
		question += " (The topic was: " + s.Topic + ")"
	}
	words := []string{"parley roundtable", text.ShellLine(text.Line(question, roundtable.MaxQuestion))}
	for _, seat := range s.seats() {
		words = append(words, "--with", text.ShellLine(seat))
	}
	if s.Diff != "" {
		words = append(words, "--diff="+text.ShellLine(s.Diff))
	}
	for _, file := range s.Files {
		words = append(words, "--file", text.ShellLine(file))
	}
	if s.TimeoutMS > 0 {
		words = append(words, "--timeout-ms", strconv.Itoa(s.TimeoutMS))
	}
	return strings.Join(append(words, s.contextFlag()...), " ")
}

// seats names the partner, the host if it can be called, and the other installed partners. A
// partner that would be alone gets two seats.
func (s *Spar) seats() []string {
	seats := []string{s.Partner}
	if _, err := review.FindReader(s.settings, s.Host, ""); err == nil {
		seats = append(seats, s.Host)
	}
	for _, other := range review.Installed(s.settings, s.settings.Spar.Partners) {
		if !slices.Contains(seats, other) && len(seats) < roundtable.MaxSeats {
			seats = append(seats, other)
		}
	}
	if len(seats) < roundtable.MinSeats {
		seats = append(seats, s.Partner)
	}
	return seats
}

// contextFlag gives the shell words that pass the context again.
func (s *Spar) contextFlag() []string {
	switch {
	case s.ContextFile != "":
		return []string{"--context-file", text.ShellLine(s.ContextFile)}
	case s.contextIsTooLongToRepeat():
		return []string{"--context-file", "-"}
	case review.IsBlank(s.Context):
		return nil
	}
	return []string{"--context", text.ShellLine(strings.TrimSpace(s.Context))}
}

func (s *Spar) contextIsTooLongToRepeat() bool {
	return s.ContextFile == "" && len(s.Context) > maxRepeatedContext
}
