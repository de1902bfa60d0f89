package notify

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
)

// Package wake runs the notify command for owners' mail and for dialogs, as they come. This file
// runs it for the other items, such as the crash of a worker whose parent is an agent.

const commandAudience = "command"

// readUnmailed gives those other items, with the claims of the command.
func readUnmailed(tx *hub.Tx) (view, error) {
	owners, err := unit.Owners(tx)
	if err != nil {
		return view{}, err
	}
	items, err := attention.List(tx, attention.Filter{})
	if err != nil {
		return view{}, err
	}
	var v view
	v.items = slices.DeleteFunc(items, func(item attention.Item) bool {
		if item.Message != nil {
			return slices.ContainsFunc(owners, func(owner unit.Unit) bool { return item.Message.WasSentTo(owner.ID) })
		}
		return item.Kind == attention.Dialog || item.Kind == attention.StuckTask && len(owners) > 0
	})
	v.claims, err = readClaims(tx, commandAudience)
	return v, err
}

func (v view) unclaimed() []attention.Item {
	return slices.DeleteFunc(slices.Clone(v.items), func(item attention.Item) bool { return v.claims[item.ID].isFinal() })
}

func (n Notifier) hasWorkForCommand(ctx context.Context) (bool, error) {
	if len(n.Config().Notify) == 0 {
		return false, nil
	}
	v, err := hub.ReadValue(ctx, n.Hub, readUnmailed)
	return len(v.unclaimed()) > 0, err
}

// runCommand runs the command for the most urgent item that it has not been run for, so that
// a burst starts one program a round. It reports whether there are more.
func (n Notifier) runCommand(ctx context.Context) (hasMore bool, err error) {
	if hasWork, err := n.hasWorkForCommand(ctx); !hasWork {
		return false, err
	}
	var waiting []attention.Item
	err = n.Hub.Write(ctx, func(tx *hub.Tx) error {
		v, err := readUnmailed(tx)
		if err != nil {
			return err
		}
		waiting = v.unclaimed()
		changes := v.claims.ended(v)
		if len(waiting) > 0 {
			changes[waiting[0].ID] = claim{machine: thisMachine()}
		}
		return writeClaims(tx, commandAudience, changes)
	})
	if err != nil || len(waiting) == 0 {
		return false, err
	}
	n.RunCommand(waiting[0])
	return len(waiting) > 1, nil
}
