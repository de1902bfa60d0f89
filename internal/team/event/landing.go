package event

import (
	"encoding/json"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
)

// Landing is an event of the type Landed.
type Landing struct {
	At         hub.Time     `json:"-"`
	Repository git.Identity `json:"-"`
	Branch     string       `json:"branch"`
	Onto       string       `json:"onto"`
	SHA        string       `json:"sha"`
}

// BranchesLandedSince gives the landings of branches that were no task's.
func BranchesLandedSince(tx *hub.Tx, start hub.Time, scope git.Scope) ([]Landing, error) {
	scan := func(row hub.Row) (Landing, error) {
		var l Landing
		var data []byte
		if err := row.Scan(&l.At, &l.Repository, &data); err != nil {
			return Landing{}, err
		}
		err := json.Unmarshal(data, &l)
		return l, err
	}
	const firstOfTheDay = `(SELECT id FROM event WHERE day >= $3 ORDER BY day, id LIMIT 1)` // No index has the time.
	args := hub.Args{Landed, start, dayOf(start.UTC())}
	inScope := scope.Condition(args.Add)
	return hub.All(tx, scan, `SELECT t, repository, data FROM event
		WHERE op = $1 AND id >= `+firstOfTheDay+` AND t >= $2 AND task = '' AND `+inScope, args...)
}
