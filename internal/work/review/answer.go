package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/text"
)

// Limits on what is kept of an answer.
const (
	MaxCitations = 10
	MaxClaim     = 2000 // characters
)

var errNoJSON = errors.New("it holds no JSON object")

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

// DecodeObject decodes the JSON object that an answer begins with, or else the one that opens
// just before the first of its keys. It fails if there is neither.
func DecodeObject(answer string, into any, keys ...string) error {
	start := 0
	if !strings.HasPrefix(answer, "{") {
		beforeKeys := answer
		for _, key := range keys {
			beforeKeys, _, _ = strings.Cut(beforeKeys, `"`+key+`"`)
		}
		start = strings.LastIndexByte(beforeKeys, '{')
		if beforeKeys == answer || start < 0 {
			return errNoJSON
		}
	}
	return json.NewDecoder(strings.NewReader(answer[start:])).Decode(into)
}

// IsSyntaxError reports whether DecodeObject found an object that is not valid JSON.
func IsSyntaxError(err error) bool {
	_, wrongShape := errors.AsType[*json.UnmarshalTypeError](err)
	return err != nil && !wrongShape && !errors.Is(err, errNoJSON)
}
