// Package secret recognises keys by their shape, and the files that hold them by their name.
package secret

import (
	"regexp"
	"strings"

	"github.com/parley/parley/internal/text"
)

const (
	mask = "[masked]"
	// diffMargin holds the characters that may stand before a line of a quoted diff.
	diffMargin = "| +-\t"
)

// shape is one kind of key. Its pattern is compiled and run only for a text that holds its prefix.
type shape struct {
	prefix  string
	pattern func() *regexp.Regexp
}

func newShape(prefix, rest string) shape {
	return shape{prefix: prefix, pattern: text.Pattern(prefix + rest)}
}

var (
	privateKey = newShape("-----BEGIN ", `[A-Z ]*PRIVATE KEY(?s:.{0,200}?)(?:[A-Za-z0-9+/=]{40,}[^A-Za-z0-9/=]{0,24})+[A-Za-z0-9+/=]{0,39}`)
	// base64Run matches enough of a line of a private key to tell it from ordinary text.
	base64Run = text.Pattern(`[A-Za-z0-9/][A-Za-z0-9+/=]{15,}`)
)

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
	newShape("://", `[^/\s:@]+:[^/\s@]{4,}@`),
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

func hideKey(match string) string {
	isURLPassword := strings.HasPrefix(match, "://")
	if isURLPassword {
		return "://" + mask + "@"
	}
	if isOrdinaryName(match) {
		return match
	}
	lines := strings.Split(match, "\n")
	lines[0] = mask
	for i, line := range lines[1:] {
		if key := strings.TrimLeft(line, diffMargin); key != "" {
			lines[i+1] = strings.TrimSuffix(line, key) + mask
		}
	}
	return strings.Join(lines, "\n")
}

// MayHoldPartOfKey reports whether MaskParts could change an excerpt.
func MayHoldPartOfKey(excerpt string) bool {
	for _, run := range base64Run().FindAllString(excerpt, -1) {
		if strings.ContainsAny(run, "0123456789") {
			return true
		}
	}
	return false
}

// MaskParts hides, in an excerpt of a text, the lines of that text's private keys. A diff can
// show such lines without the header by which Mask knows them.
func MaskParts(excerpt, whole string) string {
	for _, key := range privateKey.pattern().FindAllString(whole, -1) {
		for _, run := range base64Run().FindAllString(key, -1) {
			excerpt = strings.ReplaceAll(excerpt, run, mask)
		}
	}
	return excerpt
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
