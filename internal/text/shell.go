package text

import (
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
