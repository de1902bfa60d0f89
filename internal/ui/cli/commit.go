package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/commit"
	"github.com/parley/parley/internal/work/spar"
)

func (a *app) commitCommand() *cobra.Command {
	cmd := leaf("commit -m MESSAGE [--] FILE...", `Commit exactly the named files, if the conditions hold

The conditions judge the tree to be committed. If one fails it is exit 5, and neither files nor
index have changed. Whatever else is staged stays staged, and git's hooks and signing apply.`,
		`parley commit -m 'Bound the retries' retry.go retry_test.go
parley commit -m 'Add the parser' --postcondition 'run:go test ./...' --postcondition spar:codex parser.go`, cobra.ArbitraryArgs)
	var r commit.Request
	message := a.textFlag(cmd, "message", "m", "the `message`; if repeated, its paragraphs")
	cmd.Flags().StringArrayVar(&r.Conditions, "postcondition", nil, "a `condition`: exists:PATH, absent:PATH, contains:PATH:TEXT, run:COMMAND or spar:PARTNER")
	cmd.Flags().StringArrayVar(&r.CoAuthors, "co-author", nil, "another `author`, as 'Name <mail>'")
	return local(cmd, func(files []string) error {
		paragraphs, err := message.all()
		settings, unread := config.Load()
		if err := cmp.Or(err, unread); err != nil {
			return err
		}
		origin := here()
		r.Dir, r.Files, r.Message, r.Host, r.Settings = origin.Dir, files, strings.Join(paragraphs, "\n\n"), origin.Host.Name, settings
		a.catchSignals()
		result, err := commit.Run(a.ctx, r)
		if err != nil {
			return err
		}
		printed := a.say(result, "committed %s: %s", result.SHA, text.Count(len(result.Files), "file"))
		if len(result.Unseen) > 0 {
			a.warnf("the partner was not shown: %s", text.Line(strings.Join(result.Unseen, ", "), 2000))
		}
		if len(result.Unproven) > 0 {
			a.warnf("the partner objected, with no citation that checks out:\n%s", strings.TrimSpace(spar.Describe(result.Unproven)))
		}
		// The commit stands, whatever becomes of its events.
		var plans []string
		a.ctx = context.WithoutCancel(a.ctx)
		if err = a.connect(); err == nil {
			plans, err = result.Log(a.ctx, a.waker.Hub, a.waker.Caller.Author())
		}
		if err != nil {
			a.warnf("warning: the commit is made, but no event tells of it: %s", err)
		}
		for _, plan := range plans {
			a.warnf("emitted artifact.ready for %s", plan)
		}
		return printed
	})
}
