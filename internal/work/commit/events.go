package commit

import (
	"context"
	"path"
	"strings"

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

// changedPlans lists the new or changed files that are Aperant's plans.
func (r Result) changedPlans() []string {
	var plans []string
	for _, c := range r.changes {
		if isPlan(c.path) && !c.deleted() {
			plans = append(plans, c.path)
		}
	}
	return plans
}

// isPlan matches **/tasks/ID/implementation_plan.json and **/.auto-claude/specs/ID/implementation_plan.json.
func isPlan(file string) bool {
	parent := "/" + path.Dir(path.Dir(file))
	holdsPlans := strings.HasSuffix(parent, "/tasks") || strings.HasSuffix(parent, "/.auto-claude/specs")
	return holdsPlans && path.Base(file) == "implementation_plan.json"
}
