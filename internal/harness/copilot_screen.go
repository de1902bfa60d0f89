package harness

import (
	"github.com/parley/parley/internal/screen"
)

func readCopilot(s screen.Screen) Sight {
	box, ok := ruledBox(s, "❯")
	if !ok || screen.Has(box.below, "╭", "╰", "to select") {
		return dialog(s, "Do you want to", "Do you trust the files", "Confirm folder trust", "to select")
	}
	if box.input == "/clear [prompt]" { // Its hint is drawn like typing.
		box.input = "/clear"
	}
	return box.sight(screen.Has(box.below, "Working", "esc ", "Loading"), !hasTurn(box.above, "❯"))
}
