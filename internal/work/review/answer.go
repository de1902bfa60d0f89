package review

import (
	"fmt"

	"github.com/parley/parley/internal/text"
)

// Limits on what is kept of an answer.
const (
	MaxCitations = 10
	MaxClaim     = 2000 // characters
)

// RawCitation is a citation as a model writes it. It has no field for a check, so a model
// cannot mark its own citation as matching.
type RawCitation struct {
	Path  string
	Quote string
	Lines any // a string or a number
}

// UncheckedCitations cuts a model's citations down to the limits.
func UncheckedCitations(all []RawCitation) []Citation {
	citations := []Citation{}
	for _, raw := range all[:min(len(all), MaxCitations)] {
		citation := Citation{Path: text.Cut(raw.Path, 1000), Quote: text.Cut(raw.Quote, maxQuote)}
		if raw.Lines != nil {
			citation.Lines = text.Line(fmt.Sprint(raw.Lines), 40)
		}
		citations = append(citations, citation)
	}
	return citations
}
