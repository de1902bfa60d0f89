package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/text"
)

// leaf is a command that runs. The first line of help is its summary. count, if set, checks how
// many arguments it is given.
func leaf(use, help, example string, count cobra.PositionalArgs) *cobra.Command {
	summary, _, _ := strings.Cut(help, "\n")
	cmd := &cobra.Command{Use: use, Short: summary, Long: help, Example: indent(example)}
	if count != nil {
		cmd.Args = withUsage(count)
	}
	return cmd
}

// withUsage replaces the parser's words for a wrong count with what the command takes.
func withUsage(count cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if count(cmd, args) == nil {
			return nil
		}
		usage := cmd.Parent().CommandPath() + " " + cmd.Use
		for accepted := range args {
			if count(cmd, args[:accepted]) == nil && count(cmd, args[:accepted+1]) != nil {
				return fmt.Errorf("unexpected argument %q; the usage is: %s", text.Cut(args[accepted], maxCellWidth), usage)
			}
		}
		return fmt.Errorf("an argument is missing; the usage is: %s", usage)
	}
}

// group is a command that only holds others.
func group(name, help, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := leaf(name, help, example, nil)
	makeGroup(cmd)
	cmd.AddCommand(commands...)
	return cmd
}

// makeGroup has cmd print its help if it is given no command, and reject one that it does not hold.
func makeGroup(cmd *cobra.Command) {
	cmd.Args = rejectUnknownCommand
	cmd.SuggestionsMinimumDistance = 2
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}

func indent(lines string) string { return "  " + strings.ReplaceAll(lines, "\n", "\n  ") }

// withoutHub makes cmd call run, without opening the hub.
func withoutHub(cmd *cobra.Command, run func(args []string) error) *cobra.Command {
	cmd.RunE = func(_ *cobra.Command, args []string) error { return run(args) }
	return cmd
}

// withHub makes cmd call run, once the hub is open and the caller is known.
func (a *program) withHub(cmd *cobra.Command, run func(args []string) error) *cobra.Command {
	return withoutHub(cmd, func(args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		return run(args)
	})
}
