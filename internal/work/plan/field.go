package plan

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/parley/parley/internal/text"
)

// The keys of the lines that may stand below a task's heading.
const (
	keyAfter   = "after"
	keyCheck   = "check"
	keyHarness = "harness"
	keyAgent   = "agent"
)

type fieldKind int

const (
	plainText  fieldKind = iota
	wellFormed           // "after: schema"
	malformed            // "afer: schema", "after: the schema"
	restyled             // "After: schema", "- **after**: schema"
	sentence             // "check: the rows are sorted."
)

// field is a line, read as "key: value".
type field struct {
	line
	kind  fieldKind
	key   string // the one that it has, or seems to mean
	value string
}

var sentenceEnd = text.Pattern(`\pL\pL[.?!]$`)

func parseField(l line) field {
	written, value, hasColon := strings.Cut(strings.TrimSpace(l.text), ":")
	if l.isLiteral || !hasColon || len(written) > maxID {
		return field{line: l}
	}
	written = strings.TrimSpace(written)
	bare := strings.ToLower(strings.Trim(written, "-*_` "))
	f := field{line: l, key: meantKey(bare), value: strings.TrimSpace(value)}
	switch {
	case f.key == "":
	case sentenceEnd().MatchString(f.value) && strings.Contains(f.value, " ") && !f.isList():
		f.kind = sentence
	case written != bare:
		f.kind = restyled
	case written != f.key || !f.hasValidValue():
		f.kind = malformed
	default:
		f.kind = wellFormed
	}
	return f
}

// meantKey gives the key that a word is, misspells or is another name for.
func meantKey(word string) string {
	switch word {
	case "depends", "depends on", "depends_on", "depends-on", "deps", "needs":
		return keyAfter
	}
	for _, key := range []string{keyAfter, keyCheck, keyHarness, keyAgent} {
		if levenshtein.ComputeDistance(word, key) <= 1 || sortedLetters(word) == sortedLetters(key) {
			return key
		}
	}
	return ""
}

func sortedLetters(word string) string { return string(slices.Sorted(slices.Values([]rune(word)))) }

func (f field) hasValidValue() bool {
	switch f.key {
	case keyAfter:
		return f.isList()
	case keyCheck:
		return f.command() != ""
	}
	name := unquote(f.value)
	return name != "" && len(name) <= MaxTitle && !strings.ContainsAny(name, " \t")
}

func (f field) isList() bool {
	ids := f.ids()
	mixesNone := len(ids) > 1 && slices.Contains(ids, noTask)
	return f.key == keyAfter && len(ids) > 0 && !mixesNone && !slices.ContainsFunc(ids, func(id string) bool { return !isID(id) })
}

// noTask is the value of after for a task that waits for nothing.
const noTask = "none"

func (f field) ids() []string {
	var ids []string
	for part := range strings.SplitSeq(f.value, ",") {
		id := unquote(strings.TrimSpace(part))
		if strings.EqualFold(id, noTask) {
			id = noTask
		}
		if id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// command is a check without the backticks of Markdown, with which a shell would run its output.
func (f field) command() string { return unquote(f.value) }

func unquote(s string) string {
	isCode := len(s) >= 2 && s[0] == '`' && s[len(s)-1] == '`' && strings.Count(s, "`") == 2
	if isCode {
		return strings.TrimSpace(s[1 : len(s)-1])
	}
	return s
}

// couldBeProse reports whether a well-formed field could as well be the first words of a brief.
func (f field) couldBeProse() bool { return f.key == keyCheck && f.command() == f.value }

// firstParagraph reads the first lines of a section as fields. With isApart, a blank line comes before them.
func firstParagraph(body []line) (fields []field, isApart bool) {
	for _, l := range body {
		if l.isBlank() && len(fields) > 0 {
			break
		}
		if l.isBlank() {
			isApart = true
			continue
		}
		fields = append(fields, parseField(l))
	}
	return fields, isApart
}
