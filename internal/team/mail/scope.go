package mail

import (
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// maxCountedElsewhere is how many of the newest unread messages CountElsewhere looks at.
const maxCountedElsewhere = 1000

// Scope limits what a reader is shown, by where each message was sent from. The zero Scope
// has no limit.
type Scope struct {
	isLimited  bool
	repository git.Identity
}

// Within is the scope of one repository, or of none. Any scope takes in the mail that was sent
// from outside every repository.
func Within(repository git.Identity) Scope { return Scope{isLimited: true, repository: repository} }

// Includes reports whether mail from a repository is in the scope.
func (s Scope) Includes(repository git.Identity) bool {
	return !s.isLimited || repository == "" || s.repository.Same(repository)
}

// condition is Includes for a row of the message table.
func (s Scope) condition(args *hub.Args) string {
	if !s.isLimited {
		return `TRUE`
	}
	return `(repository = '' OR ` + s.repository.SameSQL(`repository`, args.Add) + `)`
}

// CountElsewhere gives how many of a mailbox's unread messages are out of the scope.
func (s Scope) CountElsewhere(tx *hub.Tx, box unit.ID) (int64, error) {
	if !s.isLimited {
		return 0, nil
	}
	args := hub.Args{box}
	newest := `SELECT message FROM delivery WHERE unit = $1 AND acked_at = 0 ORDER BY message DESC` + hub.Limit(maxCountedElsewhere)
	query := `SELECT count(*) FROM (` + newest + `) newest CROSS JOIN message WHERE id = newest.message AND NOT ` + s.condition(&args)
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
