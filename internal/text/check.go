package text

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/parley/parley/internal/fault"
)

// ByteOrderMark begins the files of some editors, and is no part of their text.
const ByteOrderMark = "\ufeff"

// Valid returns an error unless s is UTF-8 text. The error calls s by what, such as "the body".
func Valid(what, s string) error {
	const hint = "give it as UTF-8 text; for a binary file, give its path"
	if !utf8.ValidString(s) {
		return fault.New(fault.Usage, "%s is not valid UTF-8", what).WithHint(hint)
	}
	if strings.ContainsRune(s, 0) {
		return fault.New(fault.Usage, "%s holds a NUL byte, so it is binary or UTF-16 and not UTF-8 text", what).WithHint(hint)
	}
	return nil
}

// Check is Valid with a limit on the number of characters.
func Check(what, s string, limit int) error {
	if utf8.RuneCountInString(s) > limit {
		return fault.New(fault.Usage, "%s is over the limit of %d characters", what, limit).WithHint("shorten it")
	}
	return Valid(what, s)
}

// Lines is a file's text with plain newlines and no byte-order mark.
func Lines(s string) string {
	s = strings.TrimPrefix(s, ByteOrderMark)
	s = strings.ReplaceAll(s, "\r\n", "\n")
	return strings.ReplaceAll(s, "\r", "\n")
}

// Fold gives the form in which two spellings are the same word, whatever their
// letter case, width or way of writing accents.
func Fold(s string) string {
	isASCII := !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
	if isASCII {
		return strings.ToLower(s) // This avoids loading Unicode's tables into memory.
	}
	return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(s)))
}
