package commit

import (
	"cmp"
	"context"
	"path"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
)

// Log writes the events of a commit that has landed, and gives the plans that it
// announced: those that are new or changed, if the author has a terminal id.
func (r Result) Log(ctx context.Context, h *hub.Hub, by event.Author) (plans []string, err error) {
	err = h.Write(ctx, func(tx *hub.Tx) error {
		err := event.Log(tx, by, event.Committed, event.Data{"sha": r.SHA, "files": len(r.changes)})
		for _, c := range r.changes {
			task := path.Dir(c.path)
			if by.Terminal != "" && !c.deleted() && path.Base(c.path) == "implementation_plan.json" && path.Base(path.Dir(task)) == "tasks" {
				plans = append(plans, c.path)
				err = cmp.Or(err, event.LogTask(tx, by, event.ArtifactReady, path.Base(task), event.Data{"kind": "plan", "path": c.path, "sha": r.SHA}))
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return plans, nil
}
