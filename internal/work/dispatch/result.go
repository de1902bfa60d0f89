package dispatch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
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

// BriefName says which brief a result answers.
type BriefName struct {
	// Number is its place on the command line, from 1, and Brief is how it begins.
	Number int    `json:"brief_number,omitempty"`
	Brief  string `json:"brief,omitempty"`
}

// Result is the outcome of one brief.
type Result struct {
	BriefName
	Strategy Strategy `json:"strategy"`
	ID       string   `json:"id"`
	Handle   string   `json:"handle,omitempty"`
	Thread   string   `json:"thread"`
	Verdict  Verdict  `json:"verdict"`
	// Result is text, or under a schema the JSON value itself.
	Result     any      `json:"result"`
	NeedsInput []string `json:"needs_input"`
	// Denied are the tool calls that a headless worker's harness refused.
	Denied []string `json:"denied,omitempty"`
	// Reason says why the brief is not done.
	Reason string `json:"reason,omitempty"`

	SubagentType string        `json:"subagent_type,omitempty"`
	Instruction  string        `json:"instruction,omitempty"`
	Usage        harness.Usage `json:"usage,omitzero"`
	Worktree     *Work         `json:"worktree,omitempty"`
	// Changes says what became of the changes of a headless writer that has no Worktree.
	Changes string `json:"changes,omitempty"`
	// Notes say how the worker was run.
	Notes []string `json:"notes,omitempty"`
	// Next is the command that comes next, if there is one.
	Next string `json:"next,omitempty"`

	// source is the unread message that the result came from, if any.
	source delivery
	// question is the message, from a worker in a pane, that a reply would answer.
	question mail.ID
}

func resumeCommand(name string) string { return "parley dispatch --resume " + text.Shell(name) }

// goOnWaiting joins the reason for the verdict Waiting to the command that resumes it.
const goOnWaiting = "; go on waiting with: "

// setWaiting takes the start of the reason, and the name under which the dispatch is resumed.
func (r *Result) setWaiting(why, name string) {
	r.Verdict = Waiting
	r.Next = resumeCommand(name)
	r.Reason = why + goOnWaiting + r.Next
}

// suggestNext sets Next for a worker that has given its answer, or ended.
func (r *Result) suggestNext(worker unit.Unit) {
	mayHaveWork := r.Worktree == nil || r.Worktree.Dirty || r.Worktree.Commits == nil || len(r.Worktree.Commits) > 0
	switch {
	case r.Next != "":
	case r.Verdict == NeedsInput && r.question != 0:
		r.Next = fmt.Sprintf("parley mail reply %s --body 'YOUR ANSWER' && %s", r.question, resumeCommand(worker.Thread))
	case r.Verdict == NeedsInput && worker.Kind == unit.Session:
		r.Next = resumeCommand(worker.Thread)
	case mayHaveWork && !worker.Worktree.IsZero():
		r.Next = "parley diff " + text.Shell(worker.Handle)
	case worker.Kind == unit.Session || !worker.Worktree.IsZero():
		r.Next = "parley unit close " + text.Shell(worker.Handle)
	}
}

// addDenied makes a worker that was refused tool calls need input: its answer may rest on work that it could not do.
// An answer that breaks the schema has still failed.
func (r *Result) addDenied(calls []string) {
	if len(calls) == 0 {
		return
	}
	brokeSchema := r.Verdict == Failed && r.Result != nil
	if !brokeSchema {
		r.Verdict = NeedsInput
		r.Reason = ""
	}
	r.Denied = calls
	for _, call := range calls {
		r.NeedsInput = append(r.NeedsInput, "it was denied the call "+call)
	}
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
	r.question = m.ID
	if m.Worktree != nil {
		r.Worktree = &Work{Summary: *m.Worktree}
	}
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
		reason := strings.TrimSuffix(result.Reason, goOnWaiting+result.Next) // The result has shown the command.
		if reason != "" && result.Handle != "" {
			reasons = append(reasons, result.Handle+": "+reason)
		} else if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	reasons = slices.Compact(reasons) // All the briefs that wait their turn say the same.
	switch b.Verdict {
	case Failed:
		return fault.New(fault.Failed, "%s", strings.Join(reasons, "; "))
	case TimedOut, Waiting:
		return fault.New(fault.TimedOut, "%s", strings.Join(reasons, "; "))
	}
	return nil
}
