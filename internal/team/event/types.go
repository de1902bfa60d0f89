package event

import (
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// Limits on an event.
const (
	MaxData = 64 << 10 // bytes
	maxName = 200      // characters of a type, a task or a terminal id
)

// The types that parley writes, or that change a unit's Progress.
const (
	PhaseChanged   = "phase.changed"
	ArtifactReady  = "artifact.ready"
	AwaitingInput  = "awaiting-input"
	InputRescinded = "input-rescinded"
	BudgetExceeded = "budget.exceeded"
	Intent         = "conductor.intent"
	Realignment    = "conductor.realignment"
	Enrolled       = "terminal.enrolled"
	Unenrolled     = "terminal.unenrolled"
	Nudged         = "unit.nudged"
	Interrupted    = "unit.interrupted"
	Answered       = "dialog.answered"
	DispatchStart  = "dispatch.started"
	DispatchEnd    = "dispatch.ended"
	Decided        = "decision.changed"
	Committed      = "commit.created"
	Landed         = "branch.landed"
)

// Type is a kind of event, and the fields that its data must have.
type Type struct {
	Name     string   `json:"type"`
	Required []string `json:"required"`
	// Reserved means that only parley writes events of this type, so they can be trusted.
	Reserved bool `json:"reserved"`
}

// Any name that starts with customPrefix has the type customType.
const (
	customPrefix = "x."
	customType   = "x.*"
)

// Types lists every type of event.
func Types() []Type {
	return []Type{
		openType(PhaseChanged, "phase"),
		openType(ArtifactReady, "kind", "path"),
		openType(AwaitingInput, "prompt"),
		openType(InputRescinded),
		openType("heartbeat"),
		openType(BudgetExceeded, "budget", "limit", "used"),
		openType(Enrolled, terminalField),
		openType(Unenrolled, terminalField),
		openType(Intent, "intent"),
		openType("conductor.cross_check", "subject", "verdict"),
		openType(Realignment, "reason"),
		openType("ci-watch.started", "ref"),
		openType("ci-watch.tick", "ref"),
		openType("ci-watch.fix-pushed", "ref"),
		openType("ci-watch.stopped", "ref"),
		reservedType(Nudged, "to", "status"),
		reservedType(Interrupted, "to"),
		reservedType(Answered, "to", "id", "verdict", "status", "place"),
		reservedType(DispatchStart, "id", "strategy"),
		reservedType(DispatchEnd, "id", "verdict"),
		reservedType(Decided, "id", "step", "action", "target"),
		reservedType(Committed, "sha"),
		reservedType(Landed, "branch", "onto", "sha"),
		openType(customType),
	}
}

func openType(name string, required ...string) Type {
	if required == nil {
		required = []string{} // In JSON the list is [], never null.
	}
	return Type{Name: name, Required: required}
}

func reservedType(name string, required ...string) Type {
	return Type{Name: name, Required: required, Reserved: true}
}

// FindType gives the type that events of this name have.
func FindType(name string) (Type, error) {
	if err := checkName("the type", name); err != nil {
		return Type{}, err
	}
	wanted := name
	if strings.HasPrefix(name, customPrefix) && name != customPrefix {
		wanted = customType
	}
	var known []string
	for _, t := range Types() {
		if t.Name == wanted {
			return t, nil
		}
		known = append(known, t.Name)
	}
	return Type{}, fault.New(fault.Usage, "unknown event type %q", name).WithHint("the types are: %s", strings.Join(known, ", "))
}

// checkName fails unless name is one short line of plain text.
func checkName(what, name string) error {
	if err := text.Check(what, name, maxName); err != nil {
		return err
	}
	if text.Line(name, maxName) != name {
		return fault.New(fault.Usage, "%s %q is not one line of plain text", what, name)
	}
	return nil
}
