// Package text makes untrusted text safe to show: on a terminal, among parley's own
// lines, or in a shell command that parley prints. It also validates and formats text.
package text

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean makes s safe to print. Newlines and tabs stay, CRLF becomes a newline,
// and anything else that could move the cursor, break a line or reorder what
// is displayed is spelled out as an escape.
func Clean(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, needsEscape) { // Most text needs no copy.
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case !needsEscape(r):
			b.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// CleanJSON is Clean for encoded JSON, and keeps the JSON's meaning.
func CleanJSON(encoded []byte) []byte {
	if !bytes.ContainsFunc(encoded, needsEscape) {
		return encoded
	}
	var cleaned []byte
	for _, r := range string(encoded) {
		if needsEscape(r) {
			cleaned = fmt.Appendf(cleaned, `\u%04x`, r)
		} else {
			cleaned = utf8.AppendRune(cleaned, r)
		}
	}
	return cleaned
}

func needsEscape(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	isLineSeparator := r == '\u2028' || r == '\u2029'
	isBidiOverride := r >= '\u202a' && r <= '\u202e'
	isBidiIsolate := r >= '\u2066' && r <= '\u2069'
	return isLineSeparator || isBidiOverride || isBidiIsolate
}

// Line is s as one clean line of at most limit characters.
func Line(s string, limit int) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(s) {
		// s may be megabytes long, so no more is cleaned than can be shown.
		if b.Len() > limit*utf8.UTFMax {
			break
		}
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(Clean(Cut(word, limit+1)))
	}
	return Cut(b.String(), limit)
}

// Headline is Line, but ends after a whole word unless that would lose more than half of it.
func Headline(s string, limit int) string {
	line := Line(s, limit+1)
	if utf8.RuneCountInString(line) <= limit {
		return line
	}
	if end := strings.LastIndexByte(line, ' '); end > len(line)/2 {
		return line[:end] + "…"
	}
	return Cut(line, limit)
}

// Cut shortens s to at most limit characters. A shortened result ends in an ellipsis.
func Cut(s string, limit int) string {
	count := 0
	previousOffset := 0
	for offset := range s {
		if count == limit {
			return s[:previousOffset] + "…"
		}
		count++
		previousOffset = offset
	}
	return s
}

const quoteBar = "| "

// Quote cleans s and puts a bar before each line, so that no line can pass for parley's
// own. The result has no final newline.
func Quote(s string) string {
	cleaned := strings.TrimRight(Clean(s), "\n")
	return quoteBar + strings.ReplaceAll(cleaned, "\n", "\n"+quoteBar)
}

// Hang cleans a message that is printed after a label such as "parley: ", and keeps its
// later lines out of the first column, where labels go. A later line is indented, unless
// it is already quoted. One that begins like a label is quoted, since a reader may
// overlook an indent. The result has no final newline.
func Hang(message string) string {
	lines := strings.Split(strings.TrimRight(Clean(message), "\n"), "\n")
	for i := 1; i < len(lines); i++ {
		line := lines[i]
		if line == "" || strings.HasPrefix(line, quoteBar) {
			continue
		}
		if beginsWithLabel(line) {
			lines[i] = quoteBar + line
		} else {
			lines[i] = "  " + line
		}
	}
	return strings.Join(lines, "\n")
}

// beginsWithLabel reports whether a line reads as if it began with one of parley's labels,
// whatever its letter case, spacing or invisible characters.
func beginsWithLabel(line string) bool {
	visible := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, Fold(line))
	label, _, hasColon := strings.Cut(visible, ":")
	return hasColon && slices.Contains([]string{"parley", "hint", "fix"}, label)
}
