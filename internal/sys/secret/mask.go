// Package secret recognises keys by their shape, and the files that hold them by their name.
package secret

import (
	"regexp"
	"strings"
)

// keyPatterns match the keys that can be recognized by their shape. Each pattern begins with a
// literal, which keeps the search of a long text fast. They are compiled on use, so that
// other commands do not pay for them at start-up.
var keyPatterns = []string{
	`-----BEGIN [A-Z ]*PRIVATE KEY(?s:.{0,200}?)(?:[A-Za-z0-9+/=]{40,}[^A-Za-z0-9/=]{0,24})+[A-Za-z0-9+/=]{0,39}`,
	`sk-[A-Za-z0-9_-]{24,}`,
	`k_live_[A-Za-z0-9]{16,}`,
	`AKIA[A-Z0-9]{16}`,
	`ASIA[A-Z0-9]{16}`,
	`AIza[A-Za-z0-9_-]{35}`,
	`gh[pousr]_[A-Za-z0-9]{30,}`,
	`github_pat_[A-Za-z0-9_]{30,}`,
	`glpat-[A-Za-z0-9_-]{20,}`,
	`npm_[A-Za-z0-9]{36}`,
	`hf_[A-Za-z0-9]{30,}`,
	`xox[abprs]-[A-Za-z0-9-]{16,}`,
	`eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]+`,
	`://[^/\s:@]+:[^/\s@]{4,}@`,
}

// Mask hides the keys in a text, and counts them.
func Mask(text string) (masked string, count int) {
	hide := func(match string) string {
		isURLPassword := strings.HasPrefix(match, "://")
		if isURLPassword {
			count++
			return "://[masked]@"
		}
		if isOrdinaryName(match) {
			return match
		}
		count++
		return "[masked]"
	}
	for _, pattern := range keyPatterns {
		text = regexp.MustCompile(pattern).ReplaceAllStringFunc(text, hide)
	}
	return text, count
}

// isOrdinaryName reports whether what looks like a key is the end of a long name, such as
// task-runner-v2-for-nightly-builds.
func isOrdinaryName(match string) bool {
	if match != strings.ToLower(match) {
		return false
	}
	for word := range strings.FieldsFuncSeq(match, func(r rune) bool { return r == '-' || r == '_' }) {
		looksRandom := len(word) > 8 && strings.ContainsAny(word, "0123456789")
		if looksRandom {
			return false
		}
	}
	return true
}
