package harness

import (
	"regexp"
	"sync"

	"github.com/parley/parley/internal/screen"
)

// claudeSpinner is compiled once, as a screen is read many times a second, and not at start-up.
var claudeSpinner = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[·✢✳✶✻✽*] [^·]*…`) })

func readClaude(s screen.Screen) Sight {
	box, ok := ruledBox(s, "❯")
	if !ok {
		return dialog(s, "Do you want to", "Trust this folder?", "Select login method", "enter to confirm", "esc to cancel")
	}
	// While there is a draft the footer says nothing, and only the spinner is left.
	last := screen.Last(box.above, func(text string) bool { return text != "" && text[0] != ' ' })
	spinning := last >= 0 && claudeSpinner().MatchString(box.above[last].Text)
	return box.sight(spinning || screen.Has(box.below, "esc to interrupt"), !hasTurn(box.above, "❯"))
}
