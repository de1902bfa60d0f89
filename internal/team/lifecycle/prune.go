package lifecycle

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Prune forgets the units that have exited and that nobody still needs, and lists them.
// A session that is taken up again later comes back all the same.
func Prune(tx *hub.Tx) ([]unit.Unit, error) {
	units, err := unit.List(tx, unit.Everyone)
	if err != nil {
		return nil, err
	}
	var forgotten []unit.Unit
	for _, u := range units {
		needed, err := isStillNeeded(tx, u)
		if err != nil {
			return nil, err
		}
		if needed {
			continue
		}
		if err := Apply(tx, &u, unit.Input{Trigger: unit.Pruned}); err != nil {
			return nil, err
		}
		forgotten = append(forgotten, u)
	}
	return forgotten, nil
}

func isStillNeeded(tx *hub.Tx, u unit.Unit) (bool, error) {
	switch {
	case u.Live(), u.Pending != unit.NoOperation, u.NeedsClosing():
		return true, nil
	case u.Exit().Reason == unit.ExitClosed: // Nobody is going to read its mail.
		return !u.Worktree.IsZero() && (u.Elsewhere() || u.Worktree.Exists()), nil
	case !u.Worktree.IsZero():
		return true, nil
	}
	counts, err := mail.Count(tx, u.ID, "", 0)
	return counts.Unread > 0, err
}
