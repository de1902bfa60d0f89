package status

import (
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Row is one unit as it stands.
type Row struct {
	ID      unit.ID    `json:"id"`
	Handle  string     `json:"handle"`
	Kind    unit.Kind  `json:"kind"`
	Harness string     `json:"harness"`
	Parent  string     `json:"parent"`
	State   unit.State `json:"state"`
	Pane    string     `json:"pane"`
	Task    string     `json:"task"`
	Phase   string     `json:"phase"`
	Waiting string     `json:"waiting_for"`
	Unread  int64      `json:"unread"`
	// Dialog is set for a unit that is blocked.
	Dialog *dialog.Dialog `json:"dialog,omitempty"`
	// Repository is empty for a unit that is in none.
	Repository git.Identity `json:"repository,omitempty"`
	// Seen is the unit's last sign of life: a change of state, or an event.
	Seen     Time      `json:"last_seen"`
	Worktree *Worktree `json:"worktree,omitempty"`
	// Exit is set once the unit's end has been recorded.
	Exit *Exit `json:"exit,omitempty"`
	// Usage is zero until the unit's harness has reported any.
	Usage harness.Usage `json:"usage,omitzero"`
	// LimitResetsAt is set for a limited unit whose harness has said when the limit ends.
	LimitResetsAt Time `json:"limit_resets_at,omitzero"`
	// Liveness is empty for a unit with no process.
	Liveness Liveness `json:"liveness,omitempty"`
	// ProcessNotVisible is set for a unit on this machine whose process the viewer should be able to
	// see, and cannot.
	ProcessNotVisible bool `json:"-"`
}

// Time is an instant, which JSON gives in the same form as the hub's other times.
type Time int64

// UTC converts t.
func (t Time) UTC() time.Time { return hub.Time(t).UTC() }

// MarshalText writes t in RFC 3339 form, with milliseconds.
func (t Time) MarshalText() ([]byte, error) { return hub.Time(t).MarshalText() }

// Exit is how a unit ended.
type Exit struct {
	Reason unit.ExitReason `json:"reason"`
	// Status is nil if the exit status is not known.
	Status *int `json:"status,omitempty"`
}

// Liveness says whether a unit's process still runs.
type Liveness string

// The answers, as package proc defines them.
const (
	Running Liveness = "running"
	Gone    Liveness = "gone"
	Unknown Liveness = "unknown"
)

// TaskAndPhase is what the unit has last said that it is doing.
func (r Row) TaskAndPhase() string { return strings.TrimSpace(r.Task + " " + r.Phase) }

// ExitText says in a word how the unit ended, or is empty if it has not. A job is said to fail, and not to crash.
func (r Row) ExitText() string {
	switch {
	case r.Exit == nil:
		return ""
	case r.Kind == unit.Script && r.Exit.Reason == unit.ExitCrashed:
		return "failed"
	}
	return string(r.Exit.Reason)
}

// StateText is the state with its details, such as "exited (crashed, status 137)".
func (r Row) StateText() string {
	switch {
	case r.Exit != nil && r.Exit.Status != nil && *r.Exit.Status != 0:
		return fmt.Sprintf("%s (%s, status %d)", r.State, r.ExitText(), *r.Exit.Status)
	case r.Exit != nil:
		return fmt.Sprintf("%s (%s)", r.State, r.ExitText())
	case r.ProcessNotVisible:
		return fmt.Sprintf("%s (process not visible)", r.State)
	}
	return string(r.State)
}

func newRow(u unit.Unit, progress event.Progress, viewer Viewer) Row {
	state := u.State()
	row := Row{
		ID:         u.ID,
		Handle:     u.Handle,
		Kind:       u.Kind,
		Harness:    u.Harness,
		State:      state.Public(),
		Pane:       u.Pane.ID,
		Task:       progress.Task,
		Phase:      progress.Phase,
		Waiting:    waitingFor(u, state, progress),
		Seen:       Time(max(u.Since(), progress.Seen)),
		Exit:       exitOf(u),
		Liveness:   livenessOf(u),
		Repository: u.Repository,
	}
	if state == unit.Limited {
		row.LimitResetsAt = Time(u.LimitResetsAt())
	}
	if !viewer.seesWorkOf(u) {
		row.Task = ""
		row.Phase = ""
		row.Waiting = ""
	}
	shouldBeVisible := state != unit.Exited && !viewer.Sandboxed
	row.ProcessNotVisible = row.Liveness == Unknown && shouldBeVisible && !u.Elsewhere()
	return row
}

func waitingFor(u unit.Unit, state unit.State, progress event.Progress) string {
	closerHasEnded := u.Operator == "" || u.Operator.Liveness() == proc.Gone
	switch {
	case u.Pending == unit.Closing && closerHasEnded:
		return "its close did not finish; run again: parley unit close " + u.Handle
	case state == unit.Exited && u.Kind != unit.Script: // A script's question outlasts its run.
		return ""
	case u.Dialog() != "":
		return u.Dialog()
	case state == unit.Limited && u.LimitResetsAt() != 0:
		return "its limit to end, at " + u.LimitResetsAt().UTC().Local().Format("Jan 2 15:04")
	case state == unit.Limited:
		return "its limit to end"
	case state == unit.Paused && u.BackgroundTasks() > 0:
		return text.Count(u.BackgroundTasks(), "background task")
	}
	return progress.Waiting
}

func exitOf(u unit.Unit) *Exit {
	if u.Recorded() != unit.Exited {
		return nil
	}
	recorded := u.Exit()
	if recorded.Status == unit.NoStatus {
		return &Exit{Reason: recorded.Reason}
	}
	return &Exit{Reason: recorded.Reason, Status: &recorded.Status}
}

func livenessOf(u unit.Unit) Liveness {
	if u.MainProcess() == "" {
		return ""
	}
	switch u.Liveness() {
	case proc.Running:
		return Running
	case proc.Gone:
		return Gone
	}
	return Unknown
}

// SpanRepositories reports whether the rows are from more than one repository.
func SpanRepositories(rows []Row) bool {
	var repositories []git.Identity
	for _, r := range rows {
		repositories = append(repositories, r.Repository)
	}
	return git.AreSeveral(repositories)
}
