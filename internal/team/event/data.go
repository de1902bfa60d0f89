package event

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// terminalField may be in the data of any event.
const terminalField = "terminal_id"

// numberFields are the required fields that hold numbers. The others hold strings.
var numberFields = []string{"limit", "used"}

// fields is an event's data. Its values are kept as they were written, so that no number
// loses digits.
type fields map[string]json.RawMessage

// checkData is the one check that every writer's data passes. It fills in the author's
// terminal id if the data has none.
func (t Type) checkData(data []byte, terminal string) (fields, error) {
	parsed, err := parseFields(data)
	if err != nil {
		return nil, err
	}
	if parsed[terminalField] == nil && terminal != "" {
		parsed[terminalField], _ = json.Marshal(terminal) // A string always encodes.
	}
	names := slices.Clone(t.Required)
	if parsed[terminalField] != nil {
		names = append(names, terminalField)
	}
	for _, name := range names {
		if problem := parsed.problemWith(name); problem != "" {
			return nil, fault.New(fault.Usage, "data.%s %s", name, problem).WithHint("see: parley event schema %s", text.Shell(t.Name))
		}
	}
	if err := checkName("data."+terminalField, parsed.text(terminalField)); err != nil {
		return nil, err
	}
	return parsed, nil
}

// parseFields takes blank data for an empty object.
func parseFields(data []byte) (fields, error) {
	if len(data) > MaxData {
		return nil, fault.New(fault.Usage, "the event's data is over the limit of 64 KiB (%d bytes)", MaxData).
			WithHint("put it in a file, and give the path")
	}
	if err := text.Valid("the event's data", string(data)); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return fields{}, nil
	}
	var parsed fields
	if err := json.Unmarshal(data, &parsed); err != nil || parsed == nil {
		return nil, fault.New(fault.Usage, "data is not a JSON object").WithHint(`write it as --data '{"name":"value"}'`)
	}
	return parsed, nil
}

// problemWith says what is wrong with a field that must have a value, or gives "".
func (f fields) problemWith(name string) string {
	value := f[name]
	if value == nil || string(value) == "null" {
		return "is missing"
	}
	if slices.Contains(numberFields, name) {
		var number float64
		if err := json.Unmarshal(value, &number); err != nil {
			return "must be a number"
		}
		return ""
	}
	if strings.TrimSpace(f.text(name)) == "" {
		return "must be a string that is not empty"
	}
	return ""
}

// text is the value of a string field, and "" for any other.
func (f fields) text(name string) string {
	var value string
	if err := json.Unmarshal(f[name], &value); err != nil {
		return ""
	}
	return value
}

// encode writes the fields compactly, and leaves <, > and & as they are.
func (f fields) encode() (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(f); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(buffer.Bytes()), nil
}
