package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

func isJSON(path, content string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".json" || extension != ".md" && strings.HasPrefix(strings.TrimSpace(content), "{")
}

func (b *builder) readJSON(content string, options Options) error {
	value, err := b.decode(content)
	if err != nil {
		return err
	}
	root, _ := value.(object)
	tags := findTags(root)
	isNamedAperant := filepath.Base(b.identity) == "implementation_plan.json"
	switch {
	case len(tags.keys) > 0 && !root.has("phases") && !isNamedAperant:
		return b.readTaskMaster(tags, options)
	case root.has("phases") || slices.ContainsFunc(subtaskKeys(), root.has):
		if err := b.requireNoTag(options); err != nil {
			return err
		}
		return b.readAperant(root)
	}
	return b.unrecognised(`it is JSON with no "phases" and no "tasks"`)
}

// object is a JSON object, with its keys in order. Models write these files, and give any field
// any type, so a value is an object, a []any, a string or nil. A number or boolean is its text.
type object struct {
	keys   []string
	values map[string]any
}

func (o *object) set(key string, value any) {
	if o.values == nil {
		o.values = map[string]any{}
	}
	o.keys = append(o.keys, key)
	o.values[key] = value
}

func (o object) has(key string) bool { return o.values[key] != nil }

// text gives the first of the keys' values that is a string, and not blank.
func (o object) text(keys ...string) string {
	for _, key := range keys {
		if s, _ := o.values[key].(string); strings.TrimSpace(s) != "" {
			return strings.TrimSpace(s)
		}
	}
	return ""
}

// list reads a lone value as a list of one.
func (o object) list(key string) []any {
	switch value := o.values[key].(type) {
	case nil:
		return nil
	case []any:
		return value
	case string:
		if value == "" {
			return nil
		}
	}
	return []any{o.values[key]}
}

func (o object) filter(keep func(key string) bool) object {
	var kept object
	for _, key := range o.keys {
		if keep(key) {
			kept.set(key, o.values[key])
		}
	}
	return kept
}

// decode differs from json.Unmarshal in refusing a repeated key, whose first value would be lost.
func (b *builder) decode(content string) (any, error) {
	const hint = "correct the file"
	placeAt := func(offset int64) string {
		return linePlace(b.path, 1+strings.Count(content[:min(int(offset), len(content))], "\n"))
	}
	// Only Unmarshal gives the offset of an error from the start of the text.
	err := json.Unmarshal([]byte(content), new(json.RawMessage))
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fault.New(fault.Usage, "%s: not valid JSON: %w", placeAt(max(syntaxErr.Offset-1, 0)), err).WithHint(hint)
	}
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.UseNumber()
	value, err := decodeValue(decoder, 0)
	if err != nil {
		return nil, fault.New(fault.Usage, "%s: %w", placeAt(decoder.InputOffset()), err).WithHint(hint)
	}
	return value, nil
}

func decodeValue(decoder *json.Decoder, depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("values are nested over the limit of %d deep", maxDepth)
	}
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token {
	case nil:
		return token, nil
	case json.Delim('{'):
		return decodeObject(decoder, depth)
	case json.Delim('['):
		return decodeList(decoder, depth)
	}
	return fmt.Sprint(token), nil
}

func decodeObject(decoder *json.Decoder, depth int) (any, error) {
	var o object
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		earlier, isRepeated := o.values[key]
		value, err := decodeValue(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		switch {
		case !isRepeated:
			o.set(key, value)
		case isBookkeeping(key) || earlier == nil:
			o.values[key] = value
		default:
			return nil, fmt.Errorf("the key %q is given twice", text.Cut(key, maxID))
		}
	}
	_, err := decoder.Token()
	return o, err
}

func decodeList(decoder *json.Decoder, depth int) (any, error) {
	list := []any{}
	for decoder.More() {
		value, err := decodeValue(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	_, err := decoder.Token()
	return list, err
}
