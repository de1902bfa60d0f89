package app

import (
	"errors"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/unit"
)

const askCommand = "parley report --action ACTION --target TARGET --body 'WHY'"

const typeAgain = "a person types the command again at a terminal of their own, by itself and not in a loop"

// notAtKeyboard refuses a caller that has a terminal, but no person at it.
func notAtKeyboard(reason error) error {
	return fault.New(fault.Refused, "only a person decides, and %w", reason).
		WithHint("%s, or answers in parley top; an agent asks, and waits: %s", typeAgain, askCommand)
}

// notAPersonsAnswer refuses an answer to a dialog.
func notAPersonsAnswer(reason error) error {
	return fault.New(fault.Refused, "only a person answers a dialog, and %w", reason).
		WithHint("%s, or answers in parley top; an agent leaves the dialog to them", typeAgain)
}

// refusal says why the table refuses an action, and what to do instead. Agents obey hints,
// so a hint never suggests a way round the rule.
func refusal(p caller.Principal, act action, target unit.Unit) error {
	refuse := func(format string, args ...any) *fault.Error { return fault.New(fault.Refused, format, args...) }
	switch {
	case act == answerDialog && p.AgentsTerminal != nil:
		return notAPersonsAnswer(p.AgentsTerminal)
	case act == answerDialog && roleOf(p) == script:
		return notAPersonsAnswer(errors.New("this command has no terminal on its standard input"))
	case act == answerDialog:
		return notAPersonsAnswer(errors.New(p.Name() + " is not one"))
	case act == closeOwner:
		return refuse("only a person, at a terminal, may close an owner")
	case (act == claimTask || act == submitTask) && p.IsShell():
		return refuse("a task is held by a unit, and %s is a shell", p.Name()).
			WithHint("let the conductor start workers: parley task run; or give a script a handle: parley run --handle NAME -- COMMAND")
	case act == setUpPhone:
		return refuse("only a person, at a terminal, may change where notifications go").WithHint("tell the owner what you would change")
	case act == emptyTrash:
		return refuse("only a person or their script may empty the trash, which holds files that exist nowhere else").
			WithHint("tell the owner that it needs emptying")
	case (act == decide || act == openDashboard) && roleOf(p) == script && p.AgentsTerminal != nil:
		return notAtKeyboard(p.AgentsTerminal)
	case act == openDashboard:
		return fault.New(fault.Usage, "top is for a person at a terminal").WithHint("for the same as text, run: parley status")
	case act == decide && roleOf(p) == script:
		return refuse("only a person decides, and this command has no terminal on its standard input").
			WithHint("a person runs it at a terminal (over ssh, with ssh -t); a script asks: %s", askCommand)
	case act == decide && (roleOf(p) == root || roleOf(p) == unidentified):
		return refuse("only a person decides, and parley cannot tell who types into %s", p.Name()).
			WithHint(decision.AnswerInTop)
	case act == decide:
		return refuse("only a person decides, at a terminal or in their own session, and %s is neither", p.Name()).
			WithHint("leave the answer to a person; for an approval of your own, ask and wait: %s", askCommand)
	case roleOf(p) == unidentified && act != sendMail:
		return refuse("this %s session is not registered, so it may only send and report", p.Host.CLI).
			WithHint("give it a handle of its own: parley unit register")
	case act == landUnit:
		return refuse("%s may not land the work of %s: only a person, a script or a unit above it may", p.Name(), target.Handle).
			WithHint("commit, and say that it is ready: parley report --body 'TEXT'")
	case target.ID != 0:
		return refuse("%s may not %s %s: only its parent or a shell may", p.Name(), act, target.Handle).
			WithHint("ask it instead: parley mail send --to %s --body 'TEXT'", target.Handle)
	case roleOf(p) == oneShot, roleOf(p) == unidentified:
		return refuse("%s is a one-shot unit, and may not %s", p.Name(), act).
			WithHint("do the work yourself, and give your result as your final answer")
	case roleOf(p) == child:
		return refuse("%s is a child, and a child may not %s", p.Name(), act).
			WithHint("send what you need to your parent: parley report --body 'TEXT'")
	case act == claimOwner:
		return onlyAttendedRootClaims()
	}
	return refuse("%s may not %s", p.Name(), act)
}

func onlyAttendedRootClaims() error {
	return fault.New(fault.Refused, "only an agent session that a person types into can claim an owner").
		WithHint("ask that session to run: parley unit claim")
}
