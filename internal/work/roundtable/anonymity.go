package roundtable

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// modelName matches the names by which the built-in harnesses' models know themselves. The group leaves out a version.
var modelName = text.Pattern(`(?i)\b(anthropic|chatgpt|claude|codex|copilot|gemini|gpt|openai|opencode)` +
	`(?:[- ](?:code|cli|opus|sonnet|haiku|pro|flash|\d\w*(?:\.\d+)?))*\b`)

// noteStrayNames finds the models' names in a finding that the work does not have. Such a name is
// more likely the author's than the subject of the claim.
func (f *Finding) noteStrayNames(material func([]review.Citation) string) {
	written := []string{f.Claim}
	for _, citation := range f.Citations {
		if !citation.ChecksOut() { // Otherwise the path is the work's.
			written = append(written, citation.Path)
		}
	}
	work := sync.OnceValue(func() string { return strings.ToLower(material(f.Citations)) })
	for _, match := range modelName().FindAllStringSubmatch(strings.Join(written, "\n"), -1) {
		if name := strings.ToLower(match[1]); !strings.Contains(work(), name) {
			f.strayNames = append(f.strayNames, name)
		}
	}
}

// anonymous hides the author in a part of its finding.
func (f *Finding) anonymous(written string) string {
	return modelName().ReplaceAllStringFunc(withoutSignature(written, f.author.reader), func(name string) string {
		if slices.Contains(f.strayNames, strings.ToLower(modelName().FindStringSubmatch(name)[1])) {
			return "[a model]"
		}
		return name
	})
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
