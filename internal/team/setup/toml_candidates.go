package setup

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// The with and without methods in this file return candidates for tomlDocument.accept,
// best first. They work on text alone, so a candidate may be wrong or may not parse.

// Patterns for the places where text may be inserted.
const (
	startOfFile        = `\A\x{feff}?`
	endOfFile          = `\z`
	afterHeader        = `\].*\n`
	startOfInlineTable = `\{`
)

// insertion is one way to write an entry: a text that goes after a match of a pattern.
type insertion struct {
	after string
	text  string
}

// with returns the source with one insertion made, for each match of each pattern.
func (d *tomlDocument) with(insertions ...insertion) []string {
	var candidates []string
	for _, inserted := range insertions {
		for _, match := range regexp.MustCompile(inserted.after).FindAllStringIndex(d.source, -1) {
			end := match[1]
			candidates = append(candidates, d.source[:end]+inserted.text+d.source[end:])
		}
	}
	return candidates
}

// without returns the source with one match cut out, for each match of each pattern.
func (d *tomlDocument) without(patterns ...string) []string {
	var candidates []string
	for _, pattern := range patterns {
		for _, match := range regexp.MustCompile(pattern).FindAllStringIndex(d.source, -1) {
			candidates = append(candidates, d.source[:match[0]]+d.source[match[1]:])
		}
	}
	return candidates
}

// withoutText is without for literal texts.
func (d *tomlDocument) withoutText(texts ...string) []string {
	var candidates []string
	for _, literal := range texts {
		candidates = append(candidates, d.without(regexp.QuoteMeta(literal))...)
	}
	return candidates
}

func (d *tomlDocument) newline() string {
	if strings.Contains(d.source, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// itemText holds the ways to write a list item.
type itemText struct {
	bare       string // in an existing list
	line       string // as a new list in an existing table
	dottedLine string // as a new list under a dotted key
	block      string // as a new list in a new table
}

func (d *tomlDocument) itemText(entry harness.Entry) itemText {
	newline := d.newline()
	parent, key := splitPath(entry.At)
	bare := text.JSON(entry.Value)
	line := key + " = [" + bare + "]" + newline
	return itemText{
		bare:       bare,
		line:       line,
		dottedLine: tomlKey(parent) + "." + line,
		block:      newline + "[" + tomlKey(parent) + "]" + newline + line,
	}
}

func (d *tomlDocument) withItem(entry harness.Entry) []string {
	item := d.itemText(entry)
	parent, key := splitPath(entry.At)
	_, tableName := splitPath(parent)
	return d.with(
		insertion{after: endOfFile, text: item.block},
		insertion{after: regexp.QuoteMeta(key) + `["']?\s*=\s*\[`, text: item.bare + ", "},
		insertion{after: regexp.QuoteMeta(tableName) + `["']?\s*` + afterHeader, text: item.line},
		insertion{after: startOfFile, text: item.dottedLine},
	)
}

func (d *tomlDocument) withoutItem(entry harness.Entry) []string {
	item := d.itemText(entry)
	asWritten := d.withoutText(
		item.block, strings.TrimLeft(item.block, "\r\n"), item.dottedLine, item.line, item.bare+", ", item.bare+",", item.bare,
	)
	reformatted := d.without(stringPattern(entry.Value) + `[ \t]*,?`)
	return slices.Concat(asWritten, reformatted)
}

func (d *tomlDocument) tableText(entry harness.Entry) string {
	body, _ := toml.Marshal(entry.Value) // A plan holds only values that encode.
	return strings.ReplaceAll("\n["+tomlKey(entry.At)+"]\n"+string(body), "\n", d.newline())
}

func (d *tomlDocument) withoutTable(entry harness.Entry) []string {
	block := d.tableText(entry)
	asWritten := d.withoutText(block, strings.TrimLeft(block, "\r\n"))
	return slices.Concat(asWritten, d.withoutReformattedTable(entry))
}

// withoutReformattedTable cuts out a table's header and the lines of its values, however
// they are laid out. Comments stay.
func (d *tomlDocument) withoutReformattedTable(entry harness.Entry) []string {
	_, name := splitPath(entry.At)
	header := regexp.MustCompile(`(?m)^[ \t]*\[.*\b` + regexp.QuoteMeta(name) + `["' \t]*\]`)
	nextHeader := regexp.MustCompile(`\n[ \t]*\[`)
	comment := regexp.MustCompile(`#.*\n?`)

	var candidates []string
	for _, match := range header.FindAllStringIndex(d.source, -1) {
		bodyStart := match[1]
		bodyEnd := len(d.source)
		if next := nextHeader.FindStringIndex(d.source[bodyStart:]); next != nil {
			bodyEnd = bodyStart + next[0] + len("\n")
		}
		comments := comment.FindAllString(d.source[bodyStart:bodyEnd], -1)
		candidates = append(candidates, d.source[:match[0]]+strings.Join(comments, "")+d.source[bodyEnd:])
	}
	return candidates
}

// keyInsertions lists the ways to write a string key. Its table may have a header, be
// inline or be made of dotted keys.
func (d *tomlDocument) keyInsertions(entry harness.Entry) []insertion {
	newline := d.newline()
	parent, key := splitPath(entry.At)
	equalsValue := " = " + text.JSON(entry.Value)
	newTable := newline + "[" + tomlKey(parent) + "]" + newline + tomlKey([]string{key}) + equalsValue + newline

	insertions := []insertion{{after: endOfFile, text: newTable}}
	for depth := range entry.At {
		assignment := tomlKey(entry.At[depth:]) + equalsValue
		insertions = append(insertions,
			insertion{after: startOfFile + "|" + afterHeader, text: assignment + newline},
			insertion{after: startOfInlineTable, text: assignment + ", "},
			insertion{after: startOfInlineTable, text: assignment},
		)
	}
	return insertions
}

func (d *tomlDocument) withKey(entry harness.Entry) []string {
	return d.with(d.keyInsertions(entry)...)
}

func (d *tomlDocument) withoutKey(entry harness.Entry) []string {
	var asWritten []string
	for _, inserted := range d.keyInsertions(entry) {
		asWritten = append(asWritten, d.withoutText(inserted.text)...)
	}
	return slices.Concat(asWritten, d.withoutReformattedKey(entry))
}

// withoutReformattedKey cuts out a key whose spacing, quotes or comment a person or a
// formatter has changed. A comment stays.
func (d *tomlDocument) withoutReformattedKey(entry harness.Entry) []string {
	const dottedPrefix = `(?:["']?[\w-]+["']?[ \t]*\.[ \t]*)*`
	_, key := splitPath(entry.At)
	assignment := dottedPrefix + stringPattern(key) + `[ \t]*=[ \t]*` + stringPattern(entry.Value)
	onOwnLine := `(?m)^[ \t]*` + assignment + `[ \t]*(?:\r?\n)?`
	beforeComma := assignment + `\s*,?[ \t]*`
	afterComma := `,\s*` + assignment
	return d.without(onOwnLine, beforeComma, afterComma)
}

// tomlKey writes a path as a dotted key, with quotes where TOML needs them.
func tomlKey(at []string) string {
	bareKey := regexp.MustCompile(`^[\w-]+$`)
	keys := slices.Clone(at)
	for i, key := range keys {
		if !bareKey.MatchString(key) {
			keys[i] = text.JSON(key)
		}
	}
	return strings.Join(keys, ".")
}

// stringPattern matches a string in either kind of quotes.
func stringPattern(value any) string {
	return `(?:` + regexp.QuoteMeta(text.JSON(value)) + `|'` + regexp.QuoteMeta(fmt.Sprint(value)) + `')`
}
