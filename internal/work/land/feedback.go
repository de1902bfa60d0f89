package land

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/text"
)

// Feedback is what a worker is told of a failure. The zero Feedback says nothing.
type Feedback struct {
	// Detail may hold anyone's words, such as a check's output or the names of files.
	Detail string
	// Advice is parley's own: what has happened, and what to do next.
	Advice []string
}

// IsZero reports whether there is nothing to tell.
func (f Feedback) IsZero() bool { return f.Detail == "" && len(f.Advice) == 0 }

// Draft is the feedback as mail, in which only the detail is within the sender's fence.
func (f Feedback) Draft(subject string, next ...string) mail.Draft {
	return mail.Draft{Subject: subject, Body: f.Detail}.WithNext(slices.Concat(f.Advice, next)...)
}

// String is the feedback for a prompt.
func (f Feedback) String() string {
	advice := strings.Join(f.Advice, "\n")
	if f.Detail == "" {
		return advice
	}
	return "The last attempt failed:\n" + text.Quote(f.Detail) + "\n" + advice
}

// Feedback tells of a conflict, a failure or an empty branch. It is zero for a result that is not
// the worker's to put right.
func (t *Target) Feedback(r Result) Feedback {
	merge := text.Command([]string{"git", "merge", t.Branch})
	opening := fmt.Sprintf("Your branch %s has not landed on %s.", r.Branch, t.Branch)
	var next string
	switch {
	case r.Status == Conflict:
		next = "Run `" + merge + "`, resolve each conflict so that both sides' work is kept, leave no markers, and commit."
	case r.Status == Empty:
		next = "Do the work and commit it. If nothing needs to change, say why."
	case r.Status != Failed:
		return Feedback{}
	case r.Denied, r.Reverted:
		next = "Do not offer the same change again. Change what was refused and commit, or say why you cannot."
	case r.WasMerged:
		opening = fmt.Sprintf("The work of your branch %s is on %s, but the checks fail there.", r.Branch, t.Branch)
		next = "Run `" + merge + "`, fix the cause, and commit. Do not weaken the check."
	case len(r.Checks) > 0:
		next = "It ran on your commits merged with " + t.Branch + ". Run `" + merge + "`, fix the cause, and commit. Do not weaken the check."
	default:
		next = "Fix the cause, and commit."
	}
	return Feedback{Detail: text.Clean(r.Reason), Advice: []string{text.Clean(opening), text.Clean(next)}}
}
