package setup

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// tomlDocument edits TOML as text, which is the only way to keep its comments. An
// edit counts only if the result parses to exactly what was meant.
type tomlDocument struct{ source string }

func parseTOML(data []byte) (document, error) {
	d := &tomlDocument{string(data)}
	_, err := decodeTOML(d.source)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		err = fmt.Errorf("line %d, column %d: %w", line, column, err)
	}
	return d, err
}

type table = map[string]any

func decodeTOML(source string) (table, error) {
	root := table{}
	return root, toml.Unmarshal([]byte(strings.TrimPrefix(source, "\ufeff")), &root)
}

// walk decodes the document, and gives the table that holds the last name of a
// path, making empty ones on the way.
func walk(source string, at []string) (root, holder table, err error) {
	root, err = decodeTOML(source)
	holder = root
	for _, name := range at[:len(at)-1] {
		next, ok := holder[name].(table)
		if !ok {
			next = table{}
			holder[name] = next
		}
		holder = next
	}
	return root, holder, err
}

func (d *tomlDocument) bytes() []byte { return []byte(d.source) }

func (d *tomlDocument) value(at []string) any {
	_, holder, _ := walk(d.source, at)
	return holder[at[len(at)-1]]
}

func (d *tomlDocument) exists(at []string) bool { return d.value(at) != nil }

func (d *tomlDocument) has(e harness.Entry) bool {
	if list, ok := d.value(e.At).([]any); ok && !e.Member {
		return slices.ContainsFunc(list, func(item any) bool { return reflect.DeepEqual(item, e.Value) })
	}
	return reflect.DeepEqual(d.value(e.At), plain(e.Value))
}

// isFollowed is false: no list in a TOML file has positions that matter.
func (d *tomlDocument) isFollowed(harness.Entry) bool { return false }

func (d *tomlDocument) newline() string {
	if strings.Contains(d.source, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// forms gives the text of an entry: as a table of its own, as a line in a table
// that is there, and as an item in a list that is there.
func (d *tomlDocument) forms(e harness.Entry) (block, line, item string) {
	newline := d.newline()
	if e.Member {
		body, _ := toml.Marshal(e.Value) // A plan holds only plain values.
		return strings.ReplaceAll("\n["+dotted(e.At)+"]\n"+string(body), "\n", newline), "", ""
	}
	last := len(e.At) - 1
	item = text.JSON(e.Value)
	line = e.At[last] + " = [" + item + "]" + newline
	return newline + "[" + dotted(e.At[:last]) + "]" + newline + line, line, item
}

// become takes the first candidate whose value at the entry's place is want, and
// that is otherwise the same. A list that is left empty may go.
func (d *tomlDocument) become(e harness.Entry, want any, candidates []string) error {
	name := e.At[len(e.At)-1]
	meant, holder, _ := walk(d.source, e.At)
	delete(holder, name)
	for _, candidate := range candidates {
		root, holder, err := walk(candidate, e.At)
		got := holder[name]
		delete(holder, name)
		if list, ok := got.([]any); ok && len(list) == 0 {
			got = nil
		}
		if err == nil && reflect.DeepEqual(got, want) && reflect.DeepEqual(root, meant) {
			d.source = candidate
			return nil
		}
	}
	if want == nil {
		return fmt.Errorf("%s is written in a way that parley cannot edit; delete it by hand", tomlKey(e.At))
	}
	return fmt.Errorf("%s is written in a way that parley cannot edit; it should hold %s", dotted(e.At), text.Line(text.JSON(want), 300))
}

func (d *tomlDocument) add(e harness.Entry) error {
	if isKey(e) {
		return d.addKey(e)
	}
	block, line, item := d.forms(e)
	candidates := []string{d.source + block}
	if e.Member {
		return d.become(e, plain(e.Value), candidates)
	}
	after := func(pattern, insertion string) {
		for _, found := range regexp.MustCompile(pattern).FindAllStringIndex(d.source, -1) {
			candidates = append(candidates, d.source[:found[1]]+insertion+d.source[found[1]:])
		}
	}
	last := len(e.At) - 1
	after(regexp.QuoteMeta(e.At[last])+`["']?\s*=\s*\[`, item+", ")
	after(regexp.QuoteMeta(e.At[last-1])+`["']?\s*\].*\n`, line)
	after(`\A\x{feff}?`, dotted(e.At[:last])+"."+line)
	list, _ := d.value(e.At).([]any)
	return d.become(e, append([]any{e.Value}, list...), candidates)
}

func (d *tomlDocument) remove(e harness.Entry) error {
	if isKey(e) {
		return d.removeKey(e)
	}
	block, line, item := d.forms(e)
	var want any
	if list, _ := d.value(e.At).([]any); len(list) > 1 {
		i := slices.Index(list, e.Value)
		want = slices.Delete(list, i, i+1)
	}
	var candidates []string
	for _, form := range []string{block, strings.TrimLeft(block, "\r\n"), dotted(e.At[:len(e.At)-1]) + "." + line, line, item + ", ", item + ",", item} {
		for _, found := range regexp.MustCompile(regexp.QuoteMeta(form)).FindAllStringIndex(d.source, 8) {
			candidates = append(candidates, d.source[:found[0]]+d.source[found[1]:])
		}
	}
	if e.Member {
		candidates = append(candidates, d.withoutRewrittenTable(e)...)
	} else {
		candidates = append(candidates, d.without(stringPattern(e.Value)+`[ \t]*,?`)...)
	}
	return d.become(e, want, candidates)
}

func (d *tomlDocument) replace(old, with harness.Entry) error {
	if err := d.remove(old); err != nil {
		return err
	}
	return d.add(with)
}

// removeIfEmpty has nothing to remove: a table goes with the entry that made it.
func (d *tomlDocument) removeIfEmpty(at []string) bool {
	return len(at) > 0 || strings.TrimSpace(d.source) == ""
}
