// Package attention lists what needs the person. The dashboard, the digest and the
// notifications all show this one list.
package attention

import (
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Kind is why an item needs the person.
type Kind string

const (
	// Dialog is a unit that is blocked at a dialog.
	Dialog Kind = "dialog"
	// Approval is a request for approval that no decision answers.
	Approval Kind = "approval"
	// Question is a question to the owner that has been neither answered nor acked.
	Question Kind = "question"
	// StuckTask is a task that waits to be retried or dropped.
	StuckTask Kind = "stuck-task"
	// Crash is a child that has crashed, and that nobody has dealt with.
	Crash Kind = "crash"
	// FailedJob is a job whose last run exited non-zero.
	FailedJob Kind = "failed-job"
	// Obstacle is anything else that only the person can clear, such as a unit that cannot be woken.
	Obstacle Kind = "obstacle"
)

// Item is one thing that needs the person.
type Item struct {
	// ID stays the same while the item stands, and is never that of another occasion.
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Unit is the handle of the unit that it is about, if any.
	Unit       string       `json:"unit"`
	UnitID     unit.ID      `json:"-"`
	Repository git.Identity `json:"repository,omitempty"`
	Since      hub.Time     `json:"since"`
	// Summary is one line, safe to print.
	Summary string `json:"summary"`
	// Next is the command that deals with it.
	Next string `json:"next"`
	// Deny is the command that refuses it, if Next allows or approves it.
	Deny string `json:"deny,omitempty"`

	// Message is the mail that raised it, if any. Its body may be cut.
	Message *mail.Message `json:"message,omitempty"`
	// Dialog is set for the kind Dialog.
	Dialog *dialog.Dialog `json:"dialog,omitempty"`
	// Approvable is set for an Approval, unless it can only be denied.
	Approvable bool `json:"approvable,omitempty"`
	// Task is the id of the task that it is about, or that its unit holds.
	Task string `json:"task,omitempty"`
}

// About names the task or the unit that the item is listed under.
func (i Item) About() string {
	if i.Kind == StuckTask || i.Unit == "" {
		return i.Task
	}
	return i.Unit
}

// Asked is the whole of what a dialog or a request would allow, as it came. For other kinds it is empty.
func (i Item) Asked() string {
	switch {
	case i.Kind == Dialog && i.Dialog.Answerable:
		return i.Dialog.Asked()
	case i.Approvable:
		return i.Message.Action + " " + i.Message.Target
	}
	return ""
}
