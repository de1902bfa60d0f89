package land

import (
	"path"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// alwaysProtected holds the rules for landing themselves.
const alwaysProtected = "/.parley/**"

// protectedAmong gives the paths that match a pattern. Letter case is ignored, as it is by the
// file systems of some who will check the target out.
func protectedAmong(paths, patterns []string) []string {
	var compiled [][]string
	for _, pattern := range append([]string{alwaysProtected}, patterns...) {
		compiled = append(compiled, splitPattern(text.Fold(pattern)))
	}
	var protected []string
	for _, p := range paths {
		names := strings.Split(text.Fold(p), "/")
		if slices.ContainsFunc(compiled, func(pattern []string) bool { return matches(pattern, names) }) {
			protected = append(protected, p)
		}
	}
	return protected
}

// splitPattern follows .gitignore: a pattern with no slash but at its end matches at any depth.
func splitPattern(pattern string) []string {
	pattern = strings.TrimSuffix(strings.TrimSpace(pattern), "/")
	if !strings.Contains(pattern, "/") {
		return []string{"**", pattern}
	}
	return strings.Split(strings.TrimPrefix(path.Clean(pattern), "/"), "/")
}

// matches reports whether a pattern matches a path, or a directory that holds it. A link or a
// submodule in the place of a directory that the pattern names matches too.
func matches(pattern, names []string) bool {
	if len(pattern) == 0 {
		return true
	}
	if pattern[0] == "**" {
		return matches(pattern[1:], names) || len(names) > 0 && matches(pattern, names[1:])
	}
	if len(names) == 0 {
		return false
	}
	if pattern[0] == names[0] {
		return len(names) == 1 || matches(pattern[1:], names[1:])
	}
	isMatch, _ := path.Match(pattern[0], names[0]) // The settings have no malformed pattern.
	return isMatch && matches(pattern[1:], names[1:])
}
