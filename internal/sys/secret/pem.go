package secret

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// base64 matches a character of a key's line. The backslash is for a line in a string literal.
const base64 = `[A-Za-z0-9+/=\\]`

var (
	// privateKey has four groups: what follows the header, the full lines with whatever quotes
	// or indents them, the break before the short last line, and that line.
	privateKey = newShape("-----BEGIN ", `[A-Z ]*PRIVATE KEY(?: BLOCK)?-*(?s)(.{0,200}?)`+
		`(`+base64+`{40,}(?:.{0,80}?`+base64+`{40,})*)([^A-Za-z0-9]{0,80})(`+base64+`{0,39})`)
	// base64Run matches enough of a line of a private key to tell it from ordinary text.
	base64Run = text.Pattern(`[A-Za-z0-9/\\]` + base64 + `{15,}`)
)

// hidePrivateKey hides a key's header and lines, and leaves any code that stands between them.
func hidePrivateKey(match string) string {
	groups := privateKey.pattern().FindStringSubmatch(match)
	lead, lines, gap, last := groups[1], groups[2], groups[3], groups[4]
	if !MayHoldPartOfKey(lines) {
		return match
	}
	if last != "" && last != "END" {
		last = mask
	}
	return mask + lead + base64Run().ReplaceAllLiteralString(lines, mask) + gap + last
}

// MayHoldPartOfKey reports whether MaskParts could change an excerpt.
func MayHoldPartOfKey(excerpt string) bool {
	return slices.ContainsFunc(base64Run().FindAllString(excerpt, -1), hasDigit)
}

// MaskParts hides, in an excerpt of a text, the lines of that text's private keys. A diff can
// show such lines without the header by which Mask knows them.
func MaskParts(excerpt, whole string) string {
	for _, groups := range privateKey.pattern().FindAllStringSubmatch(whole, -1) {
		key := strings.Join(groups[2:], "")
		if !MayHoldPartOfKey(key) {
			continue
		}
		for _, run := range base64Run().FindAllString(key, -1) {
			excerpt = strings.ReplaceAll(excerpt, run, mask)
		}
	}
	return excerpt
}
