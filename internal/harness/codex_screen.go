package harness

import (
	"strings"

	"github.com/parley/parley/internal/screen"
)

func readCodex(s screen.Screen) Sight {
	box, ok := ruledBox(s, "›")
	switch {
	case !ok || strings.Contains(s.Title, "Action Required"):
		return dialog(s, "Would you like to", "Hooks need review", "Trust this folder?", "Sign in with", "enter to confirm", "enter to continue")
	case screen.Has(box.below, "Waiting for startup"):
		return Sight{}
	}
	spinning := strings.IndexFunc(s.Title, func(r rune) bool { return r >= '⠀' && r <= '⣿' }) == 0
	return box.sight(spinning || screen.Has(tail(box.above, 2), "esc to interrupt)"), screen.Has(box.above, "OpenAI Codex") && !hasTurn(box.above, "›"))
}
