package dispatch

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/text"
)

// Verdict is how a dispatch ended.
type Verdict string

const (
	// Done means that the worker gave a result, which meets the schema.
	Done Verdict = "done"
	// NeedsInput means that the worker waits for an answer.
	NeedsInput Verdict = "needs-input"
	// Waiting means that the worker is still at work, and within its time.
	Waiting Verdict = "waiting"
	// TimedOut means that the worker's time has passed.
	TimedOut Verdict = "timed-out"
	// Failed means that the worker crashed, did not report, or broke the schema.
	Failed Verdict = "failed"
	// ForCaller means that the caller is to carry out the instruction.
	ForCaller = Verdict(RunInline)
	// ForSubagent means that the caller is to give the instruction to its subagent.
	ForSubagent = Verdict(Subagent)
)

// bestToWorst ranks the verdicts of workers that parley has run.
var bestToWorst = []Verdict{Done, NeedsInput, Waiting, TimedOut, Failed}

// maxQuotedMessage is how many characters of a worker's plain message are quoted as a question.
const maxQuotedMessage = 500

// Result is the outcome of one brief.
type Result struct {
	Strategy Strategy `json:"strategy"`
	ID       string   `json:"id"`
	Handle   string   `json:"handle,omitempty"`
	Thread   string   `json:"thread"`
	Verdict  Verdict  `json:"verdict"`
	// Result is text, or under a schema the JSON value itself.
	Result     any      `json:"result"`
	NeedsInput []string `json:"needs_input"`
	// Reason says why the brief is not done.
	Reason string `json:"reason,omitempty"`

	SubagentType string        `json:"subagent_type,omitempty"`
	Instruction  string        `json:"instruction,omitempty"`
	Usage        harness.Usage `json:"usage,omitzero"`
	Worktree     *git.Summary  `json:"worktree,omitempty"`
	// Notes say how the worker was run.
	Notes []string `json:"notes,omitempty"`

	// source is the unread message that the result came from, if any.
	source delivery
}

func (r *Result) fail(reason string) {
	r.Verdict = Failed
	r.Reason = reason
}

// setFromReport gives the result the verdict that a worker's report earns.
func (r *Result) setFromReport(body string, request mail.Request, schema verdict.Schema) {
	r.NeedsInput = slices.Clone(request.Ask)
	if request.Action != "" {
		r.NeedsInput = append(r.NeedsInput, "approval to "+request.Action+" "+request.Target)
	}
	if len(r.NeedsInput) > 0 {
		r.Verdict = NeedsInput
		r.Result = body
		return
	}
	value, err := schema.Check(body)
	r.Result = value // An answer that breaks the schema comes back as text.
	if err != nil {
		r.fail(err.Error())
		return
	}
	r.Verdict = Done
}

// setFromMessage is setFromReport for any message from a worker in a pane, or notice about it.
func (r *Result) setFromMessage(m mail.Message, schema verdict.Schema) {
	if m.Notice == mail.Blocked {
		r.setFromReport("", mail.Request{Ask: []string{m.Body}}, schema)
		return
	}
	if m.Notice != "" {
		r.Result = m.Body
		r.fail(m.Subject)
		return
	}
	r.Worktree = m.Worktree
	r.setFromReport(m.Body, m.Request, schema)
	// A plain message may be a question, unless a schema shows that it is the result.
	meetsSchema := schema.Source != "" && r.Verdict != Failed
	if !m.Report && !meetsSchema {
		r.Verdict = NeedsInput
		r.Reason = ""
		r.NeedsInput = []string{"it wrote, and has yet to report: " + text.Line(m.Body, maxQuotedMessage)}
	}
}

// Batch is the outcome of all the briefs.
type Batch struct {
	// Verdict is the worst verdict among the results.
	Verdict Verdict  `json:"verdict"`
	Results []Result `json:"results"`
	// NeedsInput has the questions of all the results, each after its worker's handle.
	NeedsInput []string `json:"needs_input"`
}

// Show presents a batch to the caller.
type Show func(Batch) error

func newBatch(results []Result) Batch {
	batch := Batch{Verdict: results[0].Verdict, NeedsInput: []string{}}
	for _, result := range results {
		if result.NeedsInput == nil { // In JSON it is [], and never null.
			result.NeedsInput = []string{}
		}
		for _, question := range result.NeedsInput {
			batch.NeedsInput = append(batch.NeedsInput, result.Handle+": "+question)
		}
		if slices.Index(bestToWorst, result.Verdict) > slices.Index(bestToWorst, batch.Verdict) {
			batch.Verdict = result.Verdict
		}
		batch.Results = append(batch.Results, result)
	}
	return batch
}

// failure is the error for a batch in which a brief failed or is not finished, and otherwise nil.
func (b Batch) failure() error {
	var reasons []string
	for _, result := range b.Results {
		if result.Reason != "" && result.Handle != "" {
			reasons = append(reasons, result.Handle+": "+result.Reason)
		} else if result.Reason != "" {
			reasons = append(reasons, result.Reason)
		}
	}
	switch b.Verdict {
	case Failed:
		return fault.New(fault.Failed, "%s", strings.Join(reasons, "; "))
	case TimedOut, Waiting:
		return fault.New(fault.TimedOut, "%s", strings.Join(reasons, "; "))
	}
	return nil
}
