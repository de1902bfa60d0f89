package dispatch

import (
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// askOwner passes on a one-shot unit's request for approval. It is sent as the caller's own
// request, because only the caller can hold the decision.
func (d Dispatcher) askOwner(ctx context.Context, worker unit.Unit, packet mail.Packet) (mail.ID, error) {
	draft := mail.Draft{
		Subject: "A request from " + worker.Handle,
		Body:    packet.Body,
		Request: mail.Request{Action: packet.Action, Target: packet.Target},
	}
	if err := draft.Check(); err != nil {
		return 0, err
	}
	var sent mail.Sent
	err := d.Hub.Write(ctx, func(tx *hub.Tx) error {
		owner, err := d.Caller.ResolveOwner(tx, "")
		if err != nil {
			return err
		}
		from, err := d.Caller.Address(tx)
		if err != nil {
			return err
		}
		sent, err = decision.Ask(tx, mail.Sender{From: from}, []unit.Unit{owner}, draft)
		return err
	})
	if err != nil {
		return 0, err
	}
	d.Wake.Announce(ctx, sent)
	return sent.ID, nil
}
