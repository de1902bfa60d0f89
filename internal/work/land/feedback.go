package land

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/text"
)

// Feedback is what a worker is told of a conflict, a failure or an empty branch, with what to do
// next. It is empty for a result that is not the worker's to put right.
func (t *Target) Feedback(r Result) string {
	merge := text.Command([]string{"git", "merge", t.Branch})
	opening := fmt.Sprintf("Your branch %s has not landed on %s.", r.Branch, t.Branch)
	var next string
	switch {
	case r.Status == Conflict:
		next = "Run `" + merge + "`, resolve each conflict so that both sides' work is kept, leave no markers, and commit."
	case r.Status == Empty:
		next = "Do the work and commit it. If nothing needs to change, say why."
	case r.Status != Failed:
		return ""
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
	return strings.ToValidUTF8(opening+"\n"+text.Quote(r.Reason)+"\n"+next, "?")
}
