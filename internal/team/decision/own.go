package decision

import (
	"slices"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// parleyAddress sends the requests that parley makes for itself, and holds their decisions. No
// caller has this address, so none can word such a request, or spend or relay its decision.
const parleyAddress = "parley/land"

func isParley(u unit.Unit) bool { return u.Kind == unit.Shell && u.Handle == parleyAddress }

// Own is something that parley itself does only with a person's approval. The approval outlasts
// whoever ran the command, and the unit whose work it is about.
type Own struct {
	Action, Target string
	Repository     git.Identity
}

// Standing is how far an approval has got. Both fields are zero if it has yet to be asked for.
type Standing struct {
	// Waiting is the request that has no answer yet.
	Waiting mail.ID
	// Answer is the newest decision, if that is live, or a denial that has not expired.
	Answer Decision
}

// Standing finds the request or the decision.
func (o Own) Standing(tx *hub.Tx) (Standing, error) {
	parley, err := unit.ShellAddress(tx, parleyAddress)
	if err != nil || parley.ID == 0 {
		return Standing{}, err
	}
	waiting, err := o.waiting(tx, parley, func(target string) bool { return target == o.Target })
	if err != nil {
		return Standing{}, err
	}
	if len(waiting) > 0 {
		return Standing{Waiting: waiting[0].ID}, nil
	}
	answers, err := load(tx, `holder = $1 AND action = $2 AND target = $3 ORDER BY id DESC`, parley.ID, o.Action, o.Target)
	if err != nil {
		return Standing{}, err
	}
	newest := slices.IndexFunc(answers, func(d Decision) bool { return d.Repository.Same(o.Repository) })
	if newest < 0 {
		return Standing{}, nil
	}
	answer := answers[newest]
	if answer.State == Live || answer.State == Denied && answer.ExpiresAt > tx.Now {
		return Standing{Answer: answer}, nil
	}
	return Standing{}, nil
}

func (o Own) waiting(tx *hub.Tx, parley unit.Unit, isWanted func(target string) bool) ([]mail.Message, error) {
	requests, err := requestsWhere(tx, Filter{Holder: parley.ID}, func(asked Scope) bool {
		return asked.Action == o.Action && isWanted(asked.Target)
	})
	return slices.DeleteFunc(requests, func(m mail.Message) bool { return !m.Repository.Same(o.Repository) }), err
}

// Ask stores the request, with the draft's subject and body.
func (o Own) Ask(tx *hub.Tx, owners []unit.Unit, d mail.Draft) (mail.Sent, error) {
	parley, err := unit.ShellAddress(tx, parleyAddress)
	if err != nil {
		return mail.Sent{}, err
	}
	if parley.ID == 0 {
		if err := unit.Save(tx, &parley); err != nil {
			return mail.Sent{}, err
		}
	}
	if len(owners) == 0 { // A message needs a recipient. The request is listed all the same.
		owners = []unit.Unit{parley}
	}
	d.Request = mail.Request{Action: o.Action, Target: o.Target}
	return Ask(tx, mail.Sender{From: parley, Repository: o.Repository}, owners, d)
}

// Spend records that the thing has been done, if its decision is live.
func (o Own) Spend(tx *hub.Tx, by event.Author) error {
	standing, err := o.Standing(tx)
	if err != nil || standing.Answer.State != Live {
		return err
	}
	standing.Answer.State = Spent
	return standing.Answer.record(tx, by, StepSpent, unit.Unit{})
}

// Withdraw ends the waiting requests for o's action whose targets no longer need an answer. Each
// gets a decision that is revoked from the start.
func (o Own) Withdraw(tx *hub.Tx, by event.Author, isObsolete func(target string) bool) error {
	parley, err := unit.ShellAddress(tx, parleyAddress)
	if err != nil || parley.ID == 0 {
		return err
	}
	requests, err := o.waiting(tx, parley, isObsolete)
	if err != nil {
		return err
	}
	for _, request := range requests {
		id, err := tx.NextID("decision")
		if err != nil {
			return err
		}
		d := Decision{ID: ID(id), State: Revoked, Request: request.ID, ExpiresAt: tx.Now, Repository: o.Repository, Place: parleyAddress}
		d.Scope = Scope{Action: request.Action, Target: request.Target}
		if err := d.record(tx, by, StepRevoked, parley); err != nil {
			return err
		}
		if err := mail.Withdraw(tx, request.ID); err != nil {
			return err
		}
	}
	return nil
}

// IsAnswered reports whether a request no longer waits for a decision.
func IsAnswered(tx *hub.Tx, request mail.ID) (bool, error) {
	waiting, err := hub.Value[int](tx.Row(`SELECT count(*) FROM approval_request WHERE id = $1 AND waiting`, request))
	return waiting == 0, err
}
