package mail

import (
	"cmp"
	"math"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// FindThread gives the name of a thread that has mail. The id of a message will do for the
// name of its thread.
func FindThread(tx *hub.Tx, name string) (string, error) {
	if err := checkThread(name); err != nil {
		return "", err
	}
	var id ID
	if strings.HasPrefix(name, "m") {
		id, _ = ParseID(name) // No message has the id 0.
	}
	thread, err := hub.Value[string](tx.Row(`SELECT coalesce(
		(SELECT thread FROM message WHERE thread = $1 LIMIT 1), (SELECT thread FROM message WHERE id = $2), '')`, name, id))
	if err != nil {
		return "", err
	}
	if thread == "" {
		return "", noThread(name)
	}
	return thread, nil
}

// FindOwnThread is FindThread among the threads on which a mailbox has sent or received mail.
func FindOwnThread(tx *hub.Tx, box unit.ID, name string) (string, error) {
	thread, err := FindThread(tx, name)
	if err != nil {
		return "", err
	}
	takesPart, err := hub.Value[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM mailbox_count WHERE unit = $1 AND thread = $2)
		OR EXISTS (SELECT 1 FROM message WHERE sender = $1 AND thread = $2)`, box, thread))
	if err != nil {
		return "", err
	}
	if !takesPart {
		return "", noThread(name)
	}
	return thread, nil
}

func noThread(name string) error {
	return fault.New(fault.NotFound, "there is no thread %q", name).WithHint("see the threads in: parley mail inbox, and parley mail sent")
}

// Thread shows a conversation as a mailbox sees it: all of it, or its last p.Limit messages.
// What the reader itself sent or received is shown even if it is out of the page's scope.
func Thread(tx *hub.Tx, box, reader unit.ID, thread string, p Page, show Show) error {
	args := hub.Args{thread}
	conditions := `thread = $1`
	if p.scope.IsLimited() {
		self := args.Add(reader)
		isSent := `sender = ` + self + ` OR via <> 0 AND via = ` + self
		isReceived := `EXISTS (SELECT 1 FROM delivery WHERE message = id AND unit = ` + self + `)`
		conditions += ` AND (` + p.scope.Condition(args.Add) + ` OR ` + isSent + ` OR ` + isReceived + `)`
	}
	return selection{
		ids:      `SELECT id FROM message WHERE ` + conditions + ` ORDER BY id DESC` + hub.Limit(cmp.Or(p.Limit, math.MaxInt)),
		args:     args,
		box:      box,
		excerpts: p.Excerpts,
	}.each(tx, show)
}
