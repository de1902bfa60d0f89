package top

import (
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/work/land"
)

func (m *model) retry(e entry) tea.Cmd {
	return m.start("retry "+e.work.Task, nil, func(r run) (string, error) {
		if err := r.dashboard.Retry(r.ctx, e.work); err != nil {
			return "", err
		}
		return e.work.Task + " is ready again, for parley task run to start", nil
	})
}

func (m *model) land(e entry) tea.Cmd {
	b := m.backend
	return m.prepare(e, func() (*confirmation, error) {
		plan, err := b.dashboard.PlanLanding(b.showing, e.work)
		return &confirmation{text: describeLanding(plan), verb: "land", confirm: func() tea.Cmd { return m.startLanding(plan) }}, err
	})
}

func describeLanding(plan app.LandingPlan) document {
	d := document{title: "Land " + plan.Branch + " on " + plan.Onto + "?"}
	d.fact("Checkout", plan.Checkout)
	d.fact("Commit", fmt.Sprintf("%.12s of %s", plan.Commit, plan.Branch))
	d.fact("Onto", plan.Onto)
	if plan.WasDenied {
		d.field("Warning", span{"This commit has been denied before.", urgent})
	}
	if plan.HasUncommitted {
		d.field("Warning", span{"Its worktree has uncommitted work, which is not in this commit.", urgent})
	}
	if len(plan.Protected) > 0 {
		d.heading("It changes these protected paths, which landing approves")
		d.quote(verbatim, strings.Join(plan.Protected, "\n"))
	}
	d.heading("These commands will run")
	d.quote(verbatim, strings.Join(plan.Commands, "\n"))
	d.gap()
	lines := strings.Split(strings.TrimSpace(plan.Stat), "\n")
	d.say(muted, strings.TrimSpace(lines[len(lines)-1]))
	return d
}

func (m *model) startLanding(plan app.LandingPlan) tea.Cmd {
	return m.start("land "+plan.Branch, nil, func(r run) (string, error) {
		results, err := r.dashboard.Land(r.ctx, plan, r.notify)
		var lines []string
		for _, result := range results {
			if result.Status == land.Landed {
				lines = append(lines, result.Lines()...)
			} else {
				err = errors.Join(err, errors.New(strings.Join(result.Lines(), "\n")))
			}
		}
		return strings.Join(lines, "\n"), err
	})
}
