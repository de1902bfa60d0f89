package verdict

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// errNoJSON is the error for an answer that is only prose.
var errNoJSON = errors.New("it holds no JSON object")

// ErrSeveralValues is the error for an answer with JSON values that differ.
var ErrSeveralValues = errors.New("it holds several JSON values, and nothing shows which is the answer")

// valueStart matches where JSON begins among prose: a fence that is marked as JSON, or an object
// with a key, which may be the first of a list. A brace alone is more often code.
var valueStart = text.Pattern("```json\\s+|" + `(?:\[\s*)*\{\s*"`)

// embedded is a JSON value among an answer's prose, or what began like one.
type embedded struct {
	source string
	// err is set if it is not valid. Its source then runs to the fault.
	err error
}

// findValues lists the outermost JSON values in an answer.
func findValues(answer string) []embedded {
	var found []embedded
	for {
		match := valueStart().FindStringIndex(answer)
		if match == nil {
			return found
		}
		start := match[0]
		if answer[start] == '`' {
			start = match[1]
		}
		answer = answer[start:]
		decoder := json.NewDecoder(strings.NewReader(answer))
		err := decoder.Decode(new(json.RawMessage))
		length := int(decoder.InputOffset())
		if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			length = min(max(int(syntax.Offset), 1), len(answer))
		} else if err != nil { // It is cut short.
			length = len(answer)
		}
		found = append(found, embedded{source: answer[:length], err: err})
		answer = answer[length:]
	}
}

// DecodeObject decodes the JSON object that an answer begins with, or else the one in its prose that
// has one of the keys. It fails if there is neither, or if two with a key differ: either could be a quotation.
func DecodeObject(answer string, into any, keys ...string) error {
	chosen := ""
	for _, value := range findValues(answer) {
		hasKey := slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(value.source, `"`+key+`"`) })
		isCandidate := hasKey || strings.HasPrefix(answer, value.source)
		switch {
		case !isCandidate:
		case chosen == "" && value.err != nil:
			return value.err
		case chosen == "":
			chosen = value.source
		case value.source != chosen:
			return ErrSeveralValues
		}
	}
	if chosen == "" {
		return errNoJSON
	}
	return json.Unmarshal([]byte(chosen), into)
}

// IsSyntaxError reports whether DecodeObject found an object that is not valid JSON.
func IsSyntaxError(err error) bool {
	_, wrongShape := errors.AsType[*json.UnmarshalTypeError](err)
	return err != nil && !wrongShape && !errors.Is(err, errNoJSON) && !errors.Is(err, ErrSeveralValues)
}

// onlyValue gives an answer that is JSON, or else the one JSON value in its prose. Of two that
// differ, either could be an example or a quotation, so neither is taken.
func onlyValue(answer string) (json.RawMessage, error) {
	if whole := []byte(Unfence(answer)); json.Valid(whole) {
		return whole, nil
	}
	found := findValues(answer)
	if len(found) == 0 {
		return nil, errNoJSON
	}
	for _, value := range found {
		if value.err != nil {
			return nil, fmt.Errorf("it is not JSON (%w)", value.err)
		}
		if value.source != found[0].source {
			return nil, ErrSeveralValues
		}
	}
	return json.RawMessage(found[0].source), nil
}
