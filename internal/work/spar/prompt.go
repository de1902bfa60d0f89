package spar

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// maxExchange is how many bytes of what the other side said go into a prompt.
const maxExchange = review.Reserve / 2

const partnerTask = `You are the sparring partner of another engineer. Attack the work below: give the strongest concrete objection,
which says what fails, when, and why. Read the files before you object. Do not pad, praise or invent; if nothing
concrete is left, object to nothing.

Answer with this JSON and nothing else:
{"objections":[{"claim":"what fails, when and why","citations":[{"path":"dir/file.go","lines":"12-18","quote":"the exact text"}]}]}
With no objection, answer exactly {"objections":[]}. A program checks every quote against the file, or against
the old side of the diff. Keys are shown as [masked].`

const hostTask = `You are the author of the work below, and a sparring partner has objected. Read the files yourself before you decide:
neither its confidence nor your memory is evidence, and a quote that matches does not make its claim true.

Answer with this JSON and nothing else:
{"verdict":"cede","reason":"why","citations":[{"path":"dir/file.go","lines":"12-18","quote":"the exact text"}],"shows":[]}
The verdict is cede (it is right), hold (it is wrong), next-round (it must be more specific) or escalate (nobody can cite
anything). cede and hold need evidence, which a program checks: citations, or in shows, text from a check's output.`

// describe presents the work, for either side to read. It refuses to begin a spar whose agreement
// would be about nothing.
func (s *Spar) describe(ctx context.Context) error {
	if err := s.review.Describe(ctx, s.checks); err != nil {
		return err
	}
	if s.Round > 0 {
		return nil
	}
	if err := s.review.CheckTopic(ctx); err != nil {
		return err
	}
	if s.review.IsEmpty() {
		omitted := text.Line(strings.Join(s.review.Omissions(), ", "), 400)
		return fault.New(fault.Usage, "there is nothing to spar over; left out: %s", omitted).
			WithHint("for a branch, give --diff=main...BRANCH")
	}
	return nil
}

// prompt joins one side's task, the work, and what the other side said.
func (s *Spar) prompt(task, title, exchange string) string {
	var b strings.Builder
	review.WriteSection(&b, title, s.review.Redirect(exchange))
	said, _ := secret.Mask(b.String())
	said = said[:min(len(said), maxExchange)]
	return task + "\n\n" + s.review.Description() + strings.ToValidUTF8(said, "")
}

// rebuttal is what the partner is told of the round before.
func rebuttal(claims []string, ruling Ruling) string {
	var b strings.Builder
	for _, claim := range claims {
		fmt.Fprintf(&b, "You objected: %s\n", claim)
	}
	fmt.Fprintf(&b, "The author's verdict was %s: %s\n", ruling.Verdict, ruling.Reason)
	for _, citation := range ruling.Evidence {
		fmt.Fprintf(&b, "Evidence: %s\n%s\n", citation, citation.Excerpt())
	}
	return b.String()
}
