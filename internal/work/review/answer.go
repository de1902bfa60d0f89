package review

import (
	"cmp"
	"encoding/json"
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

// UnmarshalJSON also reads PATH:LINES:QUOTE. Anything else is a citation of nothing, which fails its
// check and leaves the rest of the answer standing.
func (c *RawCitation) UnmarshalJSON(encoded []byte) error {
	var written string
	if err := json.Unmarshal(encoded, &written); err == nil {
		parsed, _ := ParseCitation(written) // It is empty on failure.
		*c = RawCitation{Path: cmp.Or(parsed.Path, written), Quote: parsed.Quote, Lines: parsed.Lines}
		return nil
	}
	type fields RawCitation
	_ = json.Unmarshal(encoded, (*fields)(c)) // A field of another type stays empty.
	return nil
}

// RawCitations is a model's list of citations.
type RawCitations []RawCitation

// UnmarshalJSON also reads a single citation that is not in a list.
func (all *RawCitations) UnmarshalJSON(encoded []byte) error {
	if isList := encoded[0] == '[' || string(encoded) == "null"; !isList {
		encoded = fmt.Appendf(nil, "[%s]", encoded)
	}
	return json.Unmarshal(encoded, (*[]RawCitation)(all))
}

// UncheckedCitations cuts a model's citations down to the limits.
func UncheckedCitations(all RawCitations) []Citation {
	citations := []Citation{}
	for _, raw := range all[:min(len(all), MaxCitations)] {
		citation := Citation{Path: text.Cut(raw.Path, 1000), Quote: text.Cut(cutQuote(raw.Quote, maxQuote), maxQuote)}
		if raw.Lines != nil {
			citation.Lines = text.Line(fmt.Sprint(raw.Lines), 40)
		}
		citations = append(citations, citation)
	}
	return citations
}
