package review

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
)

// maxShownOutput is how much of a command's output a model sees, in characters.
const maxShownOutput = 4000

// CiteOutput gives a citation of what a command printed, with no quote yet.
func CiteOutput(command, output, note string) Citation {
	return Citation{Command: command, Note: note, output: output}
}

// CiteUnusable gives the citation of a command whose output says nothing about the work. It is
// Uncheckable, and the reason takes the output's place.
func CiteUnusable(command string, reason error) Citation {
	return Citation{Command: command, output: "It is no evidence: " + reason.Error()}.marked(Uncheckable, reason.Error())
}

// QuotingOutput gives the citation of a command with a quote, checked against the output by
// the rules for a quote from a file.
func (c Citation) QuotingOutput(quote string) Citation {
	c.Quote = quote
	if c.Check == Uncheckable {
		return c
	}
	output := flatten(c.output)
	for _, reading := range []string{quote, restoreSpacing(quote)} {
		wanted := flatten(reading).text
		if isTrivial(wanted) {
			return c.marked(Uncheckable, fmt.Sprintf("the quote is too short to show anything; give %d characters besides spaces", minQuote))
		}
		if _, places := output.nearest(wanted, lineRange{}); places > 0 {
			return c.marked(Matches, c.Note)
		}
	}
	return c.marked(Mismatch, strings.TrimSuffix("the output does not hold that text. "+c.Note, ". "))
}

// Excerpt is a file's quote in full, or a command's output around the quote. The output is masked
// before it is cut, because a part of a key cannot be recognised.
func (c Citation) Excerpt() string {
	if c.Command == "" {
		return c.Quote
	}
	output, _ := secret.Mask(c.output)
	quote, _ := secret.Mask(c.Quote)
	start := max(0, strings.Index(output, quote)-maxShownOutput/2)
	return text.Cut(strings.ToValidUTF8(output[start:], ""), maxShownOutput)
}
