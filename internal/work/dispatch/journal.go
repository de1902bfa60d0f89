package dispatch

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// journal is how far a background dispatch has got. It is stored in the record of the first worker,
// whose id is the journal's. It holds no command and no whole brief, so nothing is ever run from it.
type journal struct {
	// Runner does the work, and Waiter is the command that last began to wait for it.
	Runner proc.ID `json:"runner"`
	Waiter proc.ID `json:"waiter"`
	// Deadline, in Unix milliseconds, is when the runner gives up on all its briefs.
	Deadline int64 `json:"deadline"`
	// Stored is when the last result was, in the same way.
	Stored  int64   `json:"stored"`
	Entries []entry `json:"entries"`
	// Failure is set if the only brief's worker could not be started.
	Failure *failure `json:"failure,omitempty"`
	// Notice, in the Parent's mailbox, says that the dispatch ended while nobody waited.
	Parent int64 `json:"parent"`
	Notice int64 `json:"notice,omitempty"`
}

// entry is one brief's part of a journal.
type entry struct {
	Brief BriefName `json:"brief"`
	// Worker and Handle are empty while the brief waits for its turn.
	Worker string `json:"worker,omitempty"`
	Handle string `json:"handle,omitempty"`
	// Stop, if set, is why the runner is to stop the brief.
	Stop   string  `json:"stop,omitempty"`
	Result *Result `json:"result,omitempty"`
	// Value is the text of a result that is JSON, which decoding might alter.
	Value string `json:"value,omitempty"`
}

func (e *entry) setResult(result Result) {
	if value, isJSON := result.Result.(json.RawMessage); isJSON {
		e.Value = string(value)
		result.Result = nil
	}
	e.Result = &result
}

// failure is an error as it passes from a runner to a waiting command.
type failure struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

func newFailure(err error) *failure {
	described := fault.From(err)
	return &failure{Code: int(described.Code), Message: described.Message, Hint: described.Hint}
}

func (f *failure) asError() error {
	return fault.New(fault.Code(f.Code), "%s", f.Message).WithHint("%s", f.Hint)
}

func (j journal) hasAllResults() bool {
	return !slices.ContainsFunc(j.Entries, func(e entry) bool { return e.Result == nil })
}

// isLost reports whether the runner will store no more. One that cannot be seen is given until its deadline.
func (j journal) isLost(now hub.Time) bool {
	return j.Runner.Liveness() == proc.Gone || now > hub.Time(j.Deadline).Add(stopTimeout)
}

func (j journal) isOver(now hub.Time) bool { return j.hasAllResults() || j.isLost(now) }

func (j journal) isInUseSince(t, now hub.Time) bool { return !j.isOver(now) || hub.Time(j.Stored) >= t }

// results has one for every brief, finished or not.
func (j journal) results(id unit.ID, isLost bool) []Result {
	results := make([]Result, len(j.Entries))
	for i, e := range j.Entries {
		result := Result{Strategy: Headless, ID: e.Worker, Handle: e.Handle, BriefName: e.Brief}
		switch {
		case e.Result != nil:
			result = *e.Result
		case isLost:
			result.fail("the process that ran it has stopped, and left no result")
			result.Next = "parley status"
		case e.Worker == "":
			result.setWaiting("it waits for its turn", id.String())
		default:
			result.setWaiting(stillAtWork, id.String())
		}
		if e.Value != "" {
			result.Result = json.RawMessage(e.Value)
		}
		results[i] = result
	}
	results[0].source = delivery{mailbox: unit.ID(j.Parent), message: mail.ID(j.Notice)}
	return results
}

func (j journal) forgetWorkers(tx *hub.Tx) error {
	for _, e := range j.Entries {
		if e.Worker == "" {
			continue
		}
		worker, err := unit.Find(tx, e.Worker)
		if err != nil {
			return err
		}
		if err := forget(tx, worker); err != nil {
			return err
		}
	}
	return nil
}

func loadJournal(tx *hub.Tx, id unit.ID) (record, error) {
	stored, _, err := loadRecord(tx, id)
	if err == nil && stored.Journal == nil {
		return record{}, fault.New(fault.NotFound, "the results of the dispatch %s are not in the hub", id).
			WithHint("see its workers with: parley status --all")
	}
	return stored, err
}

func updateJournal(tx *hub.Tx, id unit.ID, change func(*journal)) error {
	stored, err := loadJournal(tx, id)
	if err != nil {
		return err
	}
	change(stored.Journal)
	return saveRecord(tx, id, stored)
}

// changeJournal skips the fsync: it is for what only running processes need to know.
func changeJournal(ctx context.Context, h *hub.Hub, id unit.ID, change func(*journal)) error {
	return h.WriteNoSync(ctx, func(tx *hub.Tx) error { return updateJournal(tx, id, change) })
}

func awaitJournal(ctx context.Context, h *hub.Hub, id unit.ID, isReady func(journal, hub.Time) bool) error {
	return h.Wait(ctx, func(tx *hub.Tx) (bool, error) {
		stored, err := loadJournal(tx, id)
		if err != nil {
			return false, err
		}
		return isReady(*stored.Journal, tx.Now), nil
	})
}
