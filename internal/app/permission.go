package app

import (
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/unit"
)

// role is the part of a caller that decides what it may do.
type role int

const (
	person       role = iota // a shell with a terminal that no agent opened
	script                   // any other shell
	root                     // an agent session that no other unit started
	job                      // a script with a handle, as under `parley run`
	child                    // a spawned agent, or an agent CLI nested in one
	oneShot                  // a headless child, or an agent CLI nested in one
	unidentified             // an agent that the hub does not know
	roleCount
)

// grant is what the table says for one role and one action.
type grant int

const (
	no  grant = iota
	yes       // for any unit
	own       // only for the caller's own children
)

// action is something that a caller may or may not do. It completes "X may not ...".
type action string

const (
	sendMail      action = "send mail"
	report        action = "report"
	useMailbox    action = "use a mailbox"
	actForOwner   action = "act for an owner"
	observe       action = "see the units and the log"
	writeEvent    action = "write an event"
	register      action = "register"
	renameSelf    action = "rename itself"
	renameUnit    action = "rename"
	startChild    action = "start another agent"
	nudgeUnit     action = "nudge"
	interruptUnit action = "interrupt"
	clearUnit     action = "clear"
	resumeUnit    action = "resume"
	closeUnit     action = "close"
	releaseUnit   action = "release"
	watchUnit     action = "watch"
	collectFrom   action = "collect from"
	landUnit      action = "land the work of"
	landBranch    action = "land a branch that is no unit's"
	planTasks     action = "change the plan"
	conductTasks  action = "run the plan"
	claimTask     action = "claim a task"
	submitTask    action = "submit a task"
	pruneUnits    action = "prune the units"
	emptyTrash    action = "empty the trash"
	createOwner   action = "create an owner"
	claimOwner    action = "claim an owner"
	closeOwner    action = "close an owner"
	runJob        action = "take another identity"
	decide        action = "decide"
	answerDialog  action = "answer a dialog"
	useDecision   action = "use a decision"
	manageHub     action = "move or prune the hub"
	setUpPhone    action = "change where notifications go"
	testPhone     action = "send a test notification"
	openDashboard action = "open the dashboard"
)

// permissions says who may do what. A grant is necessary, but not always enough: an action may
// have further conditions, such as that a root session decides only on a person's words.
var permissions = map[action][roleCount]grant{
	//             person, script, root, job, child, oneShot, unidentified
	sendMail:      {yes, yes, yes, yes, yes, no, yes},
	report:        {yes, yes, yes, yes, yes, yes, yes},
	useMailbox:    {yes, yes, yes, yes, yes, no, no},
	actForOwner:   {yes, yes, yes, yes, no, no, no},
	observe:       {yes, yes, yes, yes, yes, yes, no},
	writeEvent:    {yes, yes, yes, yes, yes, yes, no},
	register:      {yes, yes, yes, yes, yes, yes, yes},
	renameSelf:    {no, no, yes, yes, no, no, no},
	renameUnit:    {yes, yes, own, own, own, no, no},
	startChild:    {yes, yes, yes, yes, yes, no, no},
	nudgeUnit:     {yes, yes, own, own, own, no, no},
	interruptUnit: {yes, yes, own, own, own, no, no},
	clearUnit:     {yes, yes, own, own, own, no, no},
	resumeUnit:    {yes, yes, own, own, own, no, no},
	closeUnit:     {yes, yes, own, own, own, no, no},
	releaseUnit:   {yes, yes, no, no, no, no, no}, // close, with no proof that the unit has ended
	watchUnit:     {yes, yes, own, own, own, no, no},
	collectFrom:   {yes, yes, own, own, own, no, no},
	landUnit:      {yes, yes, own, yes, own, no, no}, // own takes in the children's descendants, and nobody lands their own work
	landBranch:    {yes, yes, yes, yes, no, no, no},
	planTasks:     {yes, yes, yes, yes, no, no, no},
	conductTasks:  {yes, yes, yes, yes, no, no, no},
	claimTask:     {no, no, yes, yes, yes, no, no}, // a one-shot unit may be read-only
	submitTask:    {no, no, yes, yes, yes, yes, no},
	pruneUnits:    {yes, yes, yes, yes, yes, yes, no},
	emptyTrash:    {yes, yes, no, no, no, no, no},
	createOwner:   {yes, yes, yes, yes, no, no, no},
	claimOwner:    {no, no, yes, no, no, no, no},
	closeOwner:    {yes, no, no, no, no, no, no},
	runJob:        {yes, yes, yes, yes, no, no, no},
	decide:        {yes, no, yes, no, no, no, no},
	answerDialog:  {yes, no, no, no, no, no, no},
	useDecision:   {yes, yes, yes, yes, yes, yes, no},
	manageHub:     {yes, yes, yes, yes, no, no, no},
	setUpPhone:    {yes, no, no, no, no, no, no},
	testPhone:     {yes, yes, no, no, no, no, no},
	openDashboard: {yes, no, no, yes, no, no, no},
}

func roleOf(p caller.Principal) role {
	switch {
	case p.Kind == caller.Person:
		return person
	case p.Kind == caller.Script:
		return script
	case p.Kind == caller.Unidentified:
		return unidentified
	case p.Self.Kind == unit.OneShot || p.Outer.Kind == unit.OneShot:
		return oneShot
	case p.Self.IsChild() || p.Outer.IsChild():
		return child
	case p.Self.Kind == unit.Script:
		return job
	}
	return root
}

// may reports whether a caller may do an action. target is zero for an action on no unit.
func may(p caller.Principal, act action, target unit.Unit) bool {
	if p.Outer.Kind == unit.OneShot && permissions[act][oneShot] == no { // It never outranks the unit that it runs inside.
		return false
	}
	switch permissions[act][roleOf(p)] {
	case yes:
		return true
	case own:
		return target.IsChild() && target.Parent == p.Self.ID
	}
	return false
}

// require refuses an action that the caller may not do.
func (a *App) require(act action) error { return a.requireOver(act, unit.Unit{}) }

// requireOver refuses an action that the caller may not do to this unit.
func (a *App) requireOver(act action, target unit.Unit) error {
	if may(a.caller, act, target) {
		return nil
	}
	return refusal(a.caller, act, target)
}
