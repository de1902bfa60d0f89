package setup

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// isKey reports whether an entry is one key with a string for its value. Its table may
// have a header, be inline or be made of dotted keys.
func isKey(e harness.Entry) bool {
	_, isString := e.Value.(string)
	return e.Member && isString
}

// keyForm is one way to write such an entry, and the pattern that it would follow.
type keyForm struct{ after, text string }

func (d *tomlDocument) keyForms(e harness.Entry) []keyForm {
	newline := d.newline()
	last := len(e.At) - 1
	assignment := func(from int) string { return tomlKey(e.At[from:]) + " = " + text.JSON(e.Value) }
	forms := []keyForm{{`\z`, newline + "[" + tomlKey(e.At[:last]) + "]" + newline + assignment(last) + newline}}
	for from := range e.At {
		forms = append(forms,
			keyForm{`\A\x{feff}?|\].*\n`, assignment(from) + newline},
			keyForm{`\{`, assignment(from) + ", "},
			keyForm{`\{`, assignment(from)})
	}
	return forms
}

func tomlKey(at []string) string {
	bare := regexp.MustCompile(`^[\w-]+$`)
	names := make([]string, len(at))
	for i, name := range at {
		names[i] = name
		if !bare.MatchString(name) {
			names[i] = text.JSON(name)
		}
	}
	return strings.Join(names, ".")
}

func (d *tomlDocument) addKey(e harness.Entry) error {
	var candidates []string
	for _, form := range d.keyForms(e) {
		for _, found := range regexp.MustCompile(form.after).FindAllStringIndex(d.source, -1) {
			candidates = append(candidates, d.source[:found[1]]+form.text+d.source[found[1]:])
		}
	}
	return d.become(e, e.Value, candidates)
}

func (d *tomlDocument) removeKey(e harness.Entry) error {
	var candidates []string
	for _, form := range d.keyForms(e) {
		candidates = append(candidates, d.without(regexp.QuoteMeta(form.text))...)
	}
	return d.become(e, nil, append(candidates, d.withoutRewrittenKey(e)...))
}

// withoutRewrittenKey gives candidates for a key that a person or a formatter has spaced,
// quoted or commented anew. A comment stays.
func (d *tomlDocument) withoutRewrittenKey(e harness.Entry) []string {
	last := len(e.At) - 1
	assignment := `(?:["']?[\w-]+["']?[ \t]*\.[ \t]*)*` + stringPattern(e.At[last]) + `[ \t]*=[ \t]*` + stringPattern(e.Value)
	line := `(?m)^[ \t]*` + assignment + `[ \t]*(?:\r?\n)?`
	return d.without(line, assignment+`\s*,?[ \t]*`, `,\s*`+assignment)
}

// stringPattern matches a string in either kind of quotes.
func stringPattern(value any) string {
	return `(?:` + regexp.QuoteMeta(text.JSON(value)) + `|'` + regexp.QuoteMeta(fmt.Sprint(value)) + `')`
}

// without gives the source with one match cut out, for each match of each pattern.
func (d *tomlDocument) without(patterns ...string) (candidates []string) {
	for _, pattern := range patterns {
		for _, found := range regexp.MustCompile(pattern).FindAllStringIndex(d.source, -1) {
			candidates = append(candidates, d.source[:found[0]]+d.source[found[1]:])
		}
	}
	return candidates
}

// withoutRewrittenTable gives candidates for a table that has been laid out anew: the
// source without its header and the lines of its values. Comments stay.
func (d *tomlDocument) withoutRewrittenTable(e harness.Entry) (candidates []string) {
	name := regexp.QuoteMeta(e.At[len(e.At)-1])
	header := regexp.MustCompile(`(?m)^[ \t]*\[.*\b` + name + `["' \t]*\]`)
	comment := regexp.MustCompile(`#.*\n?`)
	for _, found := range header.FindAllStringIndex(d.source, -1) {
		end := len(d.source)
		if next := regexp.MustCompile(`\n[ \t]*\[`).FindStringIndex(d.source[found[1]:]); next != nil {
			end = found[1] + next[0] + 1
		}
		comments := comment.FindAllString(d.source[found[1]:end], -1)
		candidates = append(candidates, d.source[:found[0]]+strings.Join(comments, "")+d.source[end:])
	}
	return candidates
}
