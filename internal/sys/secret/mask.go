// Package secret recognises keys by their shape, and the files that hold them by their name.
package secret

import (
	"regexp"
	"strings"

	"github.com/parley/parley/internal/text"
)

const (
	mask = "[masked]"
	// maxWord is the length past which a word may be a key, even with no digit in it.
	maxWord = 20
)

// shape is one kind of key. Its pattern is compiled and run only for a text that holds its prefix.
type shape struct {
	prefix  string
	pattern func() *regexp.Regexp
}

func newShape(prefix, rest string) shape {
	return shape{prefix: prefix, pattern: text.Pattern(prefix + rest)}
}

// placeholder matches a password that a program fills in, such as ${PASSWORD} or {self.password}.
var placeholder = text.Pattern(`^(?:[$#]?\{\{?[\w.()\[\]']+\}\}?|\$\([A-Z_]+\)|\$[A-Z_]+|%\(\w+\)s|<\w+>)$`)

var shapes = []shape{
	privateKey,
	newShape("sk-", `[A-Za-z0-9_-]{24,}`),
	newShape("k_live_", `[A-Za-z0-9]{16,}`),
	newShape("AKIA", `[A-Z0-9]{16}`),
	newShape("ASIA", `[A-Z0-9]{16}`),
	newShape("AIza", `[A-Za-z0-9_-]{35}`),
	newShape("ghp_", `[A-Za-z0-9]{30,}`),
	newShape("gho_", `[A-Za-z0-9]{30,}`),
	newShape("ghu_", `[A-Za-z0-9]{30,}`),
	newShape("ghs_", `[A-Za-z0-9]{30,}`),
	newShape("ghr_", `[A-Za-z0-9]{30,}`),
	newShape("github_pat_", `[A-Za-z0-9_]{30,}`),
	newShape("glpat-", `[A-Za-z0-9_-]{20,}`),
	newShape("npm_", `[A-Za-z0-9]{36}`),
	newShape("hf_", `[A-Za-z0-9]{30,}`),
	newShape("xox", `[abprs]-[A-Za-z0-9-]{16,}`),
	newShape("eyJ", `[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]+`),
	newShape("://", `[^/\s:@"]*:[^/\s@"]{4,}@`),
}

// Mask hides the keys in a text, and counts them. Every line keeps its number.
func Mask(content string) (masked string, count int) {
	hide := func(match string) string {
		hidden := hideKey(match)
		if hidden != match {
			count++
		}
		return hidden
	}
	for _, s := range shapes {
		if start := strings.Index(content, s.prefix); start >= 0 && s.pattern().MatchString(content[start:]) {
			content = s.pattern().ReplaceAllStringFunc(content, hide)
		}
	}
	return content, count
}

// hideKey returns the match unchanged if it is no key after all.
func hideKey(match string) string {
	switch {
	case strings.HasPrefix(match, "://"):
		return hideLogin(match)
	case strings.HasPrefix(match, privateKey.prefix):
		return hidePrivateKey(match)
	case isOrdinaryName(match):
		return match
	}
	return mask
}

// hideLogin takes the part of a URL from :// to @.
func hideLogin(match string) string {
	user, password, _ := strings.Cut(strings.TrimSuffix(match[1:], "@"), ":")
	userMayBeKey := len(user) > maxWord && !placeholder().MatchString(strings.TrimPrefix(user, "//"))
	if placeholder().MatchString(password) && !userMayBeKey {
		return match
	}
	return "://" + mask + "@"
}

// isOrdinaryName reports whether what looks like a key is the end of a long name, such as
// task-runner-v2-for-nightly-builds.
func isOrdinaryName(match string) bool {
	hasCapitals := match != strings.ToLower(match)
	mayEndAWord := strings.HasPrefix(match, "sk-")
	if hasCapitals && !mayEndAWord {
		return false
	}
	for word := range strings.FieldsFuncSeq(match, func(r rune) bool { return r == '-' || r == '_' }) {
		looksRandom := len(word) > 8 && hasDigit(word)
		if looksRandom || (hasCapitals && len(word) > maxWord) {
			return false
		}
	}
	return true
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }
