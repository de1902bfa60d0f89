package wake

import (
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Glance is one query's answer to "is anything waiting for this session?". Most hooks find
// nothing, and then need no other query, which matters when the hub is across a network.
type Glance struct {
	hasOfferOrOrder bool
	hasOwnMail      bool
	hasOwnersMail   bool
}

// Query fills in g for the unit of a hook's session.
func (g *Glance) Query(harnessName string, call harness.Call) hub.Query {
	const self = unit.IDBySessionSQL
	hasMail := func(mailboxes string) string {
		if call.Moment == harness.Prompt { // A prompt is also reminded of mail that was shown before.
			return mail.HasUnreadSQL(mailboxes)
		}
		return mail.HasNewsSQL(self, mailboxes)
	}
	return hub.Query{
		SQL: `SELECT EXISTS (SELECT 1 FROM offer WHERE unit = ` + self + `) OR EXISTS (SELECT 1 FROM queued_order WHERE unit = ` + self + `), ` +
			hasMail(`SELECT `+self+` AS id`) + `, ` + hasMail(unit.OwnerIDsSQL),
		Args: []any{harnessName, call.Session},
		Each: func(row hub.Row) error { return row.Scan(&g.hasOfferOrOrder, &g.hasOwnMail, &g.hasOwnersMail) },
	}
}

// FoundNothingFor reports whether u has no offer to resolve, and an empty backlog.
func (g Glance) FoundNothingFor(u unit.Unit) bool {
	hasMail := g.hasOwnMail || g.hasOwnersMail && seesOwnersMail(u)
	return !g.hasOfferOrOrder && !hasMail
}
