package status

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// maxNamesInMail is how many files a notice of an overlap names.
const maxNamesInMail = 20

// overlapNotice is what one unit is to be told of another.
type overlapNotice struct {
	to, about unit.Unit
	files     []string
}

// key is the same for every overlap of the two, so that the unit is told only once.
func (n overlapNotice) key() string { return "parley overlap " + n.to.ID.String() }

func (n overlapNotice) draft() mail.Draft {
	return mail.Draft{
		Subject: n.about.Handle + " is changing the same files as you",
		Body: "Both your work and that of " + n.about.Handle + ", on " + n.about.Worktree.Branch + ", touch: " +
			listSome(n.files, maxNamesInMail),
		Key:     n.key(),
		Quiet:   true,
		Request: mail.Request{Notice: mail.Overlap},
	}.WithNext("Whichever lands second may conflict, so keep your changes there small. This needs no reply, and is said once.",
		"To see how both stand: parley status")
}

// TellOverlaps tells each of two units whose work overlaps, unless it has been told. It wakes
// nobody, and writes nothing if there is nothing new.
func (s Survey) TellOverlaps(ctx context.Context, h *hub.Hub) error {
	var notices []overlapNotice
	for _, p := range s.pairs {
		notices = append(notices,
			overlapNotice{to: s.units[p.first], about: s.units[p.second], files: p.files},
			overlapNotice{to: s.units[p.second], about: s.units[p.first], files: p.files})
	}
	notices = slices.DeleteFunc(notices, func(n overlapNotice) bool {
		isBeingSetUp := n.to.Pending != unit.NoOperation || n.about.Pending != unit.NoOperation
		return n.to.Kind != unit.Session || !n.to.Live() || isBeingSetUp
	})
	if len(notices) == 0 {
		return nil
	}
	notices, err := hub.ReadValue(ctx, h, func(tx *hub.Tx) ([]overlapNotice, error) { return untold(tx, notices) })
	if err != nil || len(notices) == 0 {
		return err
	}
	return h.Write(ctx, func(tx *hub.Tx) error {
		due, err := untold(tx, notices) // Another process may have been first.
		if err != nil {
			return err
		}
		for _, n := range due {
			if _, err := mail.Store(tx, mail.Sender{From: n.about}, []unit.Unit{n.to}, n.draft()); err != nil {
				return err
			}
		}
		return nil
	})
}

func untold(tx *hub.Tx, notices []overlapNotice) ([]overlapNotice, error) {
	keysOf := map[unit.ID][]string{}
	var due []overlapNotice
	for _, n := range notices {
		if _, known := keysOf[n.about.ID]; !known {
			keys, err := mail.KeysUsedBy(tx, n.about.ID)
			if err != nil {
				return nil, err
			}
			keysOf[n.about.ID] = keys
		}
		if !slices.Contains(keysOf[n.about.ID], n.key()) {
			due = append(due, n)
		}
	}
	return due, nil
}
