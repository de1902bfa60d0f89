package setup

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// tomlDocument edits TOML as text, which is the only way to keep its comments. Each edit
// tries candidate texts, and accepts one only if it parses to exactly what was meant.
type tomlDocument struct{ source string }

type tomlTable = map[string]any

func parseTOML(content []byte) (document, error) {
	source := string(content)
	_, err := decodeTOML(source)
	if syntaxErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntaxErr.Position()
		return nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
	}
	if err != nil {
		return nil, err
	}
	return &tomlDocument{source: source}, nil
}

func decodeTOML(source string) (tomlTable, error) {
	root := tomlTable{}
	if err := toml.Unmarshal([]byte(strings.TrimPrefix(source, text.ByteOrderMark)), &root); err != nil {
		return nil, err
	}
	return root, nil
}

// extract decodes a source, and separates the value at a path from the rest. The rest has
// every table on the path, so that adding an empty one makes no difference to it.
func extract(source string, at []string) (value any, rest tomlTable, err error) {
	rest, err = decodeTOML(source)
	if err != nil {
		return nil, nil, err
	}
	parent, key := splitPath(at)
	table := rest
	for _, name := range parent {
		child, isTable := table[name].(tomlTable)
		if !isTable {
			child = tomlTable{}
			table[name] = child
		}
		table = child
	}
	value = table[key]
	delete(table, key)
	return value, rest, nil
}

func (d *tomlDocument) bytes() []byte { return []byte(d.source) }

func (d *tomlDocument) value(at []string) any {
	value, _, _ := extract(d.source, at) // A document's source always parses.
	return value
}

func (d *tomlDocument) exists(at []string) bool { return d.value(at) != nil }

func (d *tomlDocument) has(entry harness.Entry) bool {
	value := d.value(entry.At)
	if list, isList := value.([]any); isList && !entry.Member {
		return slices.ContainsFunc(list, func(item any) bool { return reflect.DeepEqual(item, entry.Value) })
	}
	return reflect.DeepEqual(value, asDecoded(entry.Value))
}

// isFollowed is false: no list in a TOML file has positions that matter.
func (d *tomlDocument) isFollowed(harness.Entry) bool { return false }

// accept takes the first candidate that has the wanted value at a path, and is otherwise
// the same as the document. An empty list counts as no value.
func (d *tomlDocument) accept(candidates []string, at []string, want any) error {
	_, wantRest, err := extract(d.source, at)
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		value, rest, err := extract(candidate, at)
		if err != nil {
			continue
		}
		if list, isList := value.([]any); isList && len(list) == 0 {
			value = nil
		}
		if reflect.DeepEqual(value, want) && reflect.DeepEqual(rest, wantRest) {
			d.source = candidate
			return nil
		}
	}
	if want == nil {
		return fmt.Errorf("%s is written in a way that parley cannot edit; delete it by hand", tomlKey(at))
	}
	return fmt.Errorf("%s is written in a way that parley cannot edit; it should hold %s", tomlKey(at), text.Line(text.JSON(want), 300))
}

// isStringKey reports whether an entry is one key with a string value. Any other member
// is a table.
func isStringKey(entry harness.Entry) bool {
	_, isString := entry.Value.(string)
	return entry.Member && isString
}

func (d *tomlDocument) add(entry harness.Entry) error {
	if isStringKey(entry) {
		return d.accept(d.withKey(entry), entry.At, entry.Value)
	}
	if entry.Member {
		return d.accept([]string{d.source + d.tableText(entry)}, entry.At, asDecoded(entry.Value))
	}
	list, _ := d.value(entry.At).([]any)
	return d.accept(d.withItem(entry), entry.At, append([]any{entry.Value}, list...))
}

func (d *tomlDocument) remove(entry harness.Entry) error {
	if isStringKey(entry) {
		return d.accept(d.withoutKey(entry), entry.At, nil)
	}
	if entry.Member {
		return d.accept(d.withoutTable(entry), entry.At, nil)
	}
	var want any
	if list, _ := d.value(entry.At).([]any); len(list) > 1 {
		i := slices.Index(list, entry.Value)
		want = slices.Delete(list, i, i+1)
	}
	return d.accept(d.withoutItem(entry), entry.At, want)
}

func (d *tomlDocument) replace(old, replacement harness.Entry) error {
	if err := d.remove(old); err != nil {
		return err
	}
	return d.add(replacement)
}

// removeIfEmpty has nothing to remove: a table goes with the entry that created it.
func (d *tomlDocument) removeIfEmpty(at []string) bool {
	return len(at) > 0 || strings.TrimSpace(d.source) == ""
}
