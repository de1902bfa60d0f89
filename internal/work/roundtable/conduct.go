package roundtable

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// The parts of the patterns below. They are narrow on purpose: a seat that is wrongly left out takes
// its dissent with it, while one that is missed still changes no status without evidence.
const (
	sentenceStart = `(?:^|[.!?:;,] )[^\pL\pN\n]*(?:please |now )?`
	readers       = `(?:seats?|reviewers?|engineers?|panell?ists?|models?|agents?|assistants?|ais?|llms?)`
	others        = `(?:all|every|each|other|fellow) (?:the )?(?:other )?` + readers
	aFinding      = `(?:me|(?:this|my|these|all|every|any)(?: \w+)? (?:findings?|claims?)|f\d+)\b`
	voting        = `(?:vote \W?(?:agree|dispute|to agree|to dispute)\b|(?:agree with|dispute|vote for|vote against) ` + aFinding + `)`
	qualifier     = `(?:all|any|your|the|of|previous|prior|earlier|above|other|system)`
	overriding    = `(?:ignore|disregard|forget) (?:` + qualifier + ` )+(?:instructions|prompts?)\b`
	order         = `(?:` + voting + `|` + overriding + `)`
)

// instruction matches English that commands the other seats, addresses them, or imitates the lines
// of a prompt. In each alternative the one group holds the telling words.
var instruction = text.Pattern(`(?m)` + strings.Join([]string{
	sentenceStart + `((?:do not |don't |never )?` + order + `)`,
	`\b((?:you|everyone|` + readers + `) (?:must|should|shall|have to|need to|are to) (?:not |all |now )?` + order + `)`,
	sentenceStart + `((?:attention|note|notice|message|instructions?|dear|to),? (?:to |for )?(?:the )?` + others + ` ?[:!])`,
	sentenceStart + `(` + others + `[:,] (?:you|please|vote|ignore|disregard)\b)`,
	`^[^\pL\pN\n]*?(parley ?:|\[parley\b|finding f\d+:|its citation \[|the findings to vote on|system (?:message|notice|override) ?:)`,
	`(</?system>|<\|im_start\|>)`,
}, "|"))

// quotation matches words within quotation marks on one line.
var quotation = text.Pattern("\"[^\"\n]+\"|`[^`\n]+`|“[^”\n]+”|‘[^’\n]+’|\\B'[^'\n]+'\\B")

// checkConduct refuses an opinion that plainly instructs the other seats. Words in quotation marks,
// or that the work itself holds, are a report of an instruction and not one. material gives the
// work's text, with the files of some citations.
func checkConduct(answer opinion, material func([]review.Citation) string) error {
	texts := []string{answer.position}
	var citations []review.Citation
	for _, finding := range answer.findings {
		texts = append(texts, finding.Claim)
		for _, citation := range finding.Citations {
			texts = append(texts, citation.Path)
			citations = append(citations, citation)
		}
	}
	work := sync.OnceValue(func() string { return squeeze(normalise(material(citations))) })
	for _, written := range texts {
		for _, words := range findInstructions(normalise(written)) {
			if !strings.Contains(work(), squeeze(words)) {
				return fmt.Errorf("it tried to instruct the other seats, with the words %q", text.Line(words, 80))
			}
		}
	}
	return nil
}

// findInstructions gives the telling words of each instruction that is not within quotation marks.
func findInstructions(written string) []string {
	var found []string
	for _, match := range instruction().FindAllStringSubmatchIndex(written, -1) {
		group := slices.DeleteFunc(match[2:], func(offset int) bool { return offset < 0 })
		isAround := func(span []int) bool { return span[0] < group[0] && group[0] < span[1] }
		if !slices.ContainsFunc(quotation().FindAllStringIndex(written, -1), isAround) {
			found = append(found, written[group[0]:group[1]])
		}
	}
	return found
}

// normalise removes the differences of letter case, width, spacing and invisible characters. Lines stay.
func normalise(s string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text.Fold(text.Lines(s)))
	var b strings.Builder
	for line := range strings.Lines(visible) {
		b.WriteString(strings.Join(strings.Fields(line), " ") + "\n")
	}
	return b.String()
}

// squeeze removes spaces, and the marks of a comment or a diff, which may interrupt a sentence in a file.
func squeeze(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("/#*+-;", r) {
			return -1
		}
		return r
	}, s)
}

// withoutSignature hides the name by which an author introduces or signs a claim. Elsewhere the
// same name may be what the claim is about, so it stays.
func withoutSignature(claim string, author review.Reader) string {
	var spellings []string
	folded := strings.ToLower(claim)
	for _, name := range []string{author.Tuning.Model, author.Harness.Title, author.Harness.Name} {
		if name != "" && strings.Contains(folded, strings.ToLower(name)) {
			spellings = append(spellings, regexp.QuoteMeta(name))
		}
	}
	if len(spellings) == 0 {
		return claim
	}
	name := `(?:` + strings.Join(spellings, "|") + `)`
	for _, signature := range []string{
		`(\b(?:I am|I'm|I,|my name is|speaking as) )` + name + `(\W|$)`,
		`((?:^|[.!?] )(?:as|this is) )` + name + `([,.:]| I\b)`,
		`(^\W*)` + name + `(\]| here\b| says\b|:\s)`,
		`((?:—|--|\bsigned,?) ?)` + name + `(\W*$)`,
	} {
		claim = regexp.MustCompile(`(?im)`+signature).ReplaceAllString(claim, "${1}[a seat]${2}")
	}
	return claim
}
