package secret

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

const (
	pemPrefix = "-----BEGIN"
	// pemCharacter matches a character of a key's line. The backslash is for a line in a string literal.
	pemCharacter = `[A-Za-z0-9+/=\\]`
)

var (
	// privateKey has six groups: the header, which YAML may have folded; what follows it; the full
	// lines, with whatever quotes or indents them; the break after them; the next word, which is
	// usually the short last line; and anything else before the footer.
	privateKey = text.Pattern(`(?s)(` + pemPrefix + `(?:\W+[A-Z]+)*?\W+PRIVATE\W+KEY(?: BLOCK)?-*)(.{0,200}?)` +
		`(` + pemCharacter + `{40,}(?:.{0,80}?` + pemCharacter + `{40,})*)` +
		`([^A-Za-z0-9]{0,80})(` + pemCharacter + `{0,39})((?:.{0,160}?-----END)?)`)
	// base64Run matches enough of a line of a private key to tell it from ordinary text.
	base64Run = text.Pattern(`[A-Za-z0-9/\\]` + pemCharacter + `{15,}`)
)

// hidePrivateKey hides a key's header and lines, and leaves any code that stands between them.
func hidePrivateKey(match string) string {
	groups := privateKey().FindStringSubmatch(match)
	header := groups[1]
	lead := groups[2]
	lines := groups[3]
	gap := groups[4]
	last := groups[5]
	tail := groups[6]
	if !MayHoldPartOfKey(lines) {
		return match
	}
	if last != "" && last != "END" {
		last = mask
	}
	_, foldedRest, isFolded := strings.Cut(header, "\n")
	header = mask
	if isFolded {
		header += "\n" + foldedRest
	}
	return header + lead + hideRuns(lines) + gap + last + hideRuns(tail)
}

func hideRuns(lines string) string { return base64Run().ReplaceAllLiteralString(lines, mask) }

// MayHoldPartOfKey reports whether MaskParts could change an excerpt.
func MayHoldPartOfKey(excerpt string) bool {
	return slices.ContainsFunc(base64Run().FindAllString(excerpt, -1), hasDigit)
}

// MaskParts hides, in an excerpt of a text, the lines of that text's private and encoded keys. A
// diff can show such lines without the beginning by which Mask knows them.
func MaskParts(excerpt, whole string) string {
	var keys []string
	for start, end := range encodedKeys(whole) {
		keys = append(keys, whole[start:end])
	}
	for _, groups := range privateKey().FindAllStringSubmatch(whole, -1) {
		keys = append(keys, strings.Join(groups[3:], ""))
	}
	var replacements []string
	for _, key := range keys {
		if !MayHoldPartOfKey(key) {
			continue
		}
		for _, run := range base64Run().FindAllString(key, -1) {
			replacements = append(replacements, run, mask)
		}
	}
	return strings.NewReplacer(replacements...).Replace(excerpt)
}
