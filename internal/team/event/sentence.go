package event

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// Field is one member of an event's data, for a person to read.
type Field struct {
	Name string
	// Value is the author's text, and is not yet safe for a terminal.
	Value string
}

// Fields lists the event's data in the order of its names, without the terminal's id.
func (e Event) Fields() []Field {
	data := e.fields()
	var list []Field
	for _, name := range slices.Sorted(maps.Keys(data)) {
		if value := data.plain(name); value != "" && name != terminalField {
			list = append(list, Field{Name: name, Value: value})
		}
	}
	return list
}

// Sentence says what happened, in one line that is safe to print. It always begins with the
// author, so that an event which anyone may write cannot pass for another unit's.
func (e Event) Sentence() string {
	sentence := e.Agent + " " + e.predicate()
	if e.Task != "" && e.Op != PhaseChanged {
		sentence += " (" + e.Task + ")"
	}
	return text.Line(sentence, maxSummary)
}

func (e Event) predicate() string {
	data := e.fields()
	switch e.Op {
	case PhaseChanged:
		return "moved " + cmp.Or(e.Task, "its work") + " to " + data.plain("phase")
	case ArtifactReady:
		return "has a " + data.plain("kind") + " ready: " + data.plain("path")
	case AwaitingInput:
		return "waits for an answer: " + data.plain("prompt")
	case InputRescinded:
		return "no longer waits for an answer"
	case BudgetExceeded:
		return "used " + data.plain("used") + " of a budget of " + data.plain("limit") + " " + data.plain("budget")
	case Enrolled:
		return "joined" + data.after(", running ", "harness")
	case Unenrolled:
		return "ended"
	case Nudged:
		return "nudged " + data.plain("to") + ", " + data.plain("status") + data.after(": ", "message")
	case Interrupted:
		return "interrupted " + data.plain("to")
	case Answered:
		return "answered a dialog of " + data.plain("to") + ", " + data.plain("status") + data.after(": ", "prompt")
	case DispatchStart:
		return "was dispatched" + data.after(" by ", "by") + data.after(" as ", "role")
	case DispatchEnd:
		return "ended its dispatch: " + data.plain("verdict")
	case Decided:
		return data.decision()
	case Committed:
		return "committed " + data.commit()
	case Landed:
		return "landed " + data.plain("branch") + " on " + data.plain("onto") + " at " + data.commit()
	case Intent:
		return "plans: " + data.plain("intent")
	case Realignment:
		return "changed course: " + data.plain("reason")
	}
	return e.otherPredicate(data)
}

// otherPredicate is for the types that have no constant, and for custom ones.
func (e Event) otherPredicate(data fields) string {
	switch e.Op {
	case "heartbeat":
		return "is still running"
	case "conductor.cross_check":
		return "checked " + data.plain("subject") + ": " + data.plain("verdict")
	case "ci-watch.started":
		return "began to watch CI for " + data.plain("ref")
	case "ci-watch.tick":
		return "looked at CI for " + data.plain("ref")
	case "ci-watch.fix-pushed":
		return "pushed a fix for CI to " + data.plain("ref")
	case "ci-watch.stopped":
		return "stopped watching CI for " + data.plain("ref")
	}
	var parts []string
	for _, field := range e.Fields() {
		parts = append(parts, field.Name+" "+field.Value)
	}
	return strings.TrimSuffix("logged "+e.Op+": "+strings.Join(parts, ", "), ": ")
}

func (f fields) decision() string {
	scope := f.plain("action") + " " + f.plain("target")
	switch step := f.plain("step"); step {
	case "issued":
		return "approved " + scope + f.after(" for ", "holder") + ", as " + f.plain("id")
	case "denied":
		return "denied " + scope + f.after(" to ", "holder")
	case "relayed":
		return "passed " + f.plain("id") + f.after(" to ", "holder") + ": " + scope
	default:
		return step + " " + f.plain("id") + ": " + scope
	}
}

// fields is empty for data that is not an object, as in a damaged row.
func (e Event) fields() fields {
	var data fields
	_ = json.Unmarshal(e.Data, &data)
	return data
}

func (f fields) commit() string {
	const shortSHA = 8
	sha := f.plain("sha")
	return sha[:min(len(sha), shortSHA)]
}

// after gives a field behind some words, or nothing if it is missing.
func (f fields) after(words, name string) string {
	if value := f.plain(name); value != "" {
		return words + value
	}
	return ""
}

// plain writes a field of any type without JSON's punctuation.
func (f fields) plain(name string) string { return plainValue(f[name], 0) }

func plainValue(value json.RawMessage, depth int) string {
	const maxDepth = 3
	var (
		word   string
		list   []json.RawMessage
		object fields
		parts  []string
	)
	switch {
	case depth > maxDepth:
		return "…"
	case json.Unmarshal(value, &word) == nil:
		return word
	case json.Unmarshal(value, &list) == nil:
		for _, member := range list {
			parts = append(parts, plainValue(member, depth+1))
		}
	case json.Unmarshal(value, &object) == nil:
		for _, name := range slices.Sorted(maps.Keys(object)) {
			parts = append(parts, name+" "+plainValue(object[name], depth+1))
		}
	default:
		return string(value)
	}
	return strings.Join(parts, ", ")
}
