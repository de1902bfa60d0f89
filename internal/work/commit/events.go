package commit

import (
	"context"
	"path"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/event"
)

// Log writes the events of a commit that has landed, and gives the plans that it announced.
// If the author has a terminal id, those are the plans that are new or changed.
func (r Result) Log(ctx context.Context, h *hub.Hub, by event.Author) ([]string, error) {
	var plans []string
	if by.Terminal != "" {
		plans = r.changedPlans()
	}
	err := h.Write(ctx, func(tx *hub.Tx) error {
		if err := event.Log(tx, by, event.Committed, event.Data{"sha": r.SHA, "files": len(r.changes)}); err != nil {
			return err
		}
		for _, plan := range plans {
			taskID := path.Base(path.Dir(plan))
			data := event.Data{"kind": "plan", "path": plan, "sha": r.SHA}
			if err := event.LogTask(tx, by, event.ArtifactReady, taskID, data); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return plans, nil
}

// changedPlans lists the new or changed files that match **/tasks/ID/implementation_plan.json.
func (r Result) changedPlans() []string {
	var plans []string
	for _, c := range r.changes {
		taskDir := path.Dir(c.path)
		isPlan := path.Base(c.path) == "implementation_plan.json" && path.Base(path.Dir(taskDir)) == "tasks"
		if isPlan && !c.deleted() {
			plans = append(plans, c.path)
		}
	}
	return plans
}
