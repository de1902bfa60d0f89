package event

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// Limits on an event.
const (
	MaxData = 64 << 10 // bytes
	maxName = 200      // characters of a type, a task or a terminal id
)

// The types that parley writes or folds.
const (
	PhaseChanged   = "phase.changed"
	ArtifactReady  = "artifact.ready"
	AwaitingInput  = "awaiting-input"
	InputRescinded = "input-rescinded"
	BudgetExceeded = "budget.exceeded"
	Enrolled       = "terminal.enrolled"
	Unenrolled     = "terminal.unenrolled"
	Nudged         = "unit.nudged"
	DispatchStart  = "dispatch.started"
	DispatchEnd    = "dispatch.ended"
	Decided        = "decision.changed"
	Committed      = "commit.created"
)

// Type is a kind of event, and the fields that its data must have.
type Type struct {
	Name     string   `json:"type"`
	Required []string `json:"required"`
	// Reserved is set when only parley writes it, so that it can be believed.
	Reserved bool `json:"reserved"`
}

// Types lists every type of event.
func Types() []Type {
	open := func(name string, required ...string) Type { return Type{name, append([]string{}, required...), false} }
	reserved := func(name string, required ...string) Type { return Type{name, required, true} }
	return []Type{
		open(PhaseChanged, "phase"),
		open(ArtifactReady, "kind", "path"),
		open(AwaitingInput, "prompt"),
		open(InputRescinded),
		open("heartbeat"),
		open(BudgetExceeded, "budget", "limit", "used"),
		open(Enrolled, "terminal_id"),
		open(Unenrolled, "terminal_id"),
		open("conductor.intent", "intent"),
		open("conductor.cross_check", "subject", "verdict"),
		open("conductor.realignment", "reason"),
		open("ci-watch.started", "ref"),
		open("ci-watch.tick", "ref"),
		open("ci-watch.fix-pushed", "ref"),
		open("ci-watch.stopped", "ref"),
		reserved(Nudged, "to", "status"),
		reserved(DispatchStart, "id", "strategy"),
		reserved(DispatchEnd, "id", "verdict"),
		reserved(Decided, "id", "step", "action", "target"),
		reserved(Committed, "sha"),
		open("x.*"),
	}
}

// FindType returns the type that events of this name have.
func FindType(name string) (Type, error) {
	if err := checkName("the type", name); err != nil {
		return Type{}, err
	}
	var known []string
	for _, t := range Types() {
		if t.Name == name || t.Name == "x.*" && strings.HasPrefix(name, "x.") && name != "x." {
			return t, nil
		}
		known = append(known, t.Name)
	}
	return Type{}, fault.New(fault.Usage, "unknown event type %q", name).WithHint("the types are: %s", strings.Join(known, ", "))
}

func checkName(what, name string) error {
	if err := text.Check(what, name, maxName); err != nil || text.Line(name, maxName) == name {
		return err
	}
	return fault.New(fault.Usage, "%s %q is not one line of plain text", what, name)
}

// fields is an event's data. Its values are kept as they were written, so that
// no number loses digits.
type fields map[string]json.RawMessage

// text is a field that is a string, or "".
func (f fields) text(name string) (value string) {
	_ = json.Unmarshal(f[name], &value)
	return value
}

// check is the one check that every writer passes. It fills in the terminal id.
func (t Type) check(data []byte, terminal string) (fields, error) {
	if len(data) > MaxData {
		return nil, fault.New(fault.Usage, "the event's data is over the limit of 64 KiB (%d bytes)", MaxData).
			WithHint("put it in a file, and give the path")
	}
	if err := text.Valid("the event's data", string(data)); err != nil {
		return nil, err
	}
	f := fields{}
	if len(bytes.TrimSpace(data)) > 0 {
		if err := json.Unmarshal(data, &f); err != nil || f == nil {
			return nil, fault.New(fault.Usage, "data is not a JSON object").WithHint(`write it as --data '{"name":"value"}'`)
		}
	}
	if f["terminal_id"] == nil && terminal != "" {
		f["terminal_id"], _ = json.Marshal(terminal) // A string always encodes.
	}
	for _, name := range append(slices.Clip(t.Required), "terminal_id") {
		var problem string
		switch value := f[name]; {
		case value == nil && !slices.Contains(t.Required, name):
		case value == nil || string(value) == "null":
			problem = "is missing"
		case name == "limit" || name == "used":
			if json.Unmarshal(value, new(float64)) != nil {
				problem = "must be a number"
			}
		case strings.TrimSpace(f.text(name)) == "":
			problem = "must be a string that is not empty"
		}
		if problem != "" {
			return nil, fault.New(fault.Usage, "data.%s %s", name, problem).WithHint("see: parley event schema %s", text.Shell(t.Name))
		}
	}
	return f, checkName("data.terminal_id", f.text("terminal_id"))
}
