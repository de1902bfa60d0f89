package wake

import (
	"strings"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// maxTokens is the most one-time ids that are looked for in one prompt.
const maxTokens = 16

var (
	tokenPattern = text.Pattern(`\(id ([a-z2-7]{10})\)`)
	// endsInToken matches a line whose white space has been removed.
	endsInToken = text.Pattern(`\(id[a-z2-7]{10}\)$`)
	// typedAfterToken matches a line of parley's that someone has added to.
	typedAfterToken = text.Pattern(`\A[^\n]*\(id [a-z2-7]{10}\)\s*\S`)
)

// IsOwn reports whether a prompt is all parley's: one of its lines with nothing typed after
// the id, or the text of a Stop hook.
func IsOwn(prompt string) bool {
	return strings.HasPrefix(prompt, Prefix) && !typedAfterToken().MatchString(prompt)
}

// isStopHookText reports whether a prompt is what parley's Stop hook printed. Some harnesses
// pass that on as if it had been typed.
func isStopHookText(prompt string) bool {
	firstLine, _, _ := strings.Cut(prompt, "\n")
	return strings.HasPrefix(prompt, Prefix) && !tokenPattern().MatchString(firstLine)
}

// MayBeTypedAhead reports whether a prompt may have been typed during a turn. The person can
// still take such a prompt back, so nothing is added to it, and it resolves no offer. The
// next hook of whichever turn is running does both.
func MayBeTypedAhead(u unit.Unit, call harness.Call) bool {
	inTurn := u.Recorded() == unit.Busy || u.Recorded() == unit.Blocked || u.IsRetrying()
	return call.Moment == harness.Prompt && call.Turn != "" && inTurn && !strings.Contains(call.Text, Prefix)
}

// Received is the nudges that a prompt carried.
type Received struct {
	// TooLong are the orders that did not fit in their lines, so the hook has to show them.
	TooLong []Order
	inLine  []Order
}

// Receive records the one-time ids in a prompt as taken. This is the proof of a wake-up.
// The caller saves u.
func Receive(tx *hub.Tx, u *unit.Unit, prompt string) (Received, error) {
	u.Interrupted = false
	var received Received
	if !strings.Contains(prompt, Prefix) {
		return received, nil
	}
	for _, match := range tokenPattern().FindAllStringSubmatch(prompt, maxTokens) {
		a, err := markTaken(tx, u.ID, match[1])
		if err != nil {
			return Received{}, err
		}
		if a.kind != forNudge {
			continue
		}
		u.TakeOrder()
		order := Order{From: a.caller, Words: a.words}
		if a.fitsInLine() {
			received.inLine = append(received.inLine, order)
		} else {
			received.TooLong = append(received.TooLong, order)
		}
	}
	return received, nil
}
