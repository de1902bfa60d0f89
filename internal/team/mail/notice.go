package mail

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Notice is something that parley tells about a unit, in that unit's name.
type Notice string

// The notices.
const (
	Blocked Notice = "blocked" // at a dialog
	Exited  Notice = "exited"
	Quiet   Notice = "quiet"   // its turn ended with no report on its brief
	Flooded Notice = "flooded" // it has been rung too often; this goes to the owners
	// Unwakeable says that its mail waits for a reason that will not clear by itself.
	Unwakeable Notice = "unwakeable"
	// OrderInDoubt says that a turn was cut short before the model was seen to have an order.
	OrderInDoubt Notice = "order-in-doubt"
)

// TellParent mails a child's parent, if it has one, on the thread of the brief.
// detail is what the dialog asks, or the child's last message.
func TellParent(tx *hub.Tx, child unit.Unit, notice Notice, detail string) error {
	if child.Parent == 0 || child.Kind == unit.Cold {
		return nil
	}
	parent, err := unit.Get(tx, child.Parent)
	if err != nil {
		return err
	}
	d := Draft{Thread: child.Thread, Request: Request{Notice: notice}}
	switch detail = text.Cut(text.Clean(detail), openingSize); notice {
	case Blocked:
		d.Subject = child.Handle + " is blocked at a dialog"
		d.Body = "It waits for a person to answer: " + detail
	case Exited:
		d.Subject = child.Handle + " has exited"
		d.Body = "To bring it back: parley unit resume " + child.Handle
	case Quiet:
		d.Subject = child.Handle + " ended its turn without reporting"
		d.Body = "It left no last message."
		if detail != "" {
			d.Body = "Its last message:\n" + detail
		}
	}
	_, err = Store(tx, Sender{From: child}, []unit.Unit{parent}, d)
	return err
}

// TellUnwakeable mails a unit's parent, or the owners if it has none, why its mail waits
// and what would mend that.
func TellUnwakeable(tx *hub.Tx, u unit.Unit, reason, fix string) error {
	return tellParentOrOwners(tx, u, Unwakeable, "cannot be woken", "Its mail is waiting, because "+reason+".\nTo fix that, "+fix)
}

// TellOrderInDoubt mails a unit's parent, or the owners if it has none, an order that may
// not have reached its model.
func TellOrderInDoubt(tx *hub.Tx, u unit.Unit, from, order string) error {
	body := "Its turn was cut short, perhaps before the model had this order from " + from + ":\n" + text.Clean(order) +
		"\nparley does not repeat an order. To see what was done: parley unit read " + u.Handle
	return tellParentOrOwners(tx, u, OrderInDoubt, "may have missed an order", body)
}

func tellParentOrOwners(tx *hub.Tx, u unit.Unit, notice Notice, what, body string) error {
	to, err := parentOrOwners(tx, u)
	if err != nil || len(to) == 0 {
		return err
	}
	_, err = Store(tx, Sender{From: u}, to, Draft{Thread: u.Thread, Request: Request{Notice: notice}, Subject: u.Handle + " " + what, Body: body})
	return err
}

func parentOrOwners(tx *hub.Tx, u unit.Unit) ([]unit.Unit, error) {
	if u.Parent == 0 {
		return unit.Owners(tx)
	}
	parent, err := unit.Get(tx, u.Parent)
	return []unit.Unit{parent}, err
}
