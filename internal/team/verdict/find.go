package verdict

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// maxValues bounds the search of an answer, which for a flood of small values would take a minute.
const maxValues = 1000

var (
	// errTooManyValues is for the part of an answer that is not searched.
	errTooManyValues = fmt.Errorf("it holds more than %d values", maxValues)
	// errNoJSON is the error for an answer that is only prose.
	errNoJSON = errors.New("it holds no JSON object")
	// errOnlyMentioned is for a value that never stands alone.
	errOnlyMentioned = errors.New("its JSON is inside a sentence or other text, and may be only an example")
	// ErrSeveralValues is for values that differ. Either could be an example or a quotation, so neither is taken.
	ErrSeveralValues = errors.New("it holds several JSON values, and nothing shows which is the answer")
)

// valueStart matches where JSON begins among prose: a fence that is marked as JSON, or an object
// with a key, which may be the first of a list. A brace alone is more often code.
var valueStart = text.Pattern("```json\\s+|" + `(?:\[\s*)*\{\s*"`)

// embedded is a JSON value among an answer's prose, or what began like one.
type embedded struct {
	source string
	// err is set if it is not valid. Its source then runs to the fault.
	err error
	// standsAlone is set if it is neither a part of a sentence nor of a larger value.
	standsAlone bool
}

// decoration is what Markdown may put round a value on its line.
const decoration = " \t\r`*"

var (
	// sentenceEnd matches the last word of a sentence, and not an abbreviation such as "e.g.".
	sentenceEnd = text.Pattern(`(?:[^.\s]{2}|\pL \d)[.!?]$|[。！？：]$`)
	// exampleLead matches the English words that introduce an example, and any fence after them, in a sentence that has not ended.
	exampleLead = text.Pattern(`(?i)\b(?:for example|for instance|such as|e\.g\.)[\s:,` + decoration + `]*(?:json\s*)?$`)
	// sentenceStart matches the first letter of a sentence.
	sentenceStart = text.Pattern(`^\p{Lu}`)
)

// standsAlone reports whether a value between two texts begins a line or follows a colon or a whole
// sentence, and ends its line or comes before a new sentence. One that is introduced as an example does not.
func standsAlone(before, after string) bool {
	before = strings.TrimRight(before, decoration)
	isIntroduced := before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, ":") || strings.HasSuffix(before, "```json")
	lastWords := before[max(len(before)-32, 0):]
	if exampleLead().MatchString(lastWords) {
		return false
	}
	followsSentence := sentenceEnd().MatchString(lastWords)
	after = strings.TrimLeft(after, decoration+".")
	endsLine := after == "" || after[0] == '\n'
	isEnclosed := strings.IndexAny(strings.TrimSpace(after), "}],") == 0
	return (isIntroduced || followsSentence) && (endsLine || sentenceStart().MatchString(after)) && !isEnclosed
}

// findValues lists the outermost JSON values in an answer.
func findValues(whole string) []embedded {
	var found []embedded
	answer := whole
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
		if len(found) == maxValues { // The rest may hold another answer, so it stays, as one broken value.
			return append(found, embedded{source: answer, err: errTooManyValues})
		}
		decoder := json.NewDecoder(strings.NewReader(answer))
		err := decoder.Decode(new(json.RawMessage))
		length := int(decoder.InputOffset())
		if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			length = min(max(int(syntax.Offset), 1), len(answer))
		} else if err != nil { // It is cut short.
			length = len(answer)
		}
		before := whole[:len(whole)-len(answer)]
		found = append(found, embedded{source: answer[:length], err: err, standsAlone: standsAlone(before, answer[length:])})
		answer = answer[length:]
	}
}

// DecodeObject decodes the one JSON object that an answer presents. It considers only the one that the
// answer begins with, and those that have one of the keys.
func DecodeObject(answer string, into any, keys ...string) error {
	candidates := slices.DeleteFunc(findValues(answer), func(value embedded) bool {
		hasKey := slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(value.source, `"`+key+`"`) })
		return !hasKey && !strings.HasPrefix(answer, value.source)
	})
	source, err := soleSource(candidates)
	if err != nil {
		return err
	}
	return json.Unmarshal(source, into)
}

// IsSyntaxError reports whether DecodeObject found an object that is not valid JSON.
func IsSyntaxError(err error) bool {
	_, wrongShape := errors.AsType[*json.UnmarshalTypeError](err)
	isAbsent := errors.Is(err, errNoJSON) || errors.Is(err, errOnlyMentioned)
	return err != nil && !wrongShape && !isAbsent && !errors.Is(err, ErrSeveralValues)
}

// soleSource gives the one valid value that all of these are, if at least one of them stands alone.
func soleSource(found []embedded) (json.RawMessage, error) {
	if len(found) == 0 {
		return nil, errNoJSON
	}
	if found[0].err != nil {
		return nil, found[0].err
	}
	for _, value := range found {
		if value.source != found[0].source {
			return nil, ErrSeveralValues
		}
	}
	if !slices.ContainsFunc(found, func(value embedded) bool { return value.standsAlone }) {
		return nil, errOnlyMentioned
	}
	return json.RawMessage(found[0].source), nil
}

// onlyValue gives an answer that is JSON, or else the one JSON value that its prose presents.
func onlyValue(answer string) (json.RawMessage, error) {
	if whole := []byte(Unfence(answer)); json.Valid(whole) {
		return whole, nil
	}
	source, err := soleSource(findValues(answer))
	if IsSyntaxError(err) {
		return nil, fmt.Errorf("it is not JSON (%w)", err)
	}
	return source, err
}
