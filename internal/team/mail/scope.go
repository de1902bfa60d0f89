package mail

import (
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// maxCountedElsewhere is how many of the newest unread messages CountElsewhere looks at.
const maxCountedElsewhere = 1000

// CountElsewhere gives how many of a mailbox's unread messages are out of the scope.
func CountElsewhere(tx *hub.Tx, box unit.ID, s git.Scope) (int64, error) {
	if !s.IsLimited() {
		return 0, nil
	}
	args := hub.Args{box}
	newest := `SELECT message FROM delivery WHERE unit = $1 AND acked_at = 0 ORDER BY message DESC` + hub.Limit(maxCountedElsewhere)
	query := `SELECT count(*) FROM (` + newest + `) newest CROSS JOIN message WHERE id = newest.message AND NOT ` + s.Condition(args.Add)
	return hub.Value[int64](tx.Row(query, args...))
}

// SpanRepositories reports whether the messages were sent from more than one repository.
func SpanRepositories(messages []Message) bool {
	var repositories []git.Identity
	for _, m := range messages {
		repositories = append(repositories, m.Repository)
	}
	return git.AreSeveral(repositories)
}
