package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/commit"
	"github.com/parley/parley/internal/work/spar"
)

func (a *program) commitCommand() *cobra.Command {
	cmd := leaf("commit -m MESSAGE [--] FILE...", `Commit exactly the named files, if the conditions hold

The conditions judge the tree to be committed. If one fails it is exit 5, and neither files nor
index have changed. Whatever else is staged stays staged, and git's hooks and signing apply.`,
		`parley commit -m 'Bound the retries' retry.go retry_test.go
parley commit -m 'Add the parser' --postcondition 'run:go test ./...' --postcondition spar:codex parser.go`,
		cobra.ArbitraryArgs)
	request := commit.Request{Notify: a.warnf}
	message := a.textFlag(cmd, "message", "m", "the `message`; if repeated, its paragraphs")
	cmd.Flags().StringArrayVar(&request.Conditions, "postcondition", nil,
		"a `condition`: exists:PATH, absent:PATH, contains:PATH:TEXT, run:COMMAND or spar:PARTNER")
	cmd.Flags().StringArrayVar(&request.CoAuthors, "co-author", nil, "another `author`, as 'Name <mail>'")
	return local(cmd, func(files []string) error {
		paragraphs, err := message.all()
		if err != nil {
			return err
		}
		request.Message = strings.Join(paragraphs, "\n\n")
		request.Files = files
		return a.runCommit(request)
	})
}

func (a *program) runCommit(request commit.Request) error {
	settings, err := config.Load()
	if err != nil {
		return err
	}
	origin := here()
	request.Settings = settings
	request.Dir = origin.Dir
	request.Host = origin.Host.Name
	a.catchSignals()
	result, err := commit.Run(a.ctx, request)
	if err != nil {
		return err
	}
	// The commit stands, so its events are written even after an interrupt or a failure to print.
	a.ctx = context.WithoutCancel(a.ctx)
	defer a.announceCommit(result)
	return a.printCommit(result)
}

func (a *program) printCommit(result commit.Result) error {
	if err := a.say(result, "committed %s: %s", result.SHA, text.Count(len(result.Files), "file")); err != nil {
		return err
	}
	if len(result.Unseen) > 0 {
		a.warnf("the partner was not shown: %s", text.Line(strings.Join(result.Unseen, ", "), 2000))
	}
	if len(result.Unproven) > 0 {
		a.warnf("the partner objected, with no citation that checks out:\n%s", strings.TrimSpace(spar.Describe(result.Unproven)))
	}
	return nil
}

// announceCommit writes a commit's events. A failure is only a warning.
func (a *program) announceCommit(result commit.Result) {
	plans, err := a.logCommit(result)
	if err != nil {
		a.warnf("warning: the commit is made, but no event tells of it: %s", err)
		return
	}
	for _, plan := range plans {
		a.warnf("emitted artifact.ready for %s", plan)
	}
}

func (a *program) logCommit(result commit.Result) (plans []string, err error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return result.Log(a.ctx, a.app.Hub(), a.caller().Author())
}
