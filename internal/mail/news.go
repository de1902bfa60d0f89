package mail

import (
	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/unit"
)

// News is what a viewer has to be told about a mailbox.
type News struct {
	Box unit.Unit
	// Messages are unread, and new to the viewer. There may be more of these
	// than are given.
	Messages []Message
	Unread   int64 // in all, the messages included
	// Unsaid is how many of the last messages there was no room to show.
	Unsaid int

	viewer unit.ID
	last   ID // the newest that is unread
}

// Unfinished reports whether the unsaid messages will be new next time too. They
// will unless they are an owner's, or the start of a backlog longer than the limit.
func (n News) Unfinished() bool {
	return n.Unsaid > 0 && n.Box.Kind != unit.Owner && n.Messages[len(n.Messages)-1].ID == n.last
}

// The viewers that are not units.
const (
	// RunLog is the output of `parley run`, which a model started by that run
	// does not see.
	RunLog unit.ID = 0
	// Notifier is the owner's notify command.
	Notifier unit.ID = -1
)

// NewsFor gives up to limit unread messages that the viewer has not been shown. An
// owner's are the newest, and leave out the viewer's own; a unit's are the oldest.
func NewsFor(tx *hub.Tx, viewer unit.ID, box unit.Unit, limit int) (News, error) {
	news := News{Box: box, viewer: viewer}
	counts, err := Count(tx, box.ID, "", 0)
	if news.Unread = counts.Unread; err != nil || news.Unread == 0 {
		return news, err
	}
	order, own := `message`, unit.ID(0)
	if box.Kind == unit.Owner {
		order, own = `message DESC`, viewer
		if counts, err = Count(tx, box.ID, "", own); err != nil {
			return news, err
		}
		news.Unread -= counts.Unread
	}
	var shown ID
	err = tx.Row(`SELECT coalesce((SELECT message FROM shown WHERE viewer = $1 AND unit = $2), 0),
		(SELECT max(message) FROM delivery WHERE unit = $2 AND acked_at = 0)`, viewer, box.ID).Scan(&shown, &news.last)
	if err != nil || news.last <= shown {
		return news, err
	}
	news.Messages, err = selection{
		ids: `SELECT message FROM delivery CROSS JOIN message WHERE unit = $1 AND acked_at = 0 AND message > $2
			AND id = message AND sender <> $3 ORDER BY ` + order + hub.Limit(limit),
		args: hub.Args{box.ID, shown, own}, box: box.ID, own: true, brief: true,
	}.all(tx)
	return news, err
}

// MarkShown records that the viewer was shown the messages, and unless the news is
// unfinished told of the rest, so that none is ever announced to it as new again.
func (n News) MarkShown(tx *hub.Tx) error {
	if len(n.Messages) == 0 {
		return nil
	}
	if n.Unfinished() {
		n.last = n.Messages[len(n.Messages)-n.Unsaid].ID - 1
	}
	for _, m := range n.Messages[:len(n.Messages)-n.Unsaid] {
		err := tx.Exec(`UPDATE delivery SET shown_at = $1 WHERE message = $2 AND unit = $3 AND shown_at = 0`, tx.Now, m.ID, n.Box.ID)
		if err != nil {
			return err
		}
	}
	return tx.Exec(`INSERT INTO shown VALUES ($1, $2, $3) ON CONFLICT (viewer, unit) DO UPDATE SET message = $3`, n.viewer, n.Box.ID, n.last)
}
