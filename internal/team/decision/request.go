package decision

import (
	"math"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Ask stores a draft. If the draft asks for approval, Ask checks it and records the request too.
func Ask(tx *hub.Tx, sender mail.Sender, to []unit.Unit, d mail.Draft) (mail.Sent, error) {
	if !d.AsksApproval() {
		return mail.Store(tx, sender, to, d)
	}
	if err := d.Check(); err != nil {
		return mail.Sent{}, err
	}
	sent, err := mail.Store(tx, sender, to, d)
	if err != nil {
		return mail.Sent{}, err
	}
	return sent, tx.Exec(`INSERT INTO approval_request (id, sender, waiting) VALUES ($1, $2, TRUE)`, sent.ID, sender.From.ID)
}

// answerSQL is a query for the decision that answers a row of approval_request. The test for
// zero lets it use the partial index.
const answerSQL = `SELECT 1 FROM decision WHERE decision.request = approval_request.id AND decision.request <> 0`

const waitingIDs = `SELECT id FROM approval_request WHERE waiting`

// WaitingQuery lists, as part of a batch, the ids of the requests for approval that no decision answers.
func WaitingQuery(found *[]mail.ID) hub.Query {
	return hub.Collect(found, hub.Value[mail.ID], waitingIDs)
}

// CanApprove reports whether a request can get a live decision. Any can be denied.
func CanApprove(request mail.Message, asker unit.Unit) bool {
	isUsable := Scope{Action: request.Action, Target: request.Target}.Check() == nil
	return isUsable && (CanHold(asker) || isParley(asker))
}

// Unanswered gives the newest requests for approval that no decision answers, from one unit
// if sender is not zero.
func Unanswered(tx *hub.Tx, sender unit.ID, limit int) ([]mail.Message, error) {
	ids, err := hub.All(tx, hub.Value[mail.ID], waitingIDs+` AND (sender = $1 OR $1 = 0) ORDER BY id DESC`+hub.Limit(limit), sender)
	if err != nil {
		return nil, err
	}
	return mail.Openings(tx, ids)
}

// everyRequest is a limit that leaves out no request.
const everyRequest = math.MaxInt32

// Requests is Unanswered for a filter, whose Holder is the unit that asked.
func Requests(tx *hub.Tx, f Filter) ([]mail.Message, error) {
	limit := f.Limit
	if f.Reader.Scope.IsLimited() {
		limit = everyRequest
	}
	requests, err := Unanswered(tx, f.Holder, limit)
	if err != nil {
		return nil, err
	}
	requests = slices.DeleteFunc(requests, func(m mail.Message) bool { return !f.Reader.seesRequest(m) })
	return requests[max(0, len(requests)-f.Limit):], nil
}

func (r Reader) seesRequest(m mail.Message) bool {
	return r.Scope.Includes(m.Repository) || m.ReplyTo == r.Unit || m.WasSentTo(r.Unit)
}

// requestsWhere gives the waiting requests whose action and target are wanted, oldest first.
func requestsWhere(tx *hub.Tx, f Filter, isWanted func(Scope) bool) ([]mail.Message, error) {
	f.Limit = everyRequest
	requests, err := Requests(tx, f)
	return slices.DeleteFunc(requests, func(m mail.Message) bool { return !isWanted(Scope{Action: m.Action, Target: m.Target}) }), err
}

// loadUnanswered loads one request for approval, which must be waiting for its answer.
func loadUnanswered(tx *hub.Tx, id mail.ID) (mail.Message, error) {
	answers, err := load(tx, `request = $1 AND request <> 0`, id)
	if err != nil {
		return mail.Message{}, err
	}
	if len(answers) > 0 {
		return mail.Message{}, fault.New(fault.Conflict, "%s has been answered already, by decision %s", id, answers[0].ID).
			WithHint("see the answer: parley decision show %s", answers[0].ID)
	}
	request, err := mail.Get(tx, id)
	if fault.Is(err, fault.NotFound) {
		return mail.Message{}, fault.From(err).WithHint("list the requests with: parley decision list --pending")
	}
	if err != nil {
		return mail.Message{}, err
	}
	if !request.AsksApproval() {
		return mail.Message{}, fault.New(fault.Usage, "%s asks for no approval", id).
			WithHint("answer it with: parley mail reply %s --body 'TEXT'", id)
	}
	return request, nil
}

// Invariants lists what a check of the whole hub looks for in the requests for approval.
func Invariants() []mail.Invariant {
	const recorded = `SELECT id FROM approval_request`
	return []mail.Invariant{
		{Problem: "requests for approval that are not recorded", Rows: `(` + mail.AskingApprovalSQL + ` EXCEPT ` + recorded + `) missing`},
		{Problem: "requests for approval in the wrong state", Rows: `approval_request WHERE waiting = EXISTS (` + answerSQL + `)`},
		{Problem: "requests for approval with no message", Rows: `(` + recorded + ` EXCEPT ` + mail.AskingApprovalSQL + `) stray`},
	}
}
