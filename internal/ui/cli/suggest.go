package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/fault"
)

// unknownCommandError is a name that a group, or the root, has no command for.
type unknownCommandError struct {
	group *cobra.Command
	name  string
}

func (e unknownCommandError) Error() string {
	return "unknown command " + strings.TrimPrefix(e.group.CommandPath()+" "+e.name, "parley ")
}

// synonyms gives parley's command for what other tools call by these names.
var synonyms = map[string]string{
	"merge":   "parley land",
	"stop":    "parley unit interrupt or parley unit close",
	"kill":    "parley unit close",
	"logs":    "parley unit read",
	"attach":  "parley unit focus",
	"ls":      "parley status",
	"ps":      "parley status",
	"version": "parley --version",
}

// withSuggestions prefers a command of that very name in another group to one that is spelt alike in this.
func (e unknownCommandError) withSuggestions() error {
	var meant []string
	for _, cmd := range commandsBelow(Root()) {
		if cmd.Name() == e.name {
			meant = append(meant, cmd.CommandPath())
		}
	}
	help := e.group.CommandPath()
	if len(meant) == 1 {
		help = meant[0]
	}
	if synonym, isKnown := synonyms[e.name]; isKnown && len(meant) == 0 {
		meant = []string{synonym}
	}
	if len(meant) == 0 {
		meant = e.group.SuggestionsFor(e.name)
	}
	message := e.Error()
	if len(meant) > 0 {
		message += "; did you mean " + strings.Join(meant, " or ") + "?"
	}
	return fault.New(fault.Usage, "%s", message).WithHint("see: %s --help", help)
}

func commandsBelow(group *cobra.Command) []*cobra.Command {
	var all []*cobra.Command
	for _, cmd := range group.Commands() {
		all = slices.Concat(all, []*cobra.Command{cmd}, commandsBelow(cmd))
	}
	return all
}

// rejectUnknownCommand checks a group's arguments. It gets some only if no command matched them.
func rejectUnknownCommand(group *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return unknownCommandError{group: group, name: args[0]}
}

// blameCommandFirst is for an error in the flags. After an unknown command, its flags are unknown too.
func blameCommandFirst(cmd *cobra.Command, flagErr error) error {
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		return rejectUnknownCommand(cmd, cmd.Flags().Args())
	}
	return flagErr
}

// catchVerbsWithoutGroup gives the root a hidden command for each verb in args that only a group has.
// The parser would otherwise suggest whatever is spelt like it.
func catchVerbsWithoutGroup(root *cobra.Command, args []string) {
	for _, verb := range commandsBelow(root) {
		name := verb.Name()
		isTaken := slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == name })
		if isTaken || !slices.Contains(args, name) {
			continue
		}
		reject := func(*cobra.Command, []string) error { return unknownCommandError{group: root, name: name} }
		root.AddCommand(&cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: reject, Args: reject})
	}
}
