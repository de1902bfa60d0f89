package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// leaf is a command that runs. The first line of help is its summary.
func leaf(use, help, example string, args cobra.PositionalArgs) *cobra.Command {
	summary, _, _ := strings.Cut(help, "\n")
	return &cobra.Command{Use: use, Short: summary, Long: help, Example: indent(example), Args: args}
}

// group is a command that only holds others.
func group(name, help, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := leaf(name, help, example, rejectUnknownCommand)
	cmd.SuggestionsMinimumDistance = 2
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(commands...)
	return cmd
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
