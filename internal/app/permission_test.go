package app

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/unit"
)

const callerID unit.ID = 5

func asUnit(self, outer unit.Unit) caller.Principal {
	self.ID = callerID
	self.Handle = "me"
	return caller.Principal{Kind: caller.Unit, Self: self, Outer: outer}
}

var (
	aChild   = unit.Unit{ID: 2, Kind: unit.Session, Parent: 1}
	aOneShot = unit.Unit{ID: 3, Kind: unit.OneShot, Parent: 1}

	principals = map[string]caller.Principal{
		"person":       {Kind: caller.Person},
		"script":       {Kind: caller.Script},
		"root":         asUnit(unit.Unit{Kind: unit.Session}, unit.Unit{}),
		"job":          asUnit(unit.Unit{Kind: unit.Script}, unit.Unit{}),
		"child":        asUnit(aChild, unit.Unit{}),
		"in-child":     asUnit(unit.Unit{Kind: unit.Session, Inside: aChild.ID}, aChild),
		"one-shot":     asUnit(aOneShot, unit.Unit{}),
		"in-one-shot":  asUnit(unit.Unit{Kind: unit.Session, Inside: aOneShot.ID}, aOneShot),
		"unidentified": {Kind: caller.Unidentified},
	}
)

func whoMay(act action, target unit.Unit) string {
	var allowed []string
	for _, name := range slices.Sorted(maps.Keys(principals)) {
		if may(principals[name], act, target) {
			allowed = append(allowed, name)
		}
	}
	return strings.Join(allowed, " ")
}

func TestWhoMayDoWhat(t *testing.T) {
	ownChild := unit.Unit{ID: 9, Parent: callerID}
	othersChild := unit.Unit{ID: 9, Parent: 8}
	rootSession := unit.Unit{ID: 9}
	for _, c := range []struct {
		actions []action
		target  unit.Unit
		want    string
	}{
		{[]action{closeUnit, nudgeUnit, clearUnit, resumeUnit, renameUnit, collectFrom}, ownChild, "child in-child job person root script"},
		{[]action{closeUnit, nudgeUnit, clearUnit, resumeUnit, renameUnit, collectFrom}, othersChild, "person script"},
		{[]action{interruptUnit}, ownChild, "child in-child job person root script"},
		{[]action{interruptUnit}, othersChild, "person script"},
		{[]action{closeUnit, nudgeUnit, interruptUnit}, rootSession, "person script"},
		{[]action{releaseUnit, emptyTrash}, ownChild, "person script"},
		{[]action{closeOwner}, unit.Unit{}, "person"},
		{[]action{decide}, unit.Unit{}, "person root"},
		{[]action{claimOwner}, unit.Unit{}, "root"},
		{[]action{renameSelf}, unit.Unit{}, "job root"},
		{[]action{actForOwner, createOwner, runJob, manageHub}, unit.Unit{}, "job person root script"},
		{[]action{startChild, useMailbox}, unit.Unit{}, "child in-child job person root script"},
		{[]action{sendMail}, unit.Unit{}, "child in-child job person root script unidentified"},
	} {
		for _, act := range c.actions {
			if got := whoMay(act, c.target); got != c.want {
				t.Errorf("%q may %s a unit whose parent is %s; want %q", got, act, c.target.Parent, c.want)
			}
		}
	}
}

func TestANestedCLINeverOutranksItsUnit(t *testing.T) {
	if may(caller.Principal{Kind: caller.Unidentified, Outer: aOneShot}, sendMail, unit.Unit{}) {
		t.Error("an agent with no hooks may send mail from inside a one-shot unit")
	}
	for act := range permissions {
		for nested, outer := range map[string]string{"in-child": "child", "in-one-shot": "one-shot"} {
			if may(principals[nested], act, unit.Unit{}) && !may(principals[outer], act, unit.Unit{}) {
				t.Errorf("%s may %s, and %s may not", nested, act, outer)
			}
		}
	}
}

func TestAnUnidentifiedAgentMayOnlySendReportAndRegister(t *testing.T) {
	for act := range permissions {
		want := act == sendMail || act == report || act == register
		if got := may(principals["unidentified"], act, unit.Unit{}); got != want {
			t.Errorf("it may %s: %v", act, got)
		}
	}
}

func TestARefusalHasAnExitCodeOfItsOwn(t *testing.T) {
	for act := range permissions {
		for name, p := range principals {
			err := (&App{caller: p}).require(act)
			isRefusal := fault.Is(err, fault.Refused) || act == openDashboard && fault.Is(err, fault.Usage)
			if isRefusal == may(p, act, unit.Unit{}) {
				t.Errorf("%s, asking to %s, gets %v", name, act, err)
			}
		}
	}
}
