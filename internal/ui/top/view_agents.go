package top

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

func agentEntries(s scene) []entry {
	entries := make([]entry, len(s.Agents))
	for i := range s.Agents {
		agent := &s.Agents[i]
		e := entry{id: agent.ID.String(), agent: agent, dialog: agent.Dialog, work: app.Work{Repository: agent.Repository, Unit: agent.ID}}
		handle := span{agent.Handle, strong}
		if !agent.IsOpen {
			handle.tone = muted
		}
		e.cells = []span{
			stateLabel(agent), handle, s.repositoryCell(e),
			{cmp.Or(agent.Harness, string(agent.Kind)), muted},
			s.ageCell(agent.Seen.UTC()),
			{text: activityOf(agent)},
		}
		entries[i] = e
	}
	return entries
}

func stateLabel(agent *app.Agent) span {
	state := string(agent.State)
	switch {
	case agent.Exit != nil && agent.Exit.Reason == unit.ExitCrashed:
		return span{agent.ExitText(), bad}
	case agent.State == unit.Exited:
		return span{state, muted}
	case agent.State == unit.Blocked || agent.State == unit.Limited:
		return span{state, urgent}
	case agent.State == unit.Busy:
		return span{state, good}
	}
	return span{text: state}
}

func activityOf(agent *app.Agent) string {
	if agent.Waiting != "" {
		return "waits for " + agent.Waiting
	}
	activity := cmp.Or(agent.TaskAndPhase(), agent.Branch)
	if agent.Unread > 0 {
		return fmt.Sprintf("(%d unread) %s", agent.Unread, activity)
	}
	return activity
}

func agentsBadge(s *app.Snapshot) span {
	live := 0
	for _, agent := range s.Agents {
		if agent.State != unit.Exited {
			live++
		}
	}
	if live == 0 {
		return span{}
	}
	return span{strconv.Itoa(live), good}
}

func previewAgent(e entry, more detail) document {
	var d document
	if e.dialog != nil && e.dialog.Answerable {
		return describeDialog(e)
	}
	agent := e.agent
	if agent == nil {
		return d
	}
	d.title = agent.Handle + " · " + agent.StateText()
	d.fact("Waits for", agent.Waiting)
	d.fact("Task", agent.TaskAndPhase())
	d.fact("Reports to", agent.Parent)
	d.fact("Repository", agent.Repository.Name())
	d.fact("Branch", agent.Branch)
	d.fact("Tokens", describeUsage(agent.Usage))
	d.gap()
	if e.dialog != nil {
		d.title += " · answer it in its pane"
	}
	d.quote(captured, more.screen)
	d.followsEnd = true
	addProblem(&d, more.problem)
	return d
}

func describeDialog(e entry) document {
	asked := e.dialog
	d := document{title: "Permission dialog"}
	if e.agent != nil {
		d.title = e.agent.Handle + " asks permission"
	}
	d.scope("Tool", asked.Tool)
	d.fact("Repository", e.work.Repository.Name())
	d.gap()
	d.quote(verbatim, asked.Detail)
	return d
}

func describeUsage(u harness.Usage) string {
	if u == (harness.Usage{}) {
		return ""
	}
	usage := fmt.Sprintf("%s in, %s out, %s cached", text.Number(u.InputTokens), text.Number(u.OutputTokens), text.Number(u.CachedTokens))
	if u.CostUSD > 0 {
		usage += fmt.Sprintf(", $%.2f", u.CostUSD)
	}
	return usage
}

func noAgents(*app.Snapshot) document {
	return emptyNote("No agents yet.", "Press s to spawn one. After parley init, those that you start yourself are listed too.")
}
