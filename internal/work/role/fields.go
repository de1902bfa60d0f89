package role

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/parley/parley/internal/text"
)

// fields are the settings of a role or a skill: its front matter, or a whole TOML file.
// Harnesses spell one setting in several ways, so each method takes all of the spellings.
type fields map[string]any

// get returns the value of the first key that is set, at the top or else under metadata.
func (f fields) get(keys ...string) any {
	metadata, _ := f["metadata"].(map[string]any)
	for _, section := range []map[string]any{f, metadata} {
		for _, key := range keys {
			if value := section[key]; value != nil {
				return value
			}
		}
	}
	return nil
}

func (f fields) text(keys ...string) string {
	value := f.get(keys...)
	if value == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(value))
}

func (f fields) flag(keys ...string) (bool, error) {
	first := slices.IndexFunc(keys, func(key string) bool { return f.get(key) != nil })
	if first < 0 {
		return false, nil
	}
	value := strings.ToLower(f.text(keys...))
	switch value {
	case "true", "yes", "on":
		return true, nil
	case "", "false", "no", "off":
		return false, nil
	default:
		return false, fmt.Errorf("%s is %q, and not true or false", keys[first], text.Line(value, 40))
	}
}

// list reads a YAML list, or a text of names. It returns nil only if no key is set.
func (f fields) list(keys ...string) []string {
	value := f.get(keys...)
	if value == nil {
		return nil
	}
	names := []string{}
	items, isList := value.([]any)
	if !isList {
		return append(names, splitNames(fmt.Sprint(value))...)
	}
	for _, item := range items {
		names = append(names, strings.TrimSpace(fmt.Sprint(item)))
	}
	return names
}

// splitNames splits at commas and spaces, except inside parentheses, as in "Bash(git log:*)".
func splitNames(names string) []string {
	depth := 0
	return strings.FieldsFunc(names, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0 && (r == ',' || unicode.IsSpace(r))
	})
}
