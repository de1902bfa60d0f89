package setup

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// document is the parsed content of a shared settings file. The parameter at is the path
// of keys to a value in it.
type document interface {
	exists(at []string) bool
	has(entry harness.Entry) bool
	// isFollowed reports whether an entry that is present has another list item after it.
	isFollowed(entry harness.Entry) bool
	add(entry harness.Entry) error
	replace(old, replacement harness.Entry) error
	remove(entry harness.Entry) error
	// removeIfEmpty removes an empty table or list, and reports whether it is now absent.
	// If at has no keys, it reports whether the document is empty.
	removeIfEmpty(at []string) bool
	bytes() []byte
}

// settingsFile is a document and the staged file that it was parsed from.
type settingsFile struct {
	document
	file *file
}

func (c *changeSet) openSettings(path string) (settingsFile, error) {
	f, err := c.open(path)
	if err != nil {
		return settingsFile{}, err
	}
	if f.parsed != nil && bytes.Equal(f.parsedFrom, f.after) {
		return settingsFile{document: f.parsed, file: f}, nil
	}
	parse := parseJSON
	if filepath.Ext(path) == ".toml" {
		parse = parseTOML
	}
	parsed, err := parse(f.after)
	if err != nil {
		return settingsFile{}, invalidSettings(path, err)
	}
	f.parsed = parsed
	f.parsedFrom = f.after
	return settingsFile{document: parsed, file: f}, nil
}

// edit changes the document, and stages the result as the file's content.
func (s settingsFile) edit(change func() error) error {
	if err := change(); err != nil {
		return invalidSettings(s.file.path, err)
	}
	s.save()
	return nil
}

func (s settingsFile) save() {
	s.file.after = append([]byte{}, s.bytes()...) // Never nil, which would delete the file.
	s.file.parsedFrom = s.file.after
}

func invalidSettings(path string, err error) error {
	return fault.New(fault.Usage, "%s: %s", path, strings.TrimPrefix(err.Error(), "hujson: ")).
		WithHint("correct that file, then run this again; nothing was written")
}

func dotted(at []string) string { return strings.Join(at, ".") }

// splitPath divides a path of keys into the parent's path and the last key.
func splitPath(at []string) (parent []string, key string) {
	last := len(at) - 1
	return at[:last], at[last]
}

// asDecoded returns a value with the types that it has when read back from a file.
func asDecoded(value any) any {
	var decoded any
	_ = json.Unmarshal([]byte(text.JSON(value)), &decoded) // text.JSON writes valid JSON.
	return decoded
}
