package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// Root is the whole command tree, for the manual.
func Root() *cobra.Command { return new(program).root(nil) }

// root builds the command tree. If args begin with a command's name, it builds only that
// command: hooks start this program at every turn, and the rest would add a twentieth to each.
func (a *program) root(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "parley",
		Short: "Mail, wake-ups, evidence and approvals between coding agents and their person",
		Long: `parley lets coding agents from different vendors, and the person who runs them, work
together without taking each other's word for anything. Start with parley init.

The help uses these words:
  harness  an agent CLI, such as Claude Code or Codex
  unit     an agent's session, a script or an owner: anything that can be sent mail
  handle   a unit's name
  owner    a person's mailbox
  child    a unit that another, its parent, has started
  hub      the database that holds the units, their mail and the tasks

Exit codes: 0 done, 1 failed, 2 usage, 3 not found, 4 conflict, 5 refused by a rule,
6 effect not confirmed or peer unavailable, 7 timed out.`,
		Example:           indent("parley init\nparley unit spawn --harness codex --worktree --brief 'Fix the flaky test.'\nparley top"),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			a.command = strings.TrimPrefix(cmd.CommandPath(), "parley ")
			a.parsed = true
		},
	}
	root.PersistentFlags().StringVar(&a.hubFlag, "hub", "", "use the database in this `directory`, or at this postgres:// URL")
	root.PersistentFlags().Var((*formatValue)(&a.json), "format", "print the result as text or json")
	root.SetFlagErrorFunc(blameCommandFirst)
	makeGroup(root)

	for _, c := range commands {
		if len(args) > 0 && args[0] == c.name {
			root.CompletionOptions.DisableDefaultCmd = true
			root.AddCommand(c.build(a))
			return root
		}
	}
	root.Version = Version()
	for _, c := range commands {
		if !root.ContainsGroup(c.section) {
			root.AddGroup(&cobra.Group{ID: c.section, Title: c.section + ":"})
		}
		cmd := c.build(a)
		cmd.GroupID = c.section
		root.AddCommand(cmd)
	}
	catchVerbsWithoutGroup(root, args)
	return root
}

// commands are the top-level ones, with the section of the help that lists each.
var commands = []struct {
	name    string
	section string
	build   func(*program) *cobra.Command
}{
	{"mail", "Talk", (*program).mailCommand},
	{"report", "Talk", (*program).reportCommand},
	{"decision", "Talk", (*program).decisionCommand},
	{"task", "Work", (*program).taskCommand},
	{"unit", "Work", (*program).unitCommand},
	{"dispatch", "Work", (*program).dispatchCommand},
	{"run", "Work", (*program).runCommand},
	{"spar", "Work", (*program).sparCommand},
	{"roundtable", "Work", (*program).roundtableCommand},
	{"commit", "Work", (*program).commitCommand},
	{"land", "Work", (*program).landCommand},
	{"diff", "See", (*program).diffCommand},
	{"top", "See", (*program).topCommand},
	{"digest", "See", (*program).digestCommand},
	{"status", "See", (*program).statusCommand},
	{"event", "See", (*program).eventCommand},
	{"agent", "See", (*program).agentCommand},
	{"modes", "See", (*program).modesCommand},
	{"host-detect", "See", (*program).hostCommand},
	{"init", "Set up and keep", (*program).initCommand},
	{"doctor", "Set up and keep", (*program).doctorCommand},
	{"notify", "Set up and keep", (*program).notifyCommand},
	{"hub", "Set up and keep", (*program).hubCommand},
	{"watch", "Set up and keep", (*program).watchCommand},
	{"mcp", "Set up and keep", (*program).mcpCommand},
	{"hook", "Set up and keep", (*program).hookCommand},
}
