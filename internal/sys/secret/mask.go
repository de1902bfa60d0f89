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
	// hide masks a match. It returns the match unchanged if that is no key after all.
	hide func(match string) string
}

func newShape(prefix, rest string, hide func(string) string) shape {
	return shape{prefix: prefix, pattern: text.Pattern(regexp.QuoteMeta(prefix) + rest), hide: hide}
}

// token is a key that has a prefix of its own.
func token(prefix, rest string) shape { return newShape(prefix, rest, hideToken) }

// awsSecret is an AWS secret key. It has no prefix, so it is known by the name or key ID before it.
func awsSecret(prefix, rest string) shape {
	const length = 40
	return newShape(prefix, rest+`\W{1,40}?[A-Za-z0-9/+]{40}`, func(match string) string {
		start := len(match) - length
		if !hasDigit(match[start:]) && !strings.ContainsAny(match[start:], "/+") {
			return match
		}
		return match[:start] + mask
	})
}

// login matches what follows the slashes of a URL that has a password. That may itself hold an @.
const login = `[^/\s:@"]*:[^/\s"]{4,}@(?:sha256:)?`

// placeholder matches a password that a program fills in, such as ${PASSWORD} or {self.password}.
var placeholder = text.Pattern(`^(?:[$#]?\{\{?[\w.()\[\]']+\}\}?|\$\([A-Z_]+\)|\$[A-Z_]+|%\(\w+\)s|<\w+>)$`)

var shapes = []shape{
	{prefix: pemPrefix, pattern: privateKey, hide: hidePrivateKey},
	awsSecret("AKIA", `[A-Z0-9]{16}`),
	awsSecret("SECRET_ACCESS_KEY", ""),
	awsSecret("secret_access_key", ""),
	awsSecret("ecretAccessKey", ""),
	token("sk-", `[A-Za-z0-9_-]{24,}`),
	token("k_live_", `[A-Za-z0-9]{16,}`),
	token("AKIA", `[A-Z0-9]{16}`),
	token("ASIA", `[A-Z0-9]{16}`),
	token("AIza", `[A-Za-z0-9_-]{35}`),
	token("ghp_", `[A-Za-z0-9]{30,}`),
	token("gho_", `[A-Za-z0-9]{30,}`),
	token("ghu_", `[A-Za-z0-9]{30,}`),
	token("ghs_", `[A-Za-z0-9]{30,}`),
	token("ghr_", `[A-Za-z0-9]{30,}`),
	token("github_pat_", `[A-Za-z0-9_]{30,}`),
	token("glpat-", `[A-Za-z0-9_-]{20,}`),
	token("npm_", `[A-Za-z0-9]{36}`),
	token("hf_", `[A-Za-z0-9]{30,}`),
	token("tk_", `[a-z0-9]{29}\b`),
	token("xox", `[abprs]-[A-Za-z0-9-]{16,}`),
	token("eyJ", `[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]+`),
	newShape("://", login, hideLogin),
	newShape(`:\/\/`, login, hideLogin), // JSON may escape a slash.
}

// Mask hides the keys in a text, and counts them. Every line keeps its number.
func Mask(content string) (masked string, count int) {
	content, count = hideEncodedKeys(content)
	for _, s := range shapes {
		start := strings.Index(content, s.prefix)
		if start < 0 || !s.pattern().MatchString(content[start:]) {
			continue
		}
		content = s.pattern().ReplaceAllStringFunc(content, func(match string) string {
			hidden := s.hide(match)
			if hidden != match {
				count++
			}
			return hidden
		})
	}
	return content, count
}

func hideToken(match string) string {
	if isOrdinaryName(match) {
		return match
	}
	return mask
}

// hideLogin takes the part of a URL from the scheme's colon to the @.
func hideLogin(match string) string {
	isImageDigest := strings.HasSuffix(match, "@sha256:") // as in docker://alpine:3.20@sha256:
	start := strings.LastIndex(match, "/") + 1
	user, password, _ := strings.Cut(strings.TrimSuffix(match[start:], "@"), ":")
	userMayBeKey := len(user) > maxWord && !placeholder().MatchString(user)
	if isImageDigest || (placeholder().MatchString(password) && !userMayBeKey) {
		return match
	}
	return match[:start] + mask + "@"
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
