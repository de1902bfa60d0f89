package role

import (
	"errors"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"
)

// delimiter is the line before and after the front matter.
const delimiter = "---"

// Limits on one value that is parsed as YAML. A value over either is kept as text.
const (
	maxYAMLBytes    = 16 << 10
	maxYAMLBrackets = 200
)

// readMarkdown reads a file that begins with front matter.
func readMarkdown(path string) (f fields, body string, err error) {
	content, err := readText(path)
	if err != nil {
		return nil, "", err
	}
	return parseFrontMatter(content)
}

// parseFrontMatter reads what the harnesses accept, which is more than YAML. Each key is
// parsed by itself, and a value that is not YAML is kept as text. If a key is repeated, its
// first value counts.
func parseFrontMatter(content string) (f fields, body string, err error) {
	block, body, err := cutFrontMatter(content)
	if err != nil {
		return nil, "", err
	}
	f = fields{}
	for _, entry := range splitEntries(block) {
		if f[entry.key] == nil {
			f[entry.key] = parseValue(strings.Join(entry.lines, ""))
		}
	}
	return f, body, nil
}

// cutFrontMatter returns the lines between the two delimiters, and the text after them.
func cutFrontMatter(content string) (block, body string, err error) {
	firstLine, rest, _ := strings.Cut(strings.TrimLeft(content, " \n"), "\n")
	if strings.TrimSpace(firstLine) != delimiter {
		return "", "", errors.New("it has no front matter")
	}
	offset := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == delimiter {
			return rest[:offset], strings.TrimSpace(rest[offset+len(line):]), nil
		}
		offset += len(line)
	}
	return "", "", errors.New("its front matter has no closing ---")
}

// rawEntry is a top-level key, and the lines of its value from the colon on.
type rawEntry struct {
	key   string
	lines []string
}

func splitEntries(block string) []rawEntry {
	var entries []rawEntry
	indent := ""
	for line := range strings.Lines(block) {
		if len(entries) == 0 { // YAML lets the whole block be indented, as far as its first key is.
			indent = strings.TrimSuffix(line, strings.TrimLeft(line, " "))
		}
		key, value, isKey := cutKey(strings.TrimPrefix(line, indent))
		if isKey {
			entries = append(entries, rawEntry{key: key, lines: []string{value}})
		} else if len(entries) > 0 {
			last := &entries[len(entries)-1]
			last.lines = append(last.lines, line)
		}
	}
	return entries
}

// cutKey splits a line of the form "key: value".
func cutKey(line string) (key, value string, ok bool) {
	key, value, hasColon := strings.Cut(line, ":")
	key = strings.Trim(strings.TrimRight(key, " "), `"'`)
	isListItem := strings.HasPrefix(key, "-")
	isWord := key != "" && !strings.ContainsFunc(key, isForbiddenInKey)
	return key, value, hasColon && isWord && !isListItem
}

func isForbiddenInKey(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
}

func parseValue(source string) any {
	if isPlainText(source) {
		return parsePlainText(source)
	}
	if !isSafeYAML(source) {
		return strings.TrimSpace(source)
	}
	var parsed struct{ Value any }
	if err := yaml.Unmarshal([]byte("value: "+strings.TrimLeft(source, " \t")), &parsed); err != nil {
		return strings.TrimSpace(source)
	}
	return parsed.Value
}

// isPlainText reports whether a value begins on its key's line with no YAML syntax, and has
// no comment on a line of its own.
func isPlainText(source string) bool {
	firstLine, _, _ := strings.Cut(source, "\n")
	firstLine = strings.TrimSpace(firstLine)
	if firstLine == "" {
		return false
	}
	beginsWithSyntax := strings.ContainsAny(firstLine[:1], `"'[{|>#`)
	hasCommentLine := strings.Contains(source, "\n#")
	return !beginsWithSyntax && !hasCommentLine
}

// parsePlainText joins a value's lines, and removes its comment. A value with ": " before
// the # is not YAML, so there the # is part of the text.
func parsePlainText(source string) string {
	value := strings.TrimSpace(source)
	beforeComment, _, _ := strings.Cut(value, " #")
	if !strings.Contains(beforeComment, ": ") {
		value = beforeComment
	}
	return strings.Join(strings.Fields(value), " ")
}

// isSafeYAML reports whether a value can be parsed in little time and memory. An alias could
// make a short value a huge one.
func isSafeYAML(source string) bool {
	brackets := strings.Count(source, "[") + strings.Count(source, "{")
	mayHaveAlias := strings.Contains(source, " &") && strings.Contains(source, "*")
	return len(source) <= maxYAMLBytes && brackets <= maxYAMLBrackets && !mayHaveAlias
}
