// Package text keeps other people's words from acting: on a terminal, in
// parley's own framing, or in a shell command that parley prints.
package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Clean makes s safe to print. Newlines and tabs stay, CRLF becomes a newline,
// and anything else that could move the cursor, break a line or reorder what
// is displayed is spelled out as an escape.
func Clean(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, acts) {
		return s
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case !acts(r):
			b.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

func acts(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return r >= '\u2028' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// Line is s as one clean line of at most limit characters.
func Line(s string, limit int) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(s) {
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

// Cut shortens s to at most limit characters, the last an ellipsis if it was
// longer.
func Cut(s string, limit int) string {
	count, last := 0, 0
	for i := range s {
		if count == limit {
			return s[:last] + "…"
		}
		count, last = count+1, i
	}
	return s
}

// Quote cleans s and puts a bar before each of its lines, so that none of them
// can pass for a line of parley's own. The result has no final newline.
func Quote(s string) string {
	return "| " + strings.ReplaceAll(strings.TrimRight(Clean(s), "\n"), "\n", "\n| ")
}

// Shell writes s as one word of a POSIX shell command.
func Shell(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@%+,", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Count writes "1 message" or "2 messages".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Command writes an argument list as a POSIX shell command.
func Command(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = Shell(arg)
	}
	return strings.Join(words, " ")
}

// JSON writes a value that is known to encode, indented for people to read.
func JSON(v any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(v)
	return strings.TrimSuffix(b.String(), "\n")
}

// Age writes a duration in its largest unit: 40s, 5m, 3h, 7d.
func Age(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

// CleanJSON is Clean for encoded JSON, whose meaning it keeps.
func CleanJSON(encoded []byte) []byte {
	if !bytes.ContainsFunc(encoded, acts) {
		return encoded
	}
	var cleaned []byte
	for _, r := range string(encoded) {
		if acts(r) {
			cleaned = fmt.Appendf(cleaned, `\u%04x`, r)
		} else {
			cleaned = utf8.AppendRune(cleaned, r)
		}
	}
	return cleaned
}
