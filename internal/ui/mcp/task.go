package mcp

import (
	"context"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/task"
)

// maxListedBrief is how many characters of each brief a list has.
const maxListedBrief = 200

type taskListInput struct {
	Ready bool `json:"ready,omitempty"`
	All   bool `json:"all,omitempty"`
	Limit int  `json:"limit,omitempty"`
}

func taskList(ctx context.Context, a *app.App, in taskListInput) (any, error) {
	rows, err := a.Tasks(ctx, task.Filter{Ready: in.Ready, All: in.All})
	page := rows[:min(len(rows), pageLimit(in.Limit))]
	for i := range page {
		page[i].Brief = text.Cut(page[i].Brief, maxListedBrief)
	}
	return object{"tasks": page, "total": len(rows)}, err
}

type taskShowInput struct {
	ID string `json:"id"`
}

func taskShow(ctx context.Context, a *app.App, in taskShowInput) (any, error) {
	return a.Task(ctx, in.ID)
}

type taskInput struct {
	ID string `json:"id,omitempty"`
}

func taskClaim(ctx context.Context, a *app.App, in taskInput) (any, error) {
	return a.ClaimTask(ctx, in.ID)
}

func taskSubmit(ctx context.Context, a *app.App, in taskInput) (any, error) {
	return a.SubmitTask(ctx, in.ID)
}
