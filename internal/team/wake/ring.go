package wake

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Mark begins everything that parley says to a model. It keeps a leading ! or /
// from acting, and tells parley's turns from a person's.
const Mark = "[parley]"

const (
	// maxLine is the longest paste that every harness shows as it is, and so the
	// longest that can be seen to be staged.
	maxLine = 150
	// leaseTime bounds the wait for a pane that another process is writing to.
	leaseTime = 30 * time.Second
	// retryAfter is the time between two tries at a deferred doorbell.
	retryAfter = 3 * time.Second
)

type kind string

const (
	bell   kind = "bell"
	nudge  kind = "nudge"
	launch kind = "launch" // a first prompt
	reset  kind = "reset"
	queued kind = "queued" // a nudge that waits for a hook
	hold   kind = "hold"   // a turn's end, held back for mail
	excess kind = "excess" // the owner was told that the budget is spent
	// A unit has at most one of each of these, with the kind as its token.
	offered kind = "offer"    // what a hook said, until the model is known to have had it
	stalled kind = "obstacle" // what keeps its doorbell from ringing
)

// ring is one wake-up. Its row is the one-time id, the lock on the unit's pane
// while it lasts, and afterwards a count against the budget.
type ring struct {
	unit   unit.ID
	kind   kind
	caller string
	words  string
	// hooked is set when a hook will take the line, and can say the words that do not fit in it.
	hooked bool
	token  string
	since  hub.Time // of a bell: when its mail was stored
}

func (r ring) line() string {
	var line string
	switch r.kind {
	case reset:
		return r.words
	case bell:
		line = "You have new mail. If none is shown with this, run: parley mail inbox --unread"
	case launch:
		line = r.words
	default:
		line = fmt.Sprintf("Order from %s: %s", r.caller, text.Line(r.words, MaxNudge))
		if r.hooked && !r.fits() {
			line = fmt.Sprintf("Carry out the order from %s that comes with this line.", r.caller)
		}
	}
	// Ending in the id, it cannot end in a backslash or a half-typed mention.
	return fmt.Sprintf("%s %s (id %s)", Mark, line, r.token)
}

// fits reports whether a nudge's words can go in its line as they are. An @ could
// bring in a file.
func (r ring) fits() bool {
	const frame = len(Mark + " Order from : " + " (id 0123456789)")
	return frame+utf8.RuneCountInString(r.caller+r.words) <= maxLine && text.Line(r.words, maxLine) == r.words && !strings.Contains(r.words, "@")
}

// idPattern finds the token at the end of a line.
const idPattern = `\(id ([a-z2-7]{10})\)`

func newToken() string { return strings.ToLower(rand.Text()[:10]) }

