package review

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/masked"
)

// Check is what parley found at a citation. A match shows that the text is there,
// and not that any claim is true.
type Check string

// The checks. The first two count as evidence.
const (
	Matches     Check = "matches"
	Moved       Check = "moved" // the text is in the file, at other lines
	Mismatch    Check = "mismatch"
	Uncheckable Check = "uncheckable"
)

// maxQuote is how many characters of a model's quote are kept.
const maxQuote = 4000

// citationSyntax matches PATH:LINES:QUOTE.
var citationSyntax = text.Pattern(`(?s)^([^\n]+?):(\d+(?:-\d+)?):(.*)$`)

// Citation is a quote from a file, or from a command's output.
type Citation struct {
	Path    string `json:"path,omitempty"`
	Lines   string `json:"lines,omitempty"`
	Command string `json:"command,omitempty"`
	Quote   string `json:"quote"`
	Check   Check  `json:"check"`
	// TrueLines are where a quote that has moved is.
	TrueLines string `json:"true_lines,omitempty"`
	Note      string `json:"note,omitempty"`

	// output is what Command printed.
	output string
	// found is the quote as the file has it, if it is there.
	found string
}

// ParseCitation reads PATH:LINES:QUOTE, or a URL.
func ParseCitation(s string) (Citation, error) {
	if link := (Citation{Path: s}); link.IsURL() {
		return link, nil
	}
	parts := citationSyntax().FindStringSubmatch(s)
	if parts == nil {
		return Citation{}, fault.New(fault.Usage, "%q is not a citation", text.Cut(s, 80)).
			WithHint("write it as 'PATH:12-18:the text that is there'")
	}
	return Citation{Path: parts[1], Lines: parts[2], Quote: parts[3]}, nil
}

// IsURL reports whether the citation is a link, which counts neither way.
func (c Citation) IsURL() bool { return hasAnyPrefix(c.Path, "https://", "http://") }

// ChecksOut reports whether the citation counts as evidence.
func (c Citation) ChecksOut() bool { return c.Check == Matches || c.Check == Moved }

// marked gives the citation with the result of its check.
func (c Citation) marked(check Check, note string) Citation {
	c.Check = check
	c.Note = note
	return c
}

// against checks the citation against a file's content. It forgives indentation, line endings,
// and line numbers or a diff's + before the quote's lines, and nothing else.
func (c Citation) against(content string) Citation {
	cited := parseLineRange(c.Lines)
	file := flatten(content)
	for _, reading := range readingsOf(c.Quote, cited) {
		wanted := flatten(reading).text
		if isTrivial(wanted) {
			return c.marked(Uncheckable, "the quote is too short to show anything")
		}
		actual, places := file.nearest(wanted, cited)
		if places == 0 {
			continue
		}
		if places > 1 && !cited.isNear(actual) { // Such a quote can be guessed, and points at nothing.
			return c.marked(Uncheckable, "the file holds that text several times, and not at the cited lines")
		}
		c.found = wanted
		if cited.overhang(actual) > 0 {
			c.TrueLines = actual.String()
			return c.marked(Moved, "")
		}
		return c.marked(Matches, "")
	}
	return c.marked(Mismatch, "the file does not hold that text")
}

// CheckAll checks each citation of a file, in place. A command's citation is already checked.
func (r *Review) CheckAll(citations []Citation) {
	for i, citation := range citations {
		if citation.Command == "" {
			citations[i] = r.check(citation)
		}
	}
}

// check looks for a quote in the file, and then in the old side of its diff.
func (r *Review) check(citation Citation) Citation {
	checked := checkInFile(citation, r.read)
	if !checked.ChecksOut() { // A file passed from a subdirectory can have the name of another at the root.
		if inCopy := checkInFile(citation, r.readCopy); inCopy.ChecksOut() {
			return inCopy
		}
	}
	diff := r.shown[filepath.Clean(r.relative(citation.Path))]
	if checked.ChecksOut() || diff == "" {
		return checked
	}
	old, _ := secret.Mask(oldSide(diff))
	for _, quote := range []string{citation.Quote, stripDiffMargin(citation.Quote, "-")} {
		removed := citation
		removed.Quote = quote
		removed = removed.against(old)
		if removed.ChecksOut() {
			removed.Quote = citation.Quote
			removed.Note = "on the old side of the diff"
			return removed
		}
	}
	return checked
}

// oldSide rebuilds what a quoted diff shows of the old file, with each line at its number.
func oldSide(diff string) string {
	var old strings.Builder
	next := 0 // the number of the next line, or 0 before the first hunk
	for line := range strings.Lines(diff) {
		line = strings.TrimPrefix(line, "| ")
		if place, isHunk := strings.CutPrefix(line, "@@ -"); isHunk {
			next = max(next, 1)
			gap := max(parseLineRange(place).first-next, 0)
			old.WriteString(strings.Repeat("\n", gap))
			next += gap
		} else if next > 0 && hasAnyPrefix(line, " ", "-") {
			old.WriteString(line[1:])
			next++
		}
	}
	return old.String()
}

func checkInFile(citation Citation, read func(name string) (string, error)) Citation {
	if citation.IsURL() {
		return citation.marked(Uncheckable, "parley fetches nothing")
	}
	content, err := read(citation.Path)
	if errors.Is(err, fs.ErrNotExist) && !secret.IsSuggestedByName(citation.Path) {
		return citation.marked(Mismatch, "there is no such file under review; paths begin at the root of the repository")
	}
	if errors.Is(err, masked.ErrChanged) {
		return citation.marked(Uncheckable, err.Error())
	}
	if err != nil {
		return citation.marked(Uncheckable, "it is not among the files under review")
	}
	checked := citation.against(content)
	if checked.Check == Mismatch { // The host quotes the real file, and the partner the masked one.
		hidden := citation
		hidden.Quote, _ = secret.Mask(citation.Quote)
		content, _ = secret.Mask(content)
		checked = hidden.against(content)
	}
	if checked.Check == Mismatch && strings.ContainsRune(content, 0) {
		return citation.marked(Uncheckable, "the file is binary or UTF-16")
	}
	return checked
}
