package hook

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
)

// countTimeout is how long the end of a turn waits for its tokens to be counted. What is left is counted later.
const countTimeout = 500 * time.Millisecond

// countMessage handles a hook that only reports a message's usage.
func (h Handler) countMessage(ctx context.Context, r Request) error {
	return h.Wake.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		u, err := unit.BySession(tx, r.Harness.Name, r.Call.Session)
		if err != nil || u.ID == 0 {
			return err
		}
		return usage.Count(tx, u, r.Call.Message)
	})
}

// followTranscript records where the session's tokens can be read. The hooks of tool calls leave that to the others.
func (in *invocation) followTranscript(tx *hub.Tx) error {
	switch in.session.Moment {
	case harness.Start, harness.Prompt, harness.PromptWithoutContext, harness.Stop:
		return usage.Follow(tx, in.unit.ID, in.session.Transcript)
	}
	return nil
}

// countTurn counts the tokens of a turn or a session that has ended. A hook with text to print does
// not risk its deadline on that.
func (in *invocation) countTurn(ctx context.Context) {
	moment := in.session.Moment
	hasEnded := moment == harness.Stop || moment == harness.Idle || moment == harness.End
	if !hasEnded || in.session.Transcript == "" || in.modelText != "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	u := in.unit
	u.Harness = in.session.Harness // A job forgets it when its session ends.
	if err := usage.Refresh(ctx, in.Wake.Hub, u); err != nil {
		in.Wake.Log.Warn("cannot count a turn's tokens", logfile.Unit(in.unit.ID, in.unit.Handle), "error", err)
	}
}
