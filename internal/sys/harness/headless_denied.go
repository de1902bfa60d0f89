package harness

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/parley/parley/internal/text"
)

const (
	// maxDenied is how many refused calls an answer lists, and maxCall how many characters of each.
	maxDenied = 20
	maxCall   = 300
)

// describeCall gives a tool's name, with the command or the file that its input names.
func describeCall(tool string, input json.RawMessage) string {
	var fields object
	_ = json.Unmarshal(input, &fields) // Any other input is shown whole.
	for _, key := range []string{"command", "file_path", "filePath", "path", "url"} {
		if subject, isText := fields[key].(string); isText {
			return text.Line(tool+": "+subject, maxCall)
		}
	}
	return text.Line(tool+": "+string(input), maxCall)
}

// deny notes a call that the harness refused to make.
func (a *Answer) deny(call string) {
	if len(a.Denied) < maxDenied && !slices.Contains(a.Denied, call) {
		a.Denied = append(a.Denied, call)
	}
}

// ExcuseUnoffered takes out of Denied the calls of tools that the model did not have. A reader
// lacks them on purpose, and no approval would give it one.
func (a *Answer) ExcuseUnoffered() {
	a.Denied = slices.DeleteFunc(a.Denied, func(call string) bool { return slices.Contains(a.unoffered, call) })
}

// beginCall is for a harness that gives only a call's id with its outcome.
func (a *Answer) beginCall(id, tool string, input json.RawMessage) {
	if a.calls == nil {
		a.calls = map[string]string{}
	}
	a.calls[id] = describeCall(tool, input)
}

func (a *Answer) endCall(id string, wasDenied bool) {
	if wasDenied {
		a.deny(cmp.Or(a.calls[id], "an unnamed tool"))
	}
	delete(a.calls, id)
}
