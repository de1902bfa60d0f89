package mcp

import (
	"cmp"
	"context"
	"time"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/status"
)

const (
	pageSize = 20
	maxPage  = 200
	// maxWait is less than the time after which a harness gives a tool up.
	maxWait = 50 * time.Second
)

type object = map[string]any

// pageLimit is the size of a page, for the limit that a caller gave or left out.
func pageLimit(asked int) int { return min(max(cmp.Or(asked, pageSize), 1), maxPage) }

func (s *server) addTools() {
	addTool(s, "mail_send", "Store a message and wake its recipients. Give to, or reply_to.", adds, send)
	addTool(s, "mail_inbox", "List the mailbox, or search it. For a body marked cut, use mail_read.", reads, inbox)
	addTool(s, "mail_read", "Read a message by id, or a thread; with neither, wait for the first unread. Acks nothing.", reads, read)
	addTool(s, "mail_ack", "Mark messages as handled, once you have acted on them.", adds, ack)
	addTool(s, "report", "Give a result, questions or a request for approval to your parent, or else the owner.", adds, report)
	addTool(s, "who", "Your handle, and those of the live units.", reads, who)
	addTool(s, "status", "Each unit's state, task and mail.", reads, unitStatus)
	addTool(s, "events", "List the last events, or those after a seq.", reads, events)
	addTool(s, "decision_use", "Spend an approval. Go ahead only if this succeeds.", spends, useDecision)
	addTool(s, "task_list", "List the repository's tasks, with each brief cut short.", reads, taskList)
	addTool(s, "task_show", "A task's whole brief, checks and history.", reads, taskShow)
	addTool(s, "task_claim", "Take a task; with no id, the next that is ready.", adds, taskClaim)
	addTool(s, "task_submit", "Offer your committed work on a task for landing.", adds, taskSubmit)
}

func who(ctx context.Context, a *app.App, _ struct{}) (any, error) {
	handles, err := a.LiveHandles(ctx)
	return object{"you": a.Caller().Name(), "handles": handles}, err
}

func unitStatus(ctx context.Context, a *app.App, _ struct{}) (any, error) {
	rows, err := a.Status(ctx, status.Options{})
	return object{"units": rows}, err
}

type eventsInput struct {
	Type  string `json:"type,omitempty"`
	Task  string `json:"task,omitempty"`
	After *int64 `json:"after,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

func events(ctx context.Context, a *app.App, in eventsInput) (any, error) {
	all := []event.Event{}
	filter := event.Filter{Type: in.Type, Task: in.Task, After: in.After, Limit: pageLimit(in.Limit)}
	err := a.ListEvents(ctx, filter, func(page []event.Event) error {
		all = append(all, page...)
		return nil
	})
	return object{"events": all}, err
}

type useDecisionInput struct {
	ID string `json:"id"`
	decision.Scope
}

func useDecision(ctx context.Context, a *app.App, in useDecisionInput) (any, error) {
	id, err := decision.ParseID(in.ID)
	if err != nil {
		return nil, err
	}
	return a.UseDecision(ctx, id, in.Scope)
}