func (r ring) insert(tx *hub.Tx, ended hub.Time) error {
	err := tx.Exec(`DELETE FROM ring WHERE unit = $1 AND kind NOT IN ('queued', 'offer', 'obstacle') AND made < $2`, r.unit, tx.Now.Add(-time.Hour))
	if err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO ring VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0)`,
		r.unit, r.token, r.kind, r.caller, r.words, proc.Of(os.Getpid()), tx.Now, ended)
}

// begin waits until nobody else is writing to the unit, and returns it as it then
// stands.
func (r *ring) begin(ctx context.Context, h *hub.Hub) (u unit.Unit, err error) {
	var refusal error // The transaction commits all the same.
	free := until(ctx, leaseTime, func() (free bool) {
		err = h.WriteNoSync(ctx, func(tx *hub.Tx) error {
			ringers, err := hub.All(tx, hub.Value[proc.ID], `SELECT ringer FROM ring WHERE unit = $1 AND ended = 0 AND made > $2`,
				r.unit, tx.Now.Add(-launchTime-leaseTime))
			for _, ringer := range ringers {
				if ringer.Running() {
					return nil
				}
			}
			if free = true; err == nil {
				u, err = unit.Get(tx, r.unit)
			}
			if r.token = newToken(); err == nil && r.kind == bell {
				refusal, err = r.admit(tx, u)
			}
			if err != nil || refusal != nil {
				return err
			}
			return r.insert(tx, 0)
		})
		return free || err != nil
	})
	if !free {
		return u, passing("another process is writing to it")
	}
	r.hooked = r.hooked || r.kind == bell && u.Hooked
	return u, errors.Join(err, refusal)
}

// adopt takes over the line of an earlier bell that is still in the input box, where
// only that same line can be submitted.
func (r *ring) adopt(ctx context.Context, h *hub.Hub, input string) error {
	earlier := *r
	_, id, _ := strings.Cut(squeeze(input), "(id")
	if earlier.token = strings.TrimSuffix(id, ")"); r.kind != bell || len(earlier.token) != len(r.token) || squeeze(earlier.line()) != squeeze(input) {
		return nil
	}
	const rename = `UPDATE ring SET token = $3 WHERE unit = $1 AND token = $2`
	err := h.WriteNoSync(ctx, func(tx *hub.Tx) error {
		return errors.Join(tx.Exec(rename, r.unit, earlier.token, newToken()), tx.Exec(rename, r.unit, r.token, earlier.token))
	})
	if err == nil {
		*r = earlier
	}
	return err
}

// end frees the pane. If this fails, the end of the process does.
func (r ring) end(ctx context.Context, h *hub.Hub, result error) {
	_ = h.WriteNoSync(ctx, func(tx *hub.Tx) error {
		if err := r.release(tx, result); err != nil {
			return err
		}
		if r.kind != bell {
			return nil
		}
		return r.followUp(tx, result)
	})
}

// release keeps the row of a line that was sent, which counts against the budget.
func (r ring) release(tx *hub.Tx, result error) error {
	switch statusOf(result) {
	case Taken:
		return tx.Exec(`UPDATE ring SET ended = $3, taken = $3 WHERE unit = $1 AND token = $2`, r.unit, r.token, tx.Now)
	case Failed:
		return tx.Exec(`UPDATE ring SET ended = $3 WHERE unit = $1 AND token = $2`, r.unit, r.token, tx.Now)
	}
	return tx.Exec(`DELETE FROM ring WHERE unit = $1 AND token = $2`, r.unit, r.token)
}

// followUp says when a bell is next due, and notes what was in its way.
func (r ring) followUp(tx *hub.Tx, result error) error {
	status := statusOf(result)
	if status == Taken {
		if r.hooked { // The hook does the rest.
			return nil
		}
		if err := clearObstacle(tx, r.unit); err != nil {
			return err
		}
		return tx.Exec(`UPDATE unit SET due = 0 WHERE id = $1 AND NOT hooked`, r.unit)
	}
	h := haltOf(result)
	_, failedBefore, err := storedObstacle(tx, r.unit)
	if err != nil {
		return err
	}
	if err := noteObstacle(tx, r.unit, h); err != nil {
		return err
	}
	// The session may be holding a line that was posted. One that was typed gets a second try.
	mayRetry := h.retry && !failedBefore
	if status == Failed && !mayRetry {
		return tx.Exec(`UPDATE unit SET due = 0 WHERE id = $1`, r.unit)
	}
	return postpone(tx, r.unit, retryAfter)
}

func postpone(tx *hub.Tx, id unit.ID, d time.Duration) error {
	return tx.Exec(`UPDATE unit SET due = $2 WHERE id = $1 AND due <> 0`, id, tx.Now.Add(d))
}

func (r ring) isTaken(ctx context.Context, h *hub.Hub) (taken bool) {
	_ = h.Read(ctx, func(tx *hub.Tx) error { // What cannot be read is no proof.
		return tx.Row(`SELECT taken <> 0 FROM ring WHERE unit = $1 AND token = $2`, r.unit, r.token).Scan(&taken)
	})
	return taken
}

// RungSince reports whether a unit has been woken or given an order after a time.
func RungSince(tx *hub.Tx, id unit.ID, t hub.Time) (bool, error) {
	return hub.Value[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM ring WHERE unit = $1 AND made > $2
		AND kind NOT IN ('offer', 'obstacle'))`, id, t))
}

// IsOwn reports whether a prompt is all parley's: one of its lines with nothing typed
// after the id, or a hook's words handed back.
func IsOwn(prompt string) bool {
	return strings.HasPrefix(prompt, Mark) && !regexp.MustCompile(`\A[^\n]*`+idPattern+`\s*\S`).MatchString(prompt)
}

// Order is a nudge whose words a hook has to say.
type Order struct{ From, Words string }

// Receipts are parley's own lines in a prompt.
type Receipts struct {
	// Orders did not fit in their lines, so the hook has to say them.
	Orders []Order
	// inLine are the orders that did.
	inLine []Order
}

// Receive records the one-time ids in a prompt as taken.
func Receive(tx *hub.Tx, u unit.Unit, prompt string) (Receipts, error) {
	var receipts Receipts
	if !strings.Contains(prompt, Mark) {
		return receipts, nil
	}
	for _, found := range regexp.MustCompile(idPattern).FindAllStringSubmatch(prompt, 16) {
		r := ring{unit: u.ID, token: found[1]}
		known, err := hub.Found(tx.Row(`SELECT kind, caller, words FROM ring WHERE unit = $1 AND token = $2 AND taken = 0`,
			r.unit, r.token).Scan(&r.kind, &r.caller, &r.words))
		if err != nil {
			return receipts, err
		}
		if !known {
			continue
		}
		if err := tx.Exec(`UPDATE ring SET taken = $3 WHERE unit = $1 AND token = $2`, r.unit, r.token, tx.Now); err != nil {
			return receipts, err
		}
		switch order := (Order{r.caller, r.words}); {
		case r.kind == nudge && r.fits():
			receipts.inLine = append(receipts.inLine, order)
		case r.kind == nudge:
			receipts.Orders = append(receipts.Orders, order)
		}
	}
	return receipts, nil
}
