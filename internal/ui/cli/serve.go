package cli

import (
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/ui/mcp"
	"github.com/parley/parley/internal/ui/top"
)

func (a *program) topCommand() *cobra.Command {
	cmd := leaf("top", `See what needs you, and answer from there

It has views for agents, tasks, mail and activity too. Press ? for the keys.
It also retries deferred wake-ups, as watch does.`, "parley top", cobra.NoArgs)
	owner := mailboxFlag(cmd)
	repo := repoFlag(cmd)
	return withoutHub(cmd, func([]string) error {
		var hasOpened atomic.Bool
		invocation := a.invocation()
		warn := invocation.OnWait
		invocation.OnWait = func(what string) {
			if !hasOpened.Load() { // From then on, a warning would be written over the dashboard.
				warn(what)
			}
		}
		var err error
		a.app, err = invocation.Open(a.ctx, here())
		if err != nil {
			return err
		}
		hasOpened.Store(true)
		return a.untilInterrupted(func() error {
			return top.Run(a.ctx, a.app, app.DashboardOptions{Owner: *owner, RepoDir: *repo}, stdout{})
		})
	})
}

func (a *program) mcpCommand() *cobra.Command {
	cmd := leaf("mcp", `Serve mail, reports, status and events to an agent over stdio

parley init --mcp registers it. No tool runs a program, reads a file or issues a decision.`, "parley mcp", cobra.NoArgs)
	return withoutHub(cmd, func([]string) error {
		if _, _, err := app.Locate(a.hubFlag); err != nil {
			return err
		}
		return a.untilInterrupted(func() error { return mcp.Serve(a.ctx, a.hubFlag, Version()) })
	})
}
