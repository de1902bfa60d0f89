package mux

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
)

// maxPanesInRequest keeps a request below the 16 KiB that tmux takes.
const maxPanesInRequest = 32

// LookAll captures many panes with few requests. It leaves out any pane that it cannot
// capture so, or whose process has ended: Look says more of those.
func LookAll(ctx context.Context, panes []Pane) map[Pane]View {
	byServer := map[string][]Pane{}
	for _, p := range panes {
		if p.Mux == tmuxName && !p.IsZero() && p.isWellFormed() {
			byServer[p.Server] = append(byServer[p.Server], p)
		}
	}
	views := map[Pane]View{}
	for _, onServer := range byServer {
		for batch := range slices.Chunk(onServer, maxPanesInRequest) {
			tmux{}.lookAtBatch(ctx, batch, views)
		}
	}
	return views
}

func (t tmux) lookAtBatch(ctx context.Context, panes []Pane, views map[Pane]View) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	separator := rand.Text() // No screen can show it.
	var args []string
	for _, p := range panes {
		args = append(args, lookCommands(p, separator)...)
		args = append(args, ";")
	}
	output, err := t.run(ctx, panes[0].Server, args[:len(args)-1]...)
	captures := strings.Split("\n"+output, "\n"+separator)[1:]
	if err != nil || len(captures) != len(panes) {
		return
	}
	for i, capture := range captures {
		if view, err := parseView(capture); err == nil && !view.Dead {
			views[panes[i]] = view
		}
	}
}
