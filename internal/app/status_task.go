package app

import (
	"context"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

const (
	// taskLookupTimeout is how long TaskOf may take.
	taskLookupTimeout = time.Second
	// maxTaskBrief is how many bytes of a brief TaskOf gives.
	maxTaskBrief = 8 << 10
)

// TaskOf says what the caller is working on: its task, its phase and its brief. The answer is
// empty if that cannot be found out at once. TaskOf never creates or migrates a hub.
func TaskOf(ctx context.Context, location string, origin caller.Origin) string {
	mayBeUnit := origin.InAgent() || origin.UnitName != ""
	if !mayBeUnit || !hub.Exists(location) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, taskLookupTimeout)
	defer cancel()
	h, err := hub.OpenCurrent(ctx, location)
	if err != nil {
		return ""
	}
	defer h.Close()
	principal, err := caller.Identify(ctx, h, origin)
	if err != nil || principal.Kind != caller.Unit {
		return ""
	}
	task, err := hub.ReadValue(ctx, h, func(tx *hub.Tx) (string, error) { return describeTask(tx, principal.Self) })
	if err != nil {
		return ""
	}
	return strings.TrimSpace(task)
}

func describeTask(tx *hub.Tx, u unit.Unit) (string, error) {
	progress, err := event.ProgressOf(tx, u.ID)
	if err != nil {
		return "", err
	}
	task := progress[u.ID].Task + " " + progress[u.ID].Phase
	if u.Thread == "" {
		return task, nil
	}
	// A thread is named after its first message, which here is the brief.
	id, err := mail.ParseID(u.Thread)
	if err != nil {
		return "", err
	}
	if brief, err := mail.Get(tx, id); err == nil { // It may have been pruned.
		task += "\n" + brief.Body[:min(len(brief.Body), maxTaskBrief)]
	}
	return task, nil
}
