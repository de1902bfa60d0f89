package e2e

import (
	"maps"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
)

// An operation is on one thing: a message, known by its body; an event, by its task;
// or a decision, by its target.
type operation struct {
	thing string
	kind  operationKind
}

type operationKind string

const (
	opMake operationKind = "make"
	opUse  operationKind = "use"
	opSee  operationKind = "see" // Its output is a phase, where the others' is an answer.
)

// phase is a thing's state. A thing is absent, then there, then used up.
type phase int

const (
	absent phase = iota
	there
	usedUp
)

// answer is what a command told its caller.
type answer string

const (
	yes     answer = "yes"
	no      answer = "no"
	unknown answer = "unknown" // The process was killed, and may or may not have acted.
)

// after is the phase that follows an operation which takes effect.
func (p phase) after(kind operationKind) phase {
	switch {
	case kind == opMake && p == absent:
		return there
	case kind == opUse && p == there:
		return usedUp
	default:
		return p
	}
}

// allows reports whether an operation may give this output in this phase.
func (p phase) allows(kind operationKind, output any) bool {
	switch kind {
	case opSee:
		return output == p
	case opUse:
		isFirstUse := output == yes && p == there
		isLaterUse := output == no && p == usedUp
		return isFirstUse || isLaterUse
	default:
		return true
	}
}

// things is the specification that a history is checked against.
var things = porcupine.NondeterministicModel{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byThing := map[string][]porcupine.Operation{}
		for _, op := range history {
			thing := op.Input.(operation).thing
			byThing[thing] = append(byThing[thing], op)
		}
		return slices.Collect(maps.Values(byThing))
	},
	Init: func() []any { return []any{absent} },
	Step: func(state, input, output any) []any {
		before := state.(phase)
		kind := input.(operation).kind
		if output == unknown {
			return []any{before, before.after(kind)}
		}
		if before.allows(kind, output) {
			return []any{before.after(kind)}
		}
		return nil
	},
}

func TestTheStressModelCatchesALossAndADoubleUse(t *testing.T) {
	step := func(at int64, kind operationKind, output any) porcupine.Operation {
		return porcupine.Operation{Input: operation{thing: "x", kind: kind}, Call: 2 * at, Return: 2*at + 1, Output: output}
	}
	for _, c := range []struct {
		history []porcupine.Operation
		allowed bool
	}{
		{[]porcupine.Operation{step(0, opMake, yes), step(1, opUse, yes), step(2, opUse, no), step(3, opSee, usedUp)}, true},
		{[]porcupine.Operation{step(0, opMake, unknown), step(1, opSee, absent)}, true},
		{[]porcupine.Operation{step(0, opMake, yes), step(1, opSee, absent)}, false},
		{[]porcupine.Operation{step(0, opMake, yes), step(1, opUse, yes), step(2, opUse, yes)}, false},
		{[]porcupine.Operation{step(0, opMake, yes), step(1, opUse, yes), step(2, opSee, there)}, false},
	} {
		if allowed := porcupine.CheckOperations(things.ToModel(), c.history); allowed != c.allowed {
			t.Errorf("allowed is %v for %v", allowed, c.history)
		}
	}
}
