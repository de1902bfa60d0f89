package wake

import (
	"crypto/rand"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Prefix begins everything that parley says to a model. It keeps a leading ! or / from
// acting as a command, and tells parley's prompts from a person's.
const Prefix = "[parley]"

const (
	// maxLine is the longest paste that every harness shows as it is, and so the longest
	// that can be checked in the input box.
	maxLine     = 150
	tokenLength = 10
)

// kind is what an attempt is for.
type kind string

const (
	forMail   kind = "mail"
	forNudge  kind = "nudge"
	forLaunch kind = "launch" // a first prompt
	forClear  kind = "clear"  // the harness's command for a new context
	// forInterrupt sends no line. Its row is only a lease.
	forInterrupt kind = "interrupt"
	// These two send no line. They have a row only so that the budget can count them.
	heldTurn   kind = "hold"   // the end of a turn was held back for mail
	overBudget kind = "excess" // the owners were told that the budget is spent
)

// attempt is one try at waking a unit.
type attempt struct {
	unit unit.ID
	kind kind
	// token is the one-time id that ends the line. A hook that sees it proves the wake-up.
	token string
	// caller is the name of whoever sent a nudge.
	caller string
	// words are a nudge's order, a launch's prompt or a clear's command.
	words string
	// hooked is set when a hook will take the line, and can show the words that do not fit in it.
	hooked bool
	// carriesOn is set when a forMail attempt is the wake-up at the end of a limit.
	carriesOn bool
	// mailAt is when the mail was stored, for forMail.
	mailAt hub.Time
}

func newToken() string { return strings.ToLower(rand.Text()[:tokenLength]) }

// line is the text that is sent.
func (a attempt) line() string {
	if a.kind == forClear {
		return a.words
	}
	// The id comes last, so that the line cannot end in a backslash or a half-typed mention.
	return fmt.Sprintf("%s %s (id %s)", Prefix, a.sentence(), a.token)
}

func (a attempt) sentence() string {
	switch {
	case a.carriesOn:
		return "A rate limit stopped your last turn, and should have ended. Carry on with your work."
	case a.kind == forMail:
		return "You have new mail. If none is shown with this, run: parley mail inbox --unread"
	case a.kind == forLaunch:
		return a.words
	case a.hooked && !a.fitsInLine():
		return fmt.Sprintf("Carry out the order from %s that comes with this line.", a.caller)
	}
	return fmt.Sprintf("Order from %s: %s", a.caller, text.Line(a.words, MaxNudge))
}

// fitsInLine reports whether a nudge's words can go in its line as they are.
func (a attempt) fitsInLine() bool {
	const frame = len(Prefix+" Order from :  (id )") + tokenLength
	isShort := frame+utf8.RuneCountInString(a.caller+a.words) <= maxLine
	isOnePlainLine := text.Line(a.words, maxLine) == a.words
	mayAttachFile := strings.Contains(a.words, "@")
	return isShort && isOnePlainLine && !mayAttachFile
}
