package wake

import (
	"strings"

	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Status is how a wake-up went.
type Status string

const (
	// Taken means that the unit confirmed it.
	Taken Status = "taken"
	// Queued means that the unit is busy, and its next hook will deliver it.
	Queued Status = "queued"
	// Deferred means that nothing was submitted, and a later try may succeed.
	Deferred Status = "deferred"
	// Skipped means that there is nobody to wake, or no way to.
	Skipped Status = "skipped"
	// Failed means that the line was sent, and no proof came.
	Failed Status = "failed"
)

// Outcome is how one unit's wake-up went, as its sender is told.
type Outcome struct {
	To     string `json:"to"`
	Woken  bool   `json:"rung"` // the status is Taken
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Fix is set when the reason will not clear by itself.
	Fix string `json:"fix,omitempty"`
	// Warning is set when the sender should not expect the mail to be read soon.
	Warning string `json:"warning"`
}

// result is how a wake-up ended. A step that finds no reason to stop gives proceed.
type result struct {
	status Status
	reason string
	// fix is what a person has to do, if anything. UNIT in it stands for the handle.
	fix string
	// blockingText is the draft or the screen that stopped the wake-up. While the text keeps
	// changing, the obstacle may yet clear by itself.
	blockingText string
	// mayRetry is set when the line was sent, but cannot still begin a turn by itself.
	mayRetry bool
}

// lookAtPane is the fix when parley knows no better one.
const lookAtPane = "look at its pane (parley unit focus UNIT), and bring it back to an empty prompt"

const runInTmux = "run it inside tmux; until then it gets mail only during its own turns"

// The results that more than one step gives.
var (
	proceed     = result{}
	taken       = result{status: Taken}
	isBusy      = result{status: Queued, reason: "it is busy"}
	hasExited   = skipped("it has exited")
	atDialog    = tryLater("it is at a dialog, which a person must answer")
	needsAnswer = result{status: Deferred, reason: atDialog.reason, fix: "answer it (parley unit focus UNIT)"}
	noPane      = result{status: Skipped, reason: "it has no pane", fix: runInTmux}
	noProof     = result{status: Failed, reason: "the line was sent, but nothing confirmed that it was taken", fix: lookAtPane}
	noInputBox  = result{status: Deferred, reason: "its screen shows no input box that parley knows", fix: lookAtPane}
)

// tryLater is for a reason that clears by itself, or that has been reported already.
func tryLater(reason string) result { return result{status: Deferred, reason: reason} }

func skipped(reason string) result { return result{status: Skipped, reason: reason} }

// failure describes an error. It is not assumed to clear by itself.
func failure(err error) result {
	return result{status: Deferred, reason: text.Line(err.Error(), 300), fix: lookAtPane}
}

// stops reports whether the wake-up ends here.
func (r result) stops() bool { return r.status != "" }

func (r result) fixFor(u unit.Unit) string { return strings.ReplaceAll(r.fix, "UNIT", u.Handle) }

func (r result) outcomeFor(u unit.Unit) Outcome {
	return Outcome{To: u.Handle, Woken: r.status == Taken, Status: r.status, Reason: r.reason, Fix: r.fixFor(u)}
}
