package text

import (
	"fmt"
	"strings"
	"unicode"
)

// Shell writes s as one word of a POSIX shell command.
func Shell(s string) string {
	if s != "" && !strings.ContainsFunc(s, needsShellQuotes) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func needsShellQuotes(r rune) bool {
	isPlain := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:@%+,", r)
	return !isPlain
}

// Command writes an argument list as a POSIX shell command.
func Command(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = Shell(arg)
	}
	return strings.Join(words, " ")
}

// ShellLine is Shell for a command that is printed on one line. A text with a newline, or with
// anything that Clean would change, is spelled out for printf. It then loses its final newlines.
func ShellLine(s string) string {
	var spelled strings.Builder
	isPrintable := true
	for _, r := range s {
		switch {
		case r == '\\':
			spelled.WriteString(`\\`)
		case r == '\n':
			isPrintable = false
			spelled.WriteString(`\n`)
		case r == '\t' || needsEscape(r):
			isPrintable = false
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&spelled, `\0%03o`, b)
			}
		default:
			spelled.WriteRune(r)
		}
	}
	if isPrintable {
		return Shell(s)
	}
	return `"$(printf %b ` + Shell(spelled.String()) + `)"`
}
