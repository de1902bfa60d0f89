package setup

import (
	"regexp"
	"strings"

	"github.com/parley/parley/internal/harness"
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
		for _, found := range regexp.MustCompile(regexp.QuoteMeta(form.text)).FindAllStringIndex(d.source, -1) {
			candidates = append(candidates, d.source[:found[0]]+d.source[found[1]:])
		}
	}
	return d.become(e, nil, candidates)
}
