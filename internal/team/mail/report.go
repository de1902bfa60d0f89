package mail

import (
	"cmp"
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Report sends a result or a question to whoever collects the caller's: the
// unit named by to, else a child's parent, else the owner, whom c.Owner may name.
// A request for approval always reaches the owner too.
func (c Client) Report(ctx context.Context, to string, d Draft) (Sent, error) {
	if w := c.Caller.Self.Worktree; !w.IsZero() && c.Caller.Serves == "" { // A server runs no program.
		if standing, err := w.Standing(ctx); err == nil {
			d.Worktree = &standing
		}
	}
	d.Report = true
	ownerName := c.Owner
	c.Owner = "" // Here it says who receives, not who writes.
	return c.post(ctx, d, func(tx *hub.Tx, d *Draft) (readers []unit.Unit, err error) {
		if c.Caller.IsChild() && ownerName != "" {
			_, err := c.Caller.ActFor(tx, ownerName)
			return nil, err
		}
		d.Thread = cmp.Or(d.Thread, c.Caller.Self.Thread)
		var reader unit.Unit
		switch {
		case to != "":
			reader, err = unit.Find(tx, to)
		case c.Caller.IsChild():
			reader, err = unit.Get(tx, c.Caller.Self.Parent)
		default:
			reader, err = c.Caller.ResolveOwner(tx, ownerName)
		}
		if err != nil || d.Action == "" || reader.Kind == unit.Owner {
			return []unit.Unit{reader}, err
		}
		owner, err := c.Caller.ResolveOwner(tx, ownerName)
		return []unit.Unit{reader, owner}, err
	})
}
