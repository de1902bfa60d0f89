package dispatch

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/role"
)

// isRestricted reports whether the role has less than a worker's usual powers.
func (w Worker) isRestricted() bool {
	return w.Role.ReadOnly || w.Role.Tools != nil || w.Role.Denied != nil || w.Role.Guards != nil
}

// fitsSubagentOf reports whether a harness's subagent would keep the role's restrictions.
// Only the harness that reads the role's file can hold a subagent to them.
func (w Worker) fitsSubagentOf(harnessName string) bool {
	return !w.isRestricted() || w.Role.Native == harnessName
}

// hasEnforceableToolList reports whether the role's only restriction is a list of tools that
// h can enforce. Tools are named in the words of the role's own harness.
func (w Worker) hasEnforceableToolList(h harness.Harness) bool {
	onlyListsTools := w.isRestricted() && !w.Role.ReadOnly && w.Role.Guards == nil
	return onlyListsTools && w.Role.Harness == w.Harness && h.TUI.Restrict != nil
}

// paneRestrictions gives the arguments that hold h, in a pane, to a restricted role.
func (w Worker) paneRestrictions(h harness.Harness) ([]string, error) {
	if w.Role.ReadOnly {
		return nil, fault.New(fault.Refused, "the role %s is restricted (read-only), and that cannot be carried over to a pane: "+
			"a session there has your hooks, settings and hub, so it cannot be confined to a masked copy", w.Role.Name).
			WithHint("run it headless: parley dispatch --agent %s --brief 'TEXT'", text.Shell(w.Role.Name))
	}
	if w.hasEnforceableToolList(h) {
		return h.TUI.Restrict(w.Role.Tools, w.Role.Denied), nil
	}
	return nil, w.restrictionError(h.Title + " in a pane")
}

// checkHeadlessWriter refuses a role that h could not enforce when it may write.
func (w Worker) checkHeadlessWriter(h harness.Harness) error {
	if !w.isRestricted() {
		return nil
	}
	// A headless harness enforces whole tools, but not a pattern such as Bash(make:*).
	hasPattern := slices.ContainsFunc(w.Role.Tools, func(tool string) bool { return strings.Contains(tool, "(") })
	if w.hasEnforceableToolList(h) && !hasPattern {
		return nil
	}
	return w.restrictionError("a headless " + h.Title + " that can write")
}

// checkHeadlessReader refuses a role that h could not enforce when it is read-only.
func (w Worker) checkHeadlessReader(h harness.Harness) error {
	if w.isRestricted() && h.IsCustom() { // It starts in the copy, but nothing holds it there.
		return w.restrictionError("a headless " + h.Title + " that can write")
	}
	// A read-only harness still has the tools that read, and in a sandbox a shell.
	isStillGranted := func(tool string) bool { return h.TUI.Sandboxed || !role.MayWrite(tool) }
	if w.Role.Guards != nil || slices.ContainsFunc(w.Role.Denied, isStillGranted) {
		return w.restrictionError("a headless " + h.Title)
	}
	return nil
}

// restrictionError refuses a way to run the role that would drop a restriction.
func (w Worker) restrictionError(way string) error {
	limits := slices.Clone(w.Role.Guards)
	switch {
	case w.Role.ReadOnly:
		limits = append(limits, "read-only")
	case w.Role.Tools != nil:
		limits = append(limits, "tools: "+strings.Join(w.Role.Tools, ", "))
	case w.Role.Denied != nil:
		limits = append(limits, "denied tools: "+strings.Join(w.Role.Denied, ", "))
	}
	const format = "the role %s is restricted (%s), and that cannot be carried over to %s"
	return fault.New(fault.Refused, format, w.Role.Name, strings.Join(limits, "; "), way).
		WithHint("run it on its own harness, or headless and read-only")
}
