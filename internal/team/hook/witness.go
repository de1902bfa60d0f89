package hook

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
)

// keyboardTimeout is how much of the hook's time may go on asking tmux who has typed.
const keyboardTimeout = 600 * time.Millisecond

// witnessPrompt notes a prompt with which a person may be approving or denying something.
func (in *invocation) witnessPrompt(tx *hub.Tx) {
	var lastTurn time.Time
	if in.unit.IntroSent { // Otherwise this is its first turn.
		lastTurn = in.unit.Since().UTC()
	}
	decision.Witness(&in.unit, in.session.Call, tx.Now, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), keyboardTimeout)
		defer cancel()
		return caller.RequireKeyboardAtPrompt(ctx, in.Wake.Config, in.session.Call, lastTurn)
	})
}
