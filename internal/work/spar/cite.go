package spar

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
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

const (
	// minQuote is the fewest characters, other than spaces, that say anything.
	minQuote = 8
	maxQuote = 4000
	// maxPlaces bounds the search for the place nearest to the cited one.
	maxPlaces = 1000
)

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

	output string // the command's
}

// ParseCitation reads PATH:LINES:QUOTE, or a URL.
func ParseCitation(s string) (Citation, error) {
	if c := (Citation{Path: s}); c.isURL() {
		return c, nil
	}
	found := regexp.MustCompile(`(?s)^([^\n]+?):(\d+(?:-\d+)?):(.*)$`).FindStringSubmatch(s)
	if found == nil {
		return Citation{}, fault.New(fault.Usage, "%q is not a citation", text.Cut(s, 80)).WithHint("write it as 'PATH:12-18:the text that is there'")
	}
	return Citation{Path: found[1], Lines: found[2], Quote: found[3]}, nil
}

func (c Citation) isURL() bool {
	return strings.HasPrefix(c.Path, "https://") || strings.HasPrefix(c.Path, "http://")
}

// ChecksOut reports whether the citation counts as evidence.
func (c Citation) ChecksOut() bool { return c.Check == Matches || c.Check == Moved }

func (c Citation) String() string {
	place := strings.TrimSuffix(c.Path+":"+c.Lines, ":")
	if c.Command != "" {
		place = "the output of " + c.Command
	}
	finding := string(c.Check)
	if c.TrueLines != "" {
		finding += " to " + c.TrueLines
	} else if c.Note != "" {
		finding += ": " + c.Note
	}
	return fmt.Sprintf("[%s] %s %q", finding, text.Line(place, 200), text.Line(c.Quote, 200))
}

// span reads the first two numbers in the cited lines. It is 0, 0 if there are none.
func (c Citation) span() (from, to int) {
	numbers := strings.FieldsFunc(c.Lines, func(r rune) bool { return r < '0' || r > '9' })
	if len(numbers) == 0 {
		return 0, 0
	}
	from, _ = strconv.Atoi(numbers[0])
	to, _ = strconv.Atoi(numbers[min(1, len(numbers)-1)])
	return from, max(from, to)
}

// against checks the citation against the file's content. It forgives indentation,
// line endings, and line numbers or a diff's + before the quote's lines, and nothing else.
func (c Citation) against(content string) Citation {
	from, to := c.span()
	file := flatten(content)
	c.Check, c.Note = Mismatch, "the file does not hold that text"
	// A harness that would expand @path is sent \@, and may quote it so.
	for _, quote := range []string{c.Quote, unnumber(c.Quote, from, to), unmark(c.Quote), strings.ReplaceAll(unnumber(c.Quote, from, to), `\@`, "@")} {
		wanted := flatten(quote).text
		if isTrivial(wanted) {
			c.Check, c.Note = Uncheckable, "the quote is too short to show anything"
			return c
		}
		if first, last, ok := file.nearest(wanted, from, to); ok {
			if c.Check, c.Note = Matches, ""; first < from || last > to {
				c.Check, c.TrueLines = Moved, strings.TrimSuffix(fmt.Sprintf("%d-%d", first, last), fmt.Sprintf("-%d", first))
			}
			break
		}
	}
	return c
}

func isTrivial(quote string) bool {
	return utf8.RuneCountInString(strings.Join(strings.Fields(quote), "")) < minQuote || !strings.ContainsFunc(quote, inWord)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

// unnumber removes the numbers from a quote that was copied from a listing: they
// count up by one, and begin among the cited lines.
func unnumber(quote string, from, to int) string {
	prefix := regexp.MustCompile(`^\s*L?(\d+)(?:\s*[:|│→\t]| {2}| ?\r?$)`)
	var lines []string
	next := 0
	for line := range strings.SplitSeq(strings.Trim(quote, "\r\n"), "\n") {
		found := prefix.FindStringSubmatch(line)
		if found == nil {
			return quote
		}
		n, _ := strconv.Atoi(found[1])
		if next == 0 && from != 0 && (n < from || n > to) || next != 0 && n != next {
			return quote
		}
		lines, next = append(lines, line[len(found[0]):]), n+1
	}
	return strings.Join(lines, "\n")
}

// unmark removes the margin from a quote that was copied from the new side of a diff.
func unmark(quote string) string {
	var b strings.Builder
	for line := range strings.Lines(quote) {
		line = strings.TrimPrefix(line, "| ")
		if !strings.ContainsAny(line[:min(1, len(line))], "+ \r\n") {
			return quote
		}
		b.WriteString(strings.TrimPrefix(line, "+"))
	}
	return b.String()
}

// flat is a text without its indentation, line endings or blank lines.
type flat struct {
	text    string
	starts  []int // of each line that is left
	numbers []int // that those lines had
}

func flatten(content string) (f flat) {
	var b strings.Builder
	number := 0
	for line := range strings.SplitSeq(text.Lines(content), "\n") {
		if number++; strings.TrimSpace(line) != "" {
			f.starts, f.numbers = append(f.starts, b.Len()), append(f.numbers, number)
			b.WriteString(strings.TrimSpace(line) + "\n")
		}
	}
	f.text = strings.TrimSuffix(b.String(), "\n")
	return f
}

// nearest finds the place of a quote that is closest to the cited lines. A quote
// may begin and end within a line, but not within a word: 10 is not a quote of 100.
func (f flat) nearest(quote string, from, to int) (first, last int, found bool) {
	lineAt := func(offset int) int { return f.numbers[sort.SearchInts(f.starts, offset+1)-1] }
	distance := func(first, last int) int { return max(from-first, 0) + max(last-to, 0) }
	for at, places := 0, 0; places < maxPlaces; at, places = at+1, places+1 {
		i := strings.Index(f.text[at:], quote)
		if i < 0 {
			break
		}
		at += i
		end := at + len(quote)
		if splitsWord(f.text, at) || splitsWord(f.text, end) {
			continue
		}
		if a, b := lineAt(at), lineAt(end-1); !found || distance(a, b) < distance(first, last) {
			first, last, found = a, b, true
		}
	}
	return first, last, found
}

func splitsWord(s string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:at])
	after, _ := utf8.DecodeRuneInString(s[at:])
	return inWord(before) && inWord(after) && after < '\u2e80' // Later scripts put no space between words.
}
