package decision

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// This file is what a model is told about its user's part in a decision. None of it decides anything.

// AnswerInTop is the hint for a person whose session cannot record their answer.
const AnswerInTop = "ask your user to open another terminal, and press y (approve) or n (deny) on the request in: parley top"

const (
	// maxAdvised is how many of the newest requests advice lists.
	maxAdvised = 3
	// advisedScopeWidth is how many characters of each it shows.
	advisedScopeWidth = 100
)

var speaksOfDeciding = text.Pattern(`(?i)\b(approved?|deny|denied|reject)\b`)

func isAttendedRoot(session unit.Unit) bool { return session.IsRoot() && session.Attended }

// HowToAnswer tells a session's model how its user can answer a request.
func HowToAnswer(session unit.Unit, request mail.ID) string {
	switch {
	case !isAttendedRoot(session):
		return fmt.Sprintf("Only a person answers %s, in parley top. A reply from you approves nothing.", request)
	case !CanWitness(session):
		return fmt.Sprintf("Only a person answers %s, and not in this session: %s", request, AnswerInTop)
	}
	return fmt.Sprintf(`Your user may type just "approve %[1]s" or "deny %[1]s": tell them so. `+
		"Only then run the one that matches: parley decision approve %[1]s (or: parley decision deny %[1]s)", request)
}

// Advise tells a session's model what to do about a prompt that speaks of approving or denying:
// the command that records it, or else what the person has to type. It gives nothing if no request waits.
func Advise(tx *hub.Tx, session unit.Unit, typed string) (string, error) {
	if !isAttendedRoot(session) || wake.IsOwn(typed) || !speaksOfDeciding().MatchString(typed) {
		return "", nil
	}
	prompt := Prompt{Reader: Reader{Scope: git.Within(session.FindRepository(tx)), Unit: session.ID}, text: typed}
	requests, err := Requests(tx, Filter{Reader: prompt.Reader, Limit: everyRequest})
	if err != nil || len(requests) == 0 {
		return "", err
	}
	if command := prompt.commandFor(requests); command != "" && CanWitness(session) {
		return fmt.Sprintf("%s Your user's prompt answers a request. Record that now: %s\n", wake.Prefix, command), nil
	}

	var advice strings.Builder
	fmt.Fprintf(&advice, "%s Your user's prompt is no decision that parley can record. Waiting for one:\n", wake.Prefix)
	for _, m := range requests[max(0, len(requests)-maxAdvised):] {
		fmt.Fprintf(&advice, "%s from %s:\n%s\n", m.ID, m.From, text.Quote(text.Line(m.Action+" "+m.Target, advisedScopeWidth)))
	}
	if !CanWitness(session) {
		return advice.String() + "If they mean to answer, " + AnswerInTop + "\n", nil
	}
	example := "ID" // Any one id of several would read as advice to approve that request.
	if len(requests) == 1 {
		example = requests[0].ID.String()
	}
	fmt.Fprintf(&advice, `If they mean to answer, record no decision yet. `+
		`Ask them to type just "approve %[1]s" or "deny %[1]s", as a whole prompt for each request.`, example)
	return advice.String() + "\n", nil
}

// commandFor gives the command that records the prompt's answer, if it answers exactly one of the requests.
func (p *Prompt) commandFor(requests []mail.Message) string {
	if !beginsWithVerb(p.text) {
		return ""
	}
	var commands []string
	for _, m := range requests {
		approval := verbApprove + " " + m.ID.String()
		denial := verbDeny + " " + m.ID.String()
		switch {
		case p.says(approval), p.says(approveScope(Scope{Action: m.Action, Target: m.Target})):
			commands = append(commands, approval)
		case p.says(denial):
			commands = append(commands, denial)
		}
	}
	if len(commands) != 1 {
		return ""
	}
	return "parley decision " + commands[0]
}
