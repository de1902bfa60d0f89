package secret

import (
	"bytes"
	"encoding/base64"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/parley/parley/internal/text"
)

// minEncoded is the length in base64 of the shortest key, without padding.
const minEncoded = 27

var word = text.Pattern(`\S+`)

func hideEncodedKeys(content string) (masked string, count int) {
	var b strings.Builder
	copied := 0
	for start, end := range encodedKeys(content) {
		b.WriteString(content[copied:start])
		b.WriteString(hideLines(content[start:end]))
		copied = end
		count++
	}
	return b.String() + content[copied:], count
}

// encodedKeys gives the start and end of each piece of base64 that decodes to a text with a key in it, such
// as the values of a Kubernetes Secret. It reads every file of a copy, so it uses no regular expression.
func encodedKeys(content string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(content); start++ {
			length := base64Length(content[start:])
			if length >= minEncoded {
				length = wrappedLength(content[start:], length)
				if end := start + length; decodesToKey(content[start:end]) && !yield(start, end) {
					return
				}
			}
			start += length
		}
	}
}

// base64Length is how many characters of base64 a text begins with, less any padding.
func base64Length(s string) int {
	for i := range len(s) {
		c := s[i]
		isLetter := (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')
		isDigit := c >= '0' && c <= '9'
		if !isLetter && !isDigit && c != '+' && c != '/' {
			return i
		}
	}
	return len(s)
}

// wrappedLength extends a first line of base64 over the lines that follow it, if it is as wide as
// openssl or base64 makes a line.
func wrappedLength(s string, width int) int {
	end := width
	isFullLine := width == 64 || width == 76
	for isFullLine {
		next := strings.TrimLeft(s[end:], " \t\r\n")
		length := base64Length(next)
		if length == 0 {
			break
		}
		end = len(s) - len(next) + length
		isFullLine = length == width
	}
	return end
}

func decodesToKey(encoded string) bool {
	// After an error this is all but the last character, which cannot make a byte by itself.
	decoded, _ := base64.RawStdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	beginning := decoded[:min(len(decoded), minEncoded)]
	isText := !bytes.ContainsFunc(beginning, func(r rune) bool { return r == utf8.RuneError || r < '\t' })
	if !isText { // An image would now and then hold the shape of a key by chance.
		return false
	}
	_, count := Mask(string(decoded))
	return count > 0
}

// hideLines masks each line of a text, and keeps the indentation.
func hideLines(lines string) string { return word().ReplaceAllLiteralString(lines, mask) }
