package wake

import (
	"encoding/json"
	"slices"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// offer is what a hook has printed for the model. That is no proof that the model had it,
// so it is kept until a later hook shows that the model has run. If the turn ends first,
// its mail is new again. It is stored as JSON, under these names.
type offer struct {
	Mail   []mail.Offer
	Orders []Order
	// Intro is set if it told the model who it is.
	Intro bool
	// WithTool is the session in which it was added to a tool's result, if it was. The next
	// tool call may be part of the same answer, and so proves nothing.
	WithTool string
	// Turn is the turn that it began or held back, if it did and the harness names turns.
	Turn string
}

var turnCutShort = result{
	status: Failed,
	reason: "its last turn was cut short, perhaps before the model had that mail",
	fix: "look at its pane (parley unit focus UNIT) for an interruption, an API error or a prompt hook that rejected the turn; " +
		"then type any prompt",
}

// Offer records that a hook is printing the backlog, the orders that the prompt carried,
// and the introduction if u needs one. The caller saves u.
func (b Backlog) Offer(tx *hub.Tx, u *unit.Unit, call harness.Call, received Received) error {
	shownOrders := b.Orders[:len(b.Orders)-b.OmittedOrders]
	if err := dequeueOrders(tx, u.ID, len(shownOrders)); err != nil {
		return err
	}
	o := offer{Orders: slices.Concat(shownOrders, received.TooLong, received.inLine), Intro: !u.IntroSent}
	switch call.Moment {
	case harness.Tool:
		o.WithTool = u.Session
	case harness.Prompt, harness.Stop:
		o.Turn = call.Turn
	}
	for _, news := range b.News {
		if len(news.Messages) == 0 {
			if err := news.PassOver(tx); err != nil {
				return err
			}
			continue
		}
		offered, err := news.Offer(tx)
		if err != nil {
			return err
		}
		o.Mail = append(o.Mail, offered)
	}

	if len(o.Orders) > 0 {
		u.TakeOrder()
	}
	u.IntroSent = true
	isAllShown := b.OmittedOrders == 0 && !slices.ContainsFunc(b.News, mail.News.Unfinished)
	if isAllShown {
		u.WakeAt = 0
	}
	if len(o.Mail) == 0 && len(o.Orders) == 0 && !o.Intro {
		return nil
	}
	return o.add(tx, u.ID)
}

// add stores o, joined to any offer that still stands.
func (o offer) add(tx *hub.Tx, id unit.ID) error {
	earlier, _, err := loadOffer(tx, id)
	if err != nil {
		return err
	}
	o.Mail = slices.Concat(earlier.Mail, o.Mail)
	o.Orders = slices.Concat(earlier.Orders, o.Orders)
	o.Intro = o.Intro || earlier.Intro
	return tx.Exec(`INSERT INTO offer (unit, content) VALUES ($1, $2) ON CONFLICT (unit) DO UPDATE SET content = excluded.content`,
		id, text.JSON(o))
}

func loadOffer(tx *hub.Tx, id unit.ID) (o offer, found bool, err error) {
	var content string
	found, err = hub.Found(tx.Row(`SELECT content FROM offer WHERE unit = $1`, id).Scan(&content))
	if found && json.Unmarshal([]byte(content), &o) != nil { // A damaged row must not fail every later hook.
		o = offer{}
	}
	return o, found, err
}

func deleteOffer(tx *hub.Tx, id unit.ID) error {
	return tx.Exec(`DELETE FROM offer WHERE unit = $1`, id)
}

func unitsWithOffers(tx *hub.Tx) ([]unit.ID, error) {
	return hub.All(tx, hub.Value[unit.ID], `SELECT unit FROM offer`)
}

// ResolveOffer decides, at a hook, whether the model had what an earlier hook printed. The
// caller saves u.
func ResolveOffer(tx *hub.Tx, u *unit.Unit, call harness.Call) error {
	o, found, err := loadOffer(tx, u.ID)
	if !found {
		return err
	}
	switch call.Moment {
	case harness.Stop, harness.Tool, harness.Blocked:
		return o.resolveInTurn(tx, u, call)
	case harness.Prompt, harness.PromptWithoutContext:
		// A tool's result stays in the conversation. A prompt that was rejected does not.
		if o.WithTool != u.Session && !isStopHookText(call.Text) {
			return o.withdraw(tx, u)
		}
	case harness.Idle:
		// After a limit it stands until the unit carries on, which may be by repeating the same request.
		willCarryOn := call.Limit.Hit || waitsOutLimit(*u) && !u.Interrupted
		if !willCarryOn {
			return o.cutShort(tx, u)
		}
	}
	return nil
}

// resolveInTurn is for a hook that shows that a model is running.
func (o offer) resolveInTurn(tx *hub.Tx, u *unit.Unit, call harness.Call) error {
	itsTurnNeverRan := o.Turn != "" && call.Turn != "" && o.Turn != call.Turn
	if itsTurnNeverRan {
		u.WakeAt = tx.Now // This hook may be one that cannot say it again.
		return o.withdraw(tx, u)
	}
	if call.Moment == harness.Stop || o.WithTool == "" {
		return o.confirm(tx, u.ID)
	}
	return nil
}

func (o offer) confirm(tx *hub.Tx, id unit.ID) error {
	for _, offered := range o.Mail {
		if err := offered.Confirm(tx); err != nil {
			return err
		}
	}
	if err := clearObstacle(tx, id); err != nil {
		return err
	}
	return deleteOffer(tx, id)
}

// cutShort withdraws an offer whose turn has ended with no word from the model. The unit is
// not woken for it: that turn would end the same way, or undo a person's Escape.
func (o offer) cutShort(tx *hub.Tx, u *unit.Unit) error {
	if u.Recorded() == unit.Limited { // The limit has set its wake-up, which now stands only for other mail.
		backlog, err := LoadBacklog(tx, *u, "")
		if err != nil {
			return err
		}
		if !backlog.isWorthATurn() {
			u.WakeAt = 0
		}
	}
	if err := o.withdraw(tx, u); err != nil {
		return err
	}
	if len(o.Mail) == 0 || u.Interrupted {
		return nil
	}
	return recordObstacle(tx, u.ID, turnCutShort)
}

// withdraw makes the mail new again. An order is not repeated, since it may have been
// carried out, or stopped on purpose; whoever directs the unit is told instead. Only one whose
// request a limit refused is queued again.
func (o offer) withdraw(tx *hub.Tx, u *unit.Unit) error {
	for _, offered := range slices.Backward(o.Mail) {
		if err := offered.Withdraw(tx); err != nil {
			return err
		}
	}
	wasRefused := waitsOutLimit(*u) && !u.Interrupted && o.WithTool == ""
	for _, order := range o.Orders {
		if wasRefused && queueOrder(tx, u.ID, order) == nil {
			continue
		}
		if _, err := mail.Tell(tx, *u, orderInDoubtNotice(*u, order)); err != nil {
			return err
		}
	}
	if o.Intro {
		u.IntroSent = false
	}
	return deleteOffer(tx, u.ID)
}

func orderInDoubtNotice(u unit.Unit, order Order) mail.Draft {
	return mail.Draft{
		Subject: u.Handle + " may have missed an order",
		Body:    "Its turn was cut short, perhaps before the model had this order from " + order.From + ":\n" + text.Clean(order.Words),
		Request: mail.Request{Notice: mail.OrderInDoubt},
	}.WithNext("parley does not repeat an order. To see what was done: parley unit read " + u.Handle)
}
