package dispatch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/work/role"
)

// Worker is who is to do the work: a role, a harness, or a role on a harness.
type Worker struct {
	Role    role.Role // zero for a bare harness
	Harness string
	harness.Tuning
}

// settle fills in what the caller left to the role.
func (w Worker) settle(host string) Worker {
	w.Harness = harness.ShortName(cmp.Or(w.Harness, w.Role.Harness, host))
	if w.Role.Harness == "" || w.Role.Harness == w.Harness { // Another vendor has no such model.
		w.Model = cmp.Or(w.Model, w.Role.Model)
	}
	w.Effort = cmp.Or(w.Effort, w.Role.Effort)
	return w
}

// brief puts the role's instructions before the task.
func (w Worker) brief(task string) string {
	if w.Role.Instructions == "" {
		return task
	}
	return fmt.Sprintf("Your role is %s.\n\n%s\n\nYour task:\n\n%s", w.Role.Name, w.Role.Instructions, cmp.Or(task, "None yet: wait for mail."))
}

// restricted reports whether the role has less than a worker's usual powers.
func (w Worker) restricted() bool {
	return w.Role.ReadOnly || w.Role.Tools != nil || w.Role.Denied != nil || w.Role.Guards != nil
}

// ownTools reports whether the role's one restriction is a list of tools that h can
// hold it to. Tools are named in their own harness's words.
func (w Worker) ownTools(h harness.Harness) bool {
	return w.restricted() && !w.Role.ReadOnly && w.Role.Guards == nil && w.Role.Harness == w.Harness && h.TUI.Restrict != nil
}

// widens is the refusal of a way to run the role that would drop a restriction.
func (w Worker) widens(how string) error {
	limits := w.Role.Guards
	switch {
	case w.Role.ReadOnly:
		limits = append(limits, "read-only")
	case w.Role.Tools != nil:
		limits = append(limits, "tools: "+strings.Join(w.Role.Tools, ", "))
	case w.Role.Denied != nil:
		limits = append(limits, "denied tools: "+strings.Join(w.Role.Denied, ", "))
	}
	return fault.New(fault.Refused, "the role %s is restricted (%s), and that cannot be carried over to %s", w.Role.Name, strings.Join(limits, "; "), how).
		WithHint("run it on its own harness, or headless and read-only")
}

// Pane gives the request that starts the worker in a pane with a task.
func (d Dispatcher) Pane(w Worker, r spawn.Request) (spawn.Request, error) {
	if w.Role.Name != "" {
		w = w.settle(d.Caller.Host.Name)
	}
	r.Harness, r.Tuning, r.Brief = w.Harness, w.Tuning, w.brief(r.Brief)
	if !w.restricted() || w.Harness == "" {
		return r, nil
	}
	r.Brief += "\n\nIf you have no shell, read mail, ack and report with parley's MCP tools."
	h, err := harness.Find(d.Config, w.Harness)
	if err != nil {
		return r, err
	}
	if h.TUI.RequireServer != nil {
		if err := h.TUI.RequireServer(); err != nil {
			return r, err
		}
	}
	r.ReadOnly = w.Role.ReadOnly
	switch {
	case w.Role.Guards != nil:
	case w.Role.ReadOnly && h.TUI.ReadOnly != nil && w.Role.Denied == nil:
		r.Args = append(r.Args, h.TUI.ReadOnly...)
		return r, nil
	case w.ownTools(h):
		r.Args = append(r.Args, h.TUI.Restrict(w.Role.Tools, w.Role.Denied)...)
		return r, nil
	}
	return r, w.widens(h.Title + " in a pane")
}

// instruction is a brief that stands alone, for the caller or its subagent.
func (w Worker) instruction(task string, s Strategy) string {
	var b strings.Builder
	for _, setting := range [][2]string{{"Model", w.Model}, {"Effort", w.Effort}} {
		if setting[1] != "" {
			fmt.Fprintf(&b, "%s: %s\n", setting[0], setting[1])
		}
	}
	b.WriteString(w.brief(task))
	if s == Subagent {
		b.WriteString("\n\nReturn your result as your final message; do not mail it. Start no further agent.")
	}
	return b.String()
}
