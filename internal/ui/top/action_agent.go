package top

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/wake"
)

// Each action names its unit by id, since another may take the handle meanwhile.

func (m *model) focus(e entry) tea.Cmd {
	return m.start("show the pane of "+e.agent.Handle, nil, func(r run) (string, error) {
		focused, err := r.app.Focus(r.ctx, e.agent.ID.String())
		switch {
		case err != nil:
			return "", err
		case !focused.Shown:
			return "to see it: " + focused.Attach, nil
		}
		return "showing " + focused.Handle, nil
	})
}

func (m *model) nudge(e entry) tea.Cmd {
	m.askForOrder(e, "nudge", "Nudge "+e.agent.Handle, (*app.App).Nudge)
	return nil
}

func (m *model) interrupt(e entry) tea.Cmd {
	m.askForOrder(e, "interrupt", "Interrupt "+e.agent.Handle+"? Give a new order, if you like", (*app.App).Interrupt)
	return nil
}

type order func(a *app.App, ctx context.Context, name, words string) (wake.Outcome, error)

func (m *model) askForOrder(e entry, verb, title string, give order) {
	name := e.agent.ID.String()
	jobTitle := verb + " " + e.agent.Handle
	m.ask(&form{id: verb + " " + name, title: title, verb: verb, fields: []*field{{isOneLine: true}}, submit: func(f *form) tea.Cmd {
		words := f.value(0)
		return m.start(jobTitle, f, func(r run) (string, error) {
			outcome, err := give(r.app, r.ctx, name, words)
			if err != nil {
				return "", err
			}
			return withWarning(jobTitle+": "+string(outcome.Status), outcome.Warning), nil
		})
	}})
}

func (m *model) resume(e entry) tea.Cmd {
	return m.start("resume "+e.agent.Handle, nil, func(r run) (string, error) {
		resumed, err := r.app.Resume(r.ctx, []string{e.agent.ID.String()})
		if len(resumed) == 0 {
			return "", err
		}
		return describeStart("resumed", resumed[0]), err
	})
}

func describeStart(verb string, s spawn.Spawned) string {
	if !s.IsRunning() {
		return ""
	}
	lines := []string{fmt.Sprintf("%s %s (%s), in %s", verb, s.Handle, s.Harness, s.Dir)}
	if s.Attach != "" {
		lines = append(lines, "to see it: "+s.Attach)
	}
	return strings.Join(append(lines, s.Notes...), "\n")
}

func (m *model) closeAgent(e entry) tea.Cmd {
	agent := e.agent
	asked := document{title: "Close " + agent.Handle + "?"}
	asked.field("State", stateLabel(agent))
	asked.fact("Task", agent.Task)
	asked.fact("Branch", agent.Branch)
	asked.gap()
	asked.say(plain, "This ends it, and removes its pane and its worktree. Uncommitted work stops that, and an unmerged branch is kept.")
	m.overlay = &confirmation{text: asked, verb: "close", confirm: func() tea.Cmd {
		return m.start("close "+agent.Handle, nil, func(r run) (string, error) {
			closed, err := r.app.Close(r.ctx, agent.ID.String(), spawn.CloseOptions{})
			if err != nil {
				return "", err
			}
			return strings.Join(append(closed.Lines(), closed.Notes...), "\n"), nil
		})
	}}
	return nil
}

// The fields of the form for a spawn.
const (
	briefField = iota
	harnessField
	worktreeField
	handleField
)

func (m *model) askToSpawn(beside entry) {
	const ownWorktree = "a worktree of its own"
	harness := &field{label: "Harness", choices: m.harnesses}
	if beside.agent != nil {
		harness.chosen = max(slices.Index(m.harnesses, beside.agent.Harness), 0)
	}
	f := &form{id: "spawn", title: "Spawn an agent in " + m.home, verb: "spawn"}
	if beside.work.Repository != "" {
		f.title = "Spawn an agent in " + beside.work.Repository.Path()
	}
	f.fields = []*field{
		briefField:    {label: "Brief"},
		harnessField:  harness,
		worktreeField: {label: "Works in", choices: []string{ownWorktree, "the directory itself"}},
		handleField:   {label: "Handle", isOneLine: true},
	}
	f.submit = func(f *form) tea.Cmd {
		name := f.value(harnessField)
		request := spawn.Request{Brief: f.value(briefField), Handle: f.value(handleField), At: mux.Tab}
		request.Worktree = f.value(worktreeField) == ownWorktree
		return m.start(strings.TrimSpace("spawn "+name+" "+request.Handle), f, func(r run) (string, error) {
			spawned, err := r.dashboard.Spawn(r.ctx, beside.work, name, request)
			return describeStart("spawned", spawned), err
		})
	}
	m.ask(f)
}
