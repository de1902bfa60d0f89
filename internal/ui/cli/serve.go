package cli

import (
	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/ui/mcp"
	"github.com/parley/parley/internal/ui/top"
)

func (a *program) topCommand() *cobra.Command {
	cmd := leaf("top", `Watch the units, the inbox and the events, and answer from there

It also retries deferred wake-ups, as watch does.`, "parley top", cobra.NoArgs)
	owner := mailboxFlag(cmd)
	repo := repoFlag(cmd)
	return a.withHub(cmd, func([]string) error {
		return top.Run(a.ctx, a.app, app.DashboardOptions{Owner: *owner, RepoDir: *repo})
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
