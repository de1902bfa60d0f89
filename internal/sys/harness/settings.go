package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/parley/parley/internal/text"
)

// readSettings decodes one of a harness's settings files: TOML if its name says so, and
// otherwise JSON, which may have comments. A missing or empty file is not an error.
func readSettings(path string, into any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	data = bytes.TrimPrefix(data, []byte(text.ByteOrderMark))
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	unmarshal := unmarshalJSONWithComments
	if filepath.Ext(path) == ".toml" {
		unmarshal = toml.Unmarshal
	}
	if err := unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func unmarshalJSONWithComments(data []byte, into any) error {
	standard, err := hujson.Standardize(data)
	if err != nil {
		return err
	}
	return json.Unmarshal(standard, into)
}

// object is a JSON object or a TOML table.
type object = map[string]any

// pickSettings gives these members of a section of the settings, where it has them.
func pickSettings(section any, keys ...string) object {
	members, _ := section.(object)
	picked := object{}
	for _, key := range keys {
		if value, ok := members[key]; ok {
			picked[key] = value
		}
	}
	return picked
}

// mergeTables lays one table over another, as Codex does. It shares no table with over.
func mergeTables(base, over object) {
	for key, value := range over {
		table, isTable := value.(object)
		if !isTable {
			base[key] = value
			continue
		}
		merged, hasTable := base[key].(object)
		if !hasTable {
			merged = object{}
			base[key] = merged
		}
		mergeTables(merged, table)
	}
}
