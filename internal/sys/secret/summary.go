package secret

import "github.com/parley/parley/internal/text"

// cutWord matches a word that text.Cut has split, if enough of it is left to give away part of a key.
var cutWord = text.Pattern(`[!-~]{8,}…`)

// MaskSummary is Mask for a line that may have been cut short. What is left of a key then has no
// shape to know it by, so the word at the cut goes too.
func MaskSummary(summary string) string {
	masked, _ := Mask(summary)
	return cutWord().ReplaceAllLiteralString(masked, "…")
}
