package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/commit"
)

type commitOptions struct {
	files      []string
	message    *longText
	conditions []string
	coAuthors  []string
}

func (a *program) commitCommand() *cobra.Command {
	cmd := leaf("commit -m MESSAGE [--] FILE...", `Commit exactly the named files, if the conditions hold

The conditions judge the tree to be committed. If one fails it is exit 5, and neither files nor
index have changed. Whatever else is staged stays staged, and git's hooks and signing apply.`,
		`parley commit -m 'Bound the retries' retry.go retry_test.go
parley commit -m 'Add the parser' --postcondition 'run:go test ./...' --postcondition spar:codex parser.go`,
		cobra.ArbitraryArgs)
	var options commitOptions
	options.message = a.textFlag(cmd, "message", "m", "the `message`; if repeated, its paragraphs")
	cmd.Flags().StringArrayVar(&options.conditions, "postcondition", nil,
		"a `condition`: exists:PATH, absent:PATH, contains:PATH:TEXT, run:COMMAND or spar:PARTNER")
	cmd.Flags().StringArrayVar(&options.coAuthors, "co-author", nil, "another `author`, as 'Name <mail>'")
	return withoutHub(cmd, func(files []string) error {
		options.files = files
		return a.runCommit(options)
	})
}

func (a *program) runCommit(options commitOptions) error {
	paragraphs, err := options.message.all()
	if err != nil {
		return err
	}
	request := commit.Request{
		Files:      options.files,
		Message:    strings.Join(paragraphs, "\n\n"),
		CoAuthors:  options.coAuthors,
		Conditions: options.conditions,
		Notify:     a.warnf,
	}
	a.catchSignals()
	var printErr error // A failure to print does not keep the events from being written.
	events, err := app.Commit(a.ctx, a.invocation(), app.CommitOptions{
		Request:     request,
		OnCommitted: func(result commit.Result) { printErr = a.printCommit(result) },
	})
	if err != nil {
		return err
	}
	if events.Err != nil {
		a.warnf("warning: the commit is made, but no event tells of it: %s", events.Err)
	}
	for _, plan := range events.Plans {
		a.warnf("emitted artifact.ready for %s", plan)
	}
	return printErr
}

func (a *program) printCommit(result commit.Result) error {
	if err := a.say(result, "committed %s: %s", result.SHA, text.Count(len(result.Files), "file")); err != nil {
		return err
	}
	if len(result.Unseen) > 0 {
		a.warnf("the partner was not shown: %s", text.Line(strings.Join(result.Unseen, ", "), maxListWidth))
	}
	return nil
}
