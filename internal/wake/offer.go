package wake

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/unit"
)

// offer is what a hook has printed for the model. That is no proof that the model had it,
// so it is kept until a later hook shows that the model has run. If the turn ends first,
// all of it is new again.
type offer struct {
	Mail   []mail.Offer
	Orders []Order
	Intro  bool // it told the model who it is
	Rung   bool // parley began the turn
}

var errCutShort = halt{
	status: Failed,
	reason: "its last wake-up ended before the model answered",
	fix:    "look at its pane (parley unit focus UNIT) for an API error, or for a prompt hook that rejected the turn; then type any prompt",
}

// Offer records that a hook is printing all of it, and the introduction if u needs one.
// The caller saves u.
func (w Waiting) Offer(tx *hub.Tx, u *unit.Unit, receipts Receipts) error {
	o := offer{Orders: slices.Concat(w.Orders, receipts.inLine), Intro: !u.Oriented, Rung: receipts.any}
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

// add stores o, after any offer that the turn has carried over.
func (o offer) add(tx *hub.Tx, id unit.ID) error {
	earlier, _, err := takeOffer(tx, id)
	if err != nil {
		return err
	}
	both := offer{
		Mail: slices.Concat(earlier.Mail, o.Mail), Orders: slices.Concat(earlier.Orders, o.Orders),
		Intro: earlier.Intro || o.Intro, Rung: earlier.Rung || o.Rung,
	}
	return ring{unit: id, kind: offered, token: string(offered), words: text.JSON(both)}.insert(tx, tx.Now)
}

// takeOffer removes a unit's offer, if it has one.
func takeOffer(tx *hub.Tx, id unit.ID) (o offer, found bool, err error) {
	var stored string
	found, err = hub.Found(tx.Row(`SELECT words FROM ring WHERE unit = $1 AND token = 'offer'`, id).Scan(&stored))
	if !found {
		return o, false, err
	}
	if err := tx.Exec(`DELETE FROM ring WHERE unit = $1 AND token = 'offer'`, id); err != nil {
		return o, false, err
	}
	if json.Unmarshal([]byte(stored), &o) != nil { // A damaged row must not fail every later hook.
		o = offer{}
	}
	return o, true, nil
}

// Confirm records that the model has run since the last hook, and so had what that said.
func Confirm(tx *hub.Tx, id unit.ID) error {
	o, found, err := takeOffer(tx, id)
	if !found {
		return err
	}
	for _, offered := range o.Mail {
		if err := offered.Confirm(tx); err != nil {
			return err
		}
	}
	return clearObstacle(tx, id)
}

// Superseded takes back what the last hook said, now that another prompt has come first.
// Some harnesses hand a Stop hook's words back as that prompt, and then the offer stands.
// The caller saves u.
func Superseded(tx *hub.Tx, u *unit.Unit, prompt string) error {
	firstLine, _, _ := strings.Cut(prompt, "\n")
	if strings.HasPrefix(prompt, Mark) && !regexp.MustCompile(idPattern).MatchString(firstLine) {
		return nil
	}
	_, err := withdraw(tx, u)
	return err
}

// Interrupted takes back what the last hook said, now that the turn has ended with no word
// from the model. The unit is rung for it, unless that was a wake-up already: a second
// would end the same way, or undo a person's Escape. The caller saves u.
func Interrupted(tx *hub.Tx, u *unit.Unit) error {
	o, err := withdraw(tx, u)
	if err != nil || len(o.Mail) == 0 && len(o.Orders) == 0 {
		return err
	}
	if o.Rung {
		return noteObstacle(tx, u.ID, errCutShort)
	}
	u.Due = tx.Now
	return nil
}

func withdraw(tx *hub.Tx, u *unit.Unit) (offer, error) {
	o, found, err := takeOffer(tx, u.ID)
	if !found {
		return o, err
	}
	for _, offered := range slices.Backward(o.Mail) {
		if err := offered.Withdraw(tx); err != nil {
			return o, err
		}
	}
	for _, order := range o.Orders {
		if err := order.queue(tx, u.ID); err != nil {
			return o, err
		}
	}
	if o.Intro {
		u.Oriented = false
	}
	return o, nil
}
