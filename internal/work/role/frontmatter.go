package role

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode"

	"github.com/goccy/go-yaml"

	"github.com/parley/parley/internal/text"
)

const (
	maxFile  = 1 << 20  // bytes
	maxValue = 16 << 10 // bytes of one value that is worth parsing as YAML
)

// readText reads a file as an editor may have saved it.
func readText(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A pipe must not hang it.
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return "", errors.New("it is over the limit of 1 MiB")
	}
	content := text.Lines(string(data))
	return content, cmp.Or(err, text.Valid("it", content))
}

// frontMatter is the block at the top of a role or a skill.
type frontMatter map[string]any

// parseFrontMatter reads what the harnesses accept, which is more than YAML. Each
// key is read by itself, and a value that is not YAML is the text that it is.
func parseFrontMatter(content string) (f frontMatter, body string, err error) {
	opening, rest, _ := strings.Cut(strings.TrimLeft(content, " \n"), "\n")
	if strings.TrimSpace(opening) != "---" {
		return nil, "", errors.New("it has no front matter")
	}
	f = frontMatter{}
	key, start, at, indent := "", 0, 0, ""
	for line := range strings.Lines(rest) {
		if key == "" { // YAML lets the whole block be indented.
			indent = line[:len(line)-len(strings.TrimLeft(line, " "))]
		}
		next, isKey := keyOf(strings.TrimPrefix(line, indent))
		closed := strings.TrimRight(line, " \t\n") == "---"
		if (isKey || closed) && key != "" && f[key] == nil {
			f[key] = parseValue(rest[start:at])
		}
		if isKey {
			key, start = next, at+strings.IndexByte(line, ':')+1
		}
		if at += len(line); closed {
			return f, strings.TrimSpace(rest[at:]), nil
		}
	}
	return nil, "", errors.New("its front matter has no closing ---")
}

func keyOf(line string) (string, bool) {
	key, _, found := strings.Cut(line, ":")
	key = strings.Trim(strings.TrimRight(key, " "), `"'`)
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	return key, found && key != "" && key[0] != '-' && !strings.ContainsFunc(key, odd)
}

func parseValue(source string) any {
	trimmed := strings.TrimSpace(source)
	firstLine, more, _ := strings.Cut(source, "\n")
	firstLine = strings.TrimSpace(firstLine)
	if firstLine != "" && !strings.ContainsAny(firstLine[:1], `"'[{|>#`) && !strings.Contains("\n"+more, "\n#") {
		if value, _, _ := strings.Cut(trimmed, " #"); !strings.Contains(value, ": ") { // It is YAML, so # begins a comment.
			trimmed = value
		}
		return strings.Join(strings.Fields(trimmed), " ")
	}
	var parsed struct{ Value any }
	// An alias could make a short value a huge one.
	if len(source) > maxValue || strings.Count(source, "[")+strings.Count(source, "{") > 200 || strings.Contains(source, " &") && strings.Contains(source, "*") ||
		yaml.Unmarshal([]byte("value: "+strings.TrimLeft(source, " \t")), &parsed) != nil {
		return trimmed
	}
	return parsed.Value
}

// get is the first of these keys that is set, at the top or under metadata.
func (f frontMatter) get(keys ...string) any {
	metadata, _ := f["metadata"].(map[string]any)
	for _, from := range []map[string]any{f, metadata} {
		for _, key := range keys {
			if value := from[key]; value != nil {
				return value
			}
		}
	}
	return nil
}

func (f frontMatter) text(keys ...string) string {
	if value := f.get(keys...); value != nil {
		return strings.TrimSpace(fmt.Sprint(value))
	}
	return ""
}

func (f frontMatter) flag(keys ...string) (bool, error) {
	switch value := strings.ToLower(f.text(keys...)); value {
	case "true", "yes", "on":
		return true, nil
	case "", "false", "no", "off":
		return false, nil
	default:
		return false, fmt.Errorf("%s is %q, and not true or false", keys[0], text.Line(value, 40))
	}
}

// list reads a YAML list, or names with commas or spaces between them outside
// brackets. It is nil only if the key is not set.
func (f frontMatter) list(keys ...string) []string {
	names := []string{}
	switch value := f.get(keys...).(type) {
	case nil:
		return nil
	case []any:
		for _, item := range value {
			names = append(names, strings.TrimSpace(fmt.Sprint(item)))
		}
		return names
	default:
		depth := 0
		return append(names, strings.FieldsFunc(fmt.Sprint(value), func(r rune) bool {
			depth += map[rune]int{'(': 1, ')': -1}[r]
			return depth == 0 && (r == ',' || unicode.IsSpace(r))
		})...)
	}
}
