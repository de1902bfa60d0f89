package app

import (
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
)

// NeedsOptions are the values of --owner and --repo.
type NeedsOptions struct {
	// Owner names one owner. Without it, or PARLEY_OWNER, the list is that of every owner.
	Owner   string
	RepoDir string
}

func (a *App) needs(tx *hub.Tx, options NeedsOptions) ([]attention.Item, error) {
	filter, err := a.needsFilter(tx, options)
	if err != nil {
		return nil, err
	}
	filter.NameOwner = !a.caller.IsShell()
	items, err := attention.List(tx, filter)
	if err != nil {
		return nil, err
	}
	if !may(a.caller, actForOwner, unit.Unit{}) {
		items = withoutMail(items)
	}
	for i, item := range items {
		if item.Dialog != nil && a.caller.IsModel() {
			items[i].Dialog = new(item.Dialog.Masked())
		}
		// A task's id means nothing, or another task, outside its repository.
		namesTask := item.Kind == attention.StuckTask || item.Kind == attention.Obstacle && item.UnitID == 0 && item.Task != ""
		if namesTask && !item.Repository.Same(a.caller.Repository(tx)) {
			items[i].Next = "cd " + text.Shell(item.Repository.Path()) + " && " + item.Next
		}
	}
	return items, nil
}

func (a *App) needsFilter(tx *hub.Tx, options NeedsOptions) (attention.Filter, error) {
	scope, err := a.scope(tx, options.RepoDir)
	if err != nil {
		return attention.Filter{}, err
	}
	if options.Owner == "" && a.caller.OwnerName == "" {
		return attention.Filter{Scope: scope}, nil
	}
	owner, err := a.caller.ResolveOwner(tx, options.Owner)
	return attention.Filter{Owner: owner.ID, Scope: scope}, err
}

// withoutMail is the list for a caller that may not read an owner's mail.
func withoutMail(items []attention.Item) []attention.Item {
	for i := range items {
		items[i].Message = nil
	}
	isFromMail := []attention.Kind{attention.Approval, attention.Question, attention.Obstacle, attention.FailedJob}
	return slices.DeleteFunc(items, func(item attention.Item) bool { return slices.Contains(isFromMail, item.Kind) })
}
