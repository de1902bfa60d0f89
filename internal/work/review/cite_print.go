package review

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/text"
)

// Limits on a printed citation, in characters.
const (
	maxPrintedPlace = 300
	maxPrintedQuote = 300
)

// String gives the check, and then the citation as one shell word that --cite accepts. For a
// command, the word is one that --shows accepts.
func (c Citation) String() string {
	quote, rest := c.printedQuote()
	switch {
	case c.Command != "":
		return fmt.Sprintf("[%s] the output of %s: %s%s", c.Result(), text.Line(c.Command, maxPrintedPlace), text.Shell(quote), rest)
	case c.IsURL():
		return fmt.Sprintf("[%s] %s", c.Result(), text.Shell(c.Place()))
	}
	return fmt.Sprintf("[%s] %s%s", c.Result(), text.Shell(c.Place()+":"+quote), rest)
}

// Result is the check in words. It holds none of a model's text.
func (c Citation) Result() string {
	result := string(c.Check)
	if c.TrueLines != "" {
		result += " to " + c.TrueLines
	}
	if c.Note != "" {
		result += ": " + c.Note
	}
	return result
}

// Place is PATH:LINES, or the URL, on one line.
func (c Citation) Place() string {
	path := text.Cut(markSpacing(text.Clean(c.Path)), maxPrintedPlace)
	if c.IsURL() {
		return path
	}
	return path + ":" + parseLineRange(cmp.Or(c.Lines, c.TrueLines)).String()
}

// printedQuote gives the quote on one line. A long one is cut between words, so that it is still
// a true quote, and rest is then an ellipsis.
func (c Citation) printedQuote() (quote, rest string) {
	quote = cmp.Or(c.found, flatten(c.Quote).text)
	if start := cutQuote(quote, maxPrintedQuote); start != quote {
		quote = start
		rest = " …"
	}
	return markSpacing(text.Clean(quote)), rest
}

// WriteCitations writes each citation on an indented line, or says that there is none.
func WriteCitations(b *strings.Builder, indent string, citations []Citation) {
	for _, citation := range citations {
		fmt.Fprintf(b, "%s%s\n", indent, citation)
	}
	if len(citations) == 0 {
		b.WriteString(indent + "(no citation)\n")
	}
}
