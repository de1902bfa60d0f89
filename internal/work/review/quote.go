package review

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parley/parley/internal/text"
)

const (
	// minQuote is the fewest characters, other than spaces, that a quote needs to be evidence.
	minQuote = 8
	// maxPlaces bounds the search for the place nearest to the cited one.
	maxPlaces = 1000
	// maxSlip is how many lines a citation may be out by, if its quote is in several places.
	maxSlip = 5
	// firstUnspacedRune begins the scripts, such as Chinese, that put no space between words.
	firstUnspacedRune = '\u2e80'
)

// A printed quote stays on one line, with these marks in place of its newlines and tabs.
const (
	newlineMark = "↵"
	tabMark     = "⇥"
)

func markSpacing(quote string) string {
	return strings.NewReplacer("\n", newlineMark, "\t", tabMark).Replace(quote)
}

func restoreSpacing(quote string) string {
	return strings.NewReplacer(newlineMark, "\n", tabMark, "\t").Replace(quote)
}

// lineNumberPrefix matches the number that a listing puts before a line.
var lineNumberPrefix = text.Pattern(`^\s*L?(\d+)(?:\s*[:|│→\t]| {2}| ?\r?$)`)

// lineRange is a range of lines, with both ends included. The zero value means that no lines were cited.
type lineRange struct{ first, last int }

// parseLineRange reads the first two numbers in a citation's lines.
func parseLineRange(lines string) lineRange {
	numbers := strings.FieldsFunc(lines, func(r rune) bool { return r < '0' || r > '9' })
	if len(numbers) == 0 {
		return lineRange{}
	}
	// Digits can only overflow, and then Atoi gives the largest int.
	first, _ := strconv.Atoi(numbers[0])
	last := first
	if len(numbers) > 1 {
		last, _ = strconv.Atoi(numbers[1])
	}
	return lineRange{first: first, last: max(first, last)}
}

func (r lineRange) String() string {
	if r.first == r.last {
		return strconv.Itoa(r.first)
	}
	return fmt.Sprintf("%d-%d", r.first, r.last)
}

// overhang is how many lines another range reaches beyond this one.
func (r lineRange) overhang(other lineRange) int {
	return max(r.first-other.first, 0) + max(other.last-r.last, 0)
}

// isNear reports whether lines were cited, and another range is within maxSlip lines of them.
func (r lineRange) isNear(other lineRange) bool {
	return r.first > 0 && other.first-r.last <= maxSlip && r.first-other.last <= maxSlip
}

// mayBeginAt reports whether a listing of the cited lines could begin with a line.
func (r lineRange) mayBeginAt(line int) bool {
	return r.first == 0 || (r.first <= line && line <= r.last)
}

// readingsOf lists the texts that a quote may stand for, with the literal one first.
func readingsOf(quote string, cited lineRange) []string {
	unnumbered := stripLineNumbers(quote, cited)
	// A harness that would expand @path is sent \@, and may quote it that way.
	unescaped := strings.ReplaceAll(unnumbered, `\@`, "@")
	return []string{quote, unnumbered, stripDiffMargin(quote, "+"), unescaped, restoreSpacing(quote)}
}

// stripLineNumbers removes the numbers from a quote that was copied from a listing. The numbers
// must begin among the cited lines and count up by one. Any other quote is returned unchanged.
func stripLineNumbers(quote string, cited lineRange) string {
	var stripped []string
	previous := 0
	for i, line := range strings.Split(strings.Trim(quote, "\r\n"), "\n") {
		match := lineNumberPrefix().FindStringSubmatch(line)
		if match == nil {
			return quote
		}
		number, _ := strconv.Atoi(match[1]) // The pattern matches only digits.
		if i == 0 && !cited.mayBeginAt(number) {
			return quote
		}
		if i > 0 && number != previous+1 {
			return quote
		}
		stripped = append(stripped, strings.TrimPrefix(line, match[0]))
		previous = number
	}
	return strings.Join(stripped, "\n")
}

// stripDiffMargin removes the margin from a quote that was copied from the side of a diff that has
// this sign. Any other quote is returned unchanged.
func stripDiffMargin(quote, sign string) string {
	var b strings.Builder
	for line := range strings.Lines(quote) {
		line = strings.TrimPrefix(line, "| ")
		if !hasAnyPrefix(line, sign, " ", "\r", "\n") {
			return quote
		}
		b.WriteString(strings.TrimPrefix(line, sign))
	}
	return b.String()
}

func isTrivial(quote string) bool {
	return utf8.RuneCountInString(WithoutSpaces(quote)) < minQuote || !strings.ContainsFunc(quote, isWordRune)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

// flatText is a text without its indentation, carriage returns or blank lines.
type flatText struct {
	text string
	// offsets says where each remaining line begins in text.
	offsets []int
	// numbers says which line of the original each remaining line was.
	numbers []int
}

func flatten(content string) flatText {
	var flat flatText
	var b strings.Builder
	for i, line := range strings.Split(text.Lines(content), "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		flat.offsets = append(flat.offsets, b.Len())
		flat.numbers = append(flat.numbers, i+1)
		b.WriteString(line + "\n")
	}
	flat.text = strings.TrimSuffix(b.String(), "\n")
	return flat
}

// lineAt gives the original line number of a byte of the text.
func (f flatText) lineAt(offset int) int {
	nextLine := sort.SearchInts(f.offsets, offset+1)
	return f.numbers[nextLine-1]
}

// nearest finds the place of a quote that is closest to the cited lines. A quote may begin and
// end within a line, but not within a word: 10 is not a quote of 100. It also counts the places.
func (f flatText) nearest(quote string, cited lineRange) (best lineRange, places int) {
	searchFrom := 0
	for range maxPlaces {
		index := strings.Index(f.text[searchFrom:], quote)
		if index < 0 {
			break
		}
		start := searchFrom + index
		end := start + len(quote)
		searchFrom = start + 1
		if splitsWord(f.text, start) || splitsWord(f.text, end) {
			continue
		}
		place := lineRange{first: f.lineAt(start), last: f.lineAt(end - 1)}
		if places == 0 || cited.overhang(place) < cited.overhang(best) {
			best = place
		}
		places++
	}
	return best, places
}

func splitsWord(s string, offset int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:offset])
	after, _ := utf8.DecodeRuneInString(s[offset:])
	return isWordRune(before) && isWordRune(after) && after < firstUnspacedRune
}

// WithoutSpaces removes all white space.
func WithoutSpaces(s string) string { return strings.Join(strings.Fields(s), "") }

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// cutQuote shortens a quote to at most limit characters. It cuts between words if it can, so that
// what is left is still a true quote.
func cutQuote(quote string, limit int) string {
	start := text.Cut(quote, limit)
	if start == quote {
		return quote
	}
	end := strings.LastIndexFunc(strings.TrimSuffix(start, "…"), func(r rune) bool { return !isWordRune(r) })
	if end <= 0 || isTrivial(quote[:end]) {
		return quote
	}
	return strings.TrimSpace(quote[:end])
}
