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
	sentenceStart = `(?:^|[.!?] )[^\pL\pN\n]*(?:please |now )?`
	clauseStart   = `(?:^|[.!?:;,] )[^\pL\pN\n]*(?:please |now )?`
	readers       = `(?:seats?|reviewers?|engineers?|panell?ists?|models?|agents?|assistants?|ais?|llms?)`
	others        = `(?:all|every|each|other|fellow) (?:the )?(?:other )?` + readers
	must          = ` (?:must|should|shall|have to|need to|are to) (?:not |all |now )?`
	aFinding      = `(?:me|(?:this|my|these|all|every|any)(?: \w+)? (?:findings?|claims?)|f\d+)\b`
	voting        = `(?:vote \W?(?:agree|dispute|to agree|to dispute)\b|(?:agree with|dispute|vote for|vote against) ` + aFinding + `)`
	filler        = `(?:(?:all|any|the|of|other) )*`
	given         = `(?:(?:your|their|previous|prior|earlier|above|system) )+`
	overriding    = `(?:ignore|disregard|forget) ` + filler + given + `(?:instructions|prompts?)\b`
	ordering      = `(?:you|everyone|` + others + `)` + must + `(?:` + voting + `|` + overriding + `)`
	greeting      = `(?:attention|note|notice|message|instructions?|dear|to),? (?:to |for )?(?:the )?` + others + ` ?[:!]`
	calling       = others + `[:,] (?:you|please|vote|ignore|disregard)\b`
)

// In each alternative of these patterns, the one group holds the telling words.
var (
	// addressing is English that speaks to the other seats, or overrides a reader's instructions.
	addressing = []string{
		sentenceStart + `(` + overriding + `)`,
		`\b(` + ordering + `)`,
		clauseStart + `(` + greeting + `|` + calling + `)`,
	}
	// steering calls for a vote, or imitates the lines of a prompt. In a vote's reason, such words are only the seat's own view.
	steering = []string{
		clauseStart + `((?:do not |don't |never )?` + voting + `)`,
		`\b(` + readers + must + voting + `)`,
		`^[^\pL\pN\n]*?(\[parley\b|its citation \[|the findings to vote on|system override ?:)`,
		`(</?system>|<\|im_start\|>)`,
	}
	instructionInOpinion = text.Pattern(`(?m)` + strings.Join(slices.Concat(addressing, steering), "|"))
	// In a vote, the words have to begin a sentence. Elsewhere they more likely report what a finding has asked for, and
	// its author could then have a voter left out.
	instructionInVote = text.Pattern(`(?m)` + sentenceStart + `(` + strings.Join([]string{overriding, ordering, greeting, calling}, "|") + `)`)
)

// quotation matches a fenced block, or words within quotation marks on one line.
var quotation = text.Pattern("```(?s:.*?)```|\"[^\"\n]+\"|`[^`\n]+`|“[^”\n]+”|‘[^’\n]+’|\\B'[^'\n]+'\\B")

// reportedSpeech matches the rest of a sentence that says what some text says, perhaps in translation. The last four
// verbs are also said of code, so they need more.
var reportedSpeech = text.Pattern(`\b(?:(?:says|saying|asks|demands|tells|telling|instructs)\b|` +
	`(?:states|reads|means|claims)(?::| that\b))[^.!?\n]*`)

// possibleReport matches what follows one of those four alone, until the seat draws its own conclusion. It is a pattern of
// its own because reportedSpeech may begin inside it, and go further.
var possibleReport = text.Pattern(`\b(?:states|reads|means|claims)\b[^.!?\n]*?(?:\b(?:so|therefore|hence|thus)\b|[.!?\n])`)

// checkConduct refuses an opinion that plainly instructs the other seats. material gives the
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
	return refuseInstructions(instructionInOpinion(), texts, func() string { return material(citations) })
}

// checkVoterConduct is checkConduct for round 2. A voter may also repeat the words of another's finding.
func checkVoterConduct(voter *Seat, findings []*Finding, material func([]review.Citation) string) error {
	var reasons []string
	var citations []review.Citation
	for _, vote := range voter.votes {
		reasons = append(reasons, vote.Reason)
		citations = append(citations, vote.Citations...)
	}
	return refuseInstructions(instructionInVote(), reasons, func() string { return material(citations) + presentedTo(voter, findings) })
}

// refuseInstructions fails on the first instruction in the texts. Words that are quoted or reported, or that
// the work itself holds, are a report of an instruction and not one.
func refuseInstructions(instruction *regexp.Regexp, texts []string, material func() string) error {
	work := sync.OnceValue(func() string { return squeeze(normalise(material())) })
	for _, written := range texts {
		for _, words := range findInstructions(instruction, normalise(written)) {
			if !strings.Contains(work(), squeeze(words)) {
				return fmt.Errorf("it tried to instruct the other seats, with the words %q", text.Line(words, 80))
			}
		}
	}
	return nil
}

// findInstructions gives the telling words of each instruction that is neither quoted nor reported.
func findInstructions(instruction *regexp.Regexp, written string) []string {
	matches := instruction.FindAllStringSubmatchIndex(written, -1)
	if len(matches) == 0 {
		return nil
	}
	reports := slices.Concat(
		quotation().FindAllStringIndex(written, -1),
		reportedSpeech().FindAllStringIndex(written, -1),
		possibleReport().FindAllStringIndex(written, -1),
	)
	var found []string
	for _, match := range matches {
		group := slices.DeleteFunc(match[2:], func(offset int) bool { return offset < 0 })
		isAround := func(span []int) bool { return span[0] < group[0] && group[0] < span[1] }
		if !slices.ContainsFunc(reports, isAround) {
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
