package wake

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// offer is what a hook has printed for the model. That is no proof that the model had it,
// so it is kept until a later hook shows that the model has run. If the turn ends first,
// its mail is new again.
type offer struct {
	Mail   []mail.Offer
	Orders []Order
	Intro  bool // it told the model who it is
	// WithTool is the session in which it was added to a tool's result, if it was. The
	// next tool call may be part of the same answer, and so proves nothing.
	WithTool string
	// Turn is the one that it began or held back, if it did and the harness names turns.
	Turn string
}

var errCutShort = halt{
	status: Failed,
	reason: "its last turn was cut short, perhaps before the model had that mail",
	fix:    "look at its pane (parley unit focus UNIT) for an interruption, an API error or a prompt hook that rejected the turn; then type any prompt",
}

// Offer records that a hook is printing all of it, and the introduction if u needs one.
// The caller saves u.
func (w Waiting) Offer(tx *hub.Tx, u *unit.Unit, call harness.Call, receipts Receipts) error {
	o := offer{Orders: slices.Concat(w.Orders, receipts.inLine), Intro: !u.Oriented}
	switch call.Moment {
	case harness.Tool:
		o.WithTool = u.Session
	case harness.Prompt, harness.Stop:
		o.Turn = call.Turn
	}
	u.Oriented = true
	if !slices.ContainsFunc(w.News, mail.News.Unfinished) {
		u.Due = 0
	}
	for _, news := range w.News {
		if len(news.Messages) == 0 {
			continue
		}
		offered, err := news.Offer(tx)
		if err != nil {
			return err
		}
		o.Mail = append(o.Mail, offered)
	}
	if len(w.Orders) > 0 {
		if err := tx.Exec(`DELETE FROM ring WHERE unit = $1 AND kind = 'queued'`, u.ID); err != nil {
			return err
		}
	}
	if len(o.Mail) == 0 && len(o.Orders) == 0 && !o.Intro {
		return nil
	}
	return o.add(tx, u.ID)
}

// add stores o, after any offer that still stands.
func (o offer) add(tx *hub.Tx, id unit.ID) error {
	earlier, found, err := loadOffer(tx, id)
	if err != nil {
		return err
	}
	if found {
		if err := deleteOffer(tx, id); err != nil {
			return err
		}
	}
	o.Mail = slices.Concat(earlier.Mail, o.Mail)
	o.Orders = slices.Concat(earlier.Orders, o.Orders)
	o.Intro = o.Intro || earlier.Intro
	return ring{unit: id, kind: offered, token: string(offered), words: text.JSON(o)}.insert(tx, tx.Now)
}

func loadOffer(tx *hub.Tx, id unit.ID) (o offer, found bool, err error) {
	var stored string
	found, err = hub.Found(tx.Row(`SELECT words FROM ring WHERE unit = $1 AND token = 'offer'`, id).Scan(&stored))
	if found && json.Unmarshal([]byte(stored), &o) != nil { // A damaged row must not fail every later hook.
		o = offer{}
	}
	return o, found, err
}

func deleteOffer(tx *hub.Tx, id unit.ID) error {
	return tx.Exec(`DELETE FROM ring WHERE unit = $1 AND token = 'offer'`, id)
}

// SettleOffer decides, at a hook, whether the model had what an earlier one said. The
// caller saves u.
func SettleOffer(tx *hub.Tx, u *unit.Unit, call harness.Call) error {
	o, found, err := loadOffer(tx, u.ID)
	if !found {
		return err
	}
	switch call.Moment {
	case harness.Stop, harness.Tool, harness.Blocked:
		if o.Turn != "" && call.Turn != "" && o.Turn != call.Turn { // Its own turn never ran.
			u.Due = tx.Now // This hook may be one that cannot say it again.
			return o.withdraw(tx, u)
		}
		if call.Moment == harness.Stop || o.WithTool == "" {
			return o.confirm(tx, u.ID)
		}
	case harness.Prompt, harness.Mute:
		// A tool's result stays in the conversation. A prompt that was vetoed does not.
		if o.WithTool != u.Session && !isHandedBack(call.Text) {
			return o.withdraw(tx, u)
		}
	case harness.Idle:
		return o.cutShort(tx, u)
	}
	return nil
}

// MayBeTypedAhead reports whether a prompt may have been typed during a turn. The person
// can still take such a prompt back, so nothing is added to it, and it settles no offer.
// The next hook of whichever turn is running does both.
func MayBeTypedAhead(u unit.Unit, call harness.Call) bool {
	inTurn := u.Reported == unit.Busy || u.Reported == unit.Blocked
	return call.Moment == harness.Prompt && call.Turn != "" && inTurn && !strings.Contains(call.Text, Mark)
}

// isHandedBack reports whether a prompt is a Stop hook's own words, which some harnesses
// pass on in this way.
func isHandedBack(prompt string) bool {
	firstLine, _, _ := strings.Cut(prompt, "\n")
	return strings.HasPrefix(prompt, Mark) && !regexp.MustCompile(idPattern).MatchString(firstLine)
}

func (o offer) confirm(tx *hub.Tx, id unit.ID) error {
	for _, offered := range o.Mail {
		if err := offered.Confirm(tx); err != nil {
			return err
		}
	}
	return tx.Exec(`DELETE FROM ring WHERE unit = $1 AND token IN ('offer', 'obstacle')`, id)
}

// cutShort withdraws an offer whose turn has ended with no word from the model. The unit
// is not rung for it: that turn would end the same way, or undo a person's Escape.
func (o offer) cutShort(tx *hub.Tx, u *unit.Unit) error {
	if err := o.withdraw(tx, u); err != nil || len(o.Mail) == 0 {
		return err
	}
	return noteObstacle(tx, u.ID, errCutShort)
}

// withdraw makes the mail new again. An order is not repeated, since it may have been
// carried out, or stopped on purpose; whoever directs the unit is told instead.
func (o offer) withdraw(tx *hub.Tx, u *unit.Unit) error {
	for _, offered := range slices.Backward(o.Mail) {
		if err := offered.Withdraw(tx); err != nil {
			return err
		}
	}
	for _, order := range o.Orders {
		if err := mail.TellOrderInDoubt(tx, *u, order.From, order.Words); err != nil {
			return err
		}
	}
	if o.Intro {
		u.Oriented = false
	}
	return deleteOffer(tx, u.ID)
}
