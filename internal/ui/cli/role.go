package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/role"
)

// The most characters that are shown of a role's description in a list, and of any one field.
const (
	maxListedDescription = 70
	maxRoleField         = 1000
)

func (a *program) agentCommand() *cobra.Command {
	list := leaf("list", "List the roles", "parley agent list", cobra.NoArgs)
	resolve := leaf("resolve ROLE", "Print one role in full", "parley agent resolve judge --format json", cobra.ExactArgs(1))
	cmd := group("agent", `Read the roles that dispatch and spawn can take

They come from .agents/agents, then from the agents folders of Claude Code, Codex and Gemini
CLI, the project's before the user's.`, "parley agent list", list, resolve)
	dir := cmd.PersistentFlags().String("dir", "", "look in this `directory` only")
	withoutHub(list, func([]string) error { return a.listRoles(roleSearch(*dir)) })
	withoutHub(resolve, func(args []string) error {
		found, err := roleSearch(*dir).Role(args[0])
		if err != nil {
			return err
		}
		return a.result(found, func() { a.printRole(found) })
	})
	return cmd
}

func roleSearch(dirFlag string) app.RoleSearch {
	return app.RoleSearch{From: here().Dir, Only: dirFlag}
}

func (a *program) listRoles(search app.RoleSearch) error {
	roles, unreadable, err := search.Roles()
	a.warnUnreadable(unreadable)
	if err != nil {
		return err
	}
	return a.result(object{"agents": roles}, func() {
		var rows [][]string
		for _, r := range roles {
			rows = append(rows, []string{r.Name, r.Harness, r.Model, text.Line(r.Description, maxListedDescription)})
		}
		a.tableOr("no roles; put one in .agents/agents/NAME.md", []string{"NAME", "HARNESS", "MODEL", "DESCRIPTION"}, rows)
	})
}

func (a *program) printRole(r role.Role) {
	field := func(label, value string) { a.lineIfSet(label, text.Line(value, maxRoleField)) }
	field("name:", r.Name)
	field("description:", r.Description)
	field("harness:", r.Harness)
	field("model:", r.Model)
	field("effort:", r.Effort)
	field("warm:", strconv.FormatBool(r.Warm))
	field("interactive:", strconv.FormatBool(r.Interactive))
	field("tools:", strings.Join(r.Tools, ", "))
	field("read-only:", strconv.FormatBool(r.ReadOnly))
	field("path:", r.Path)
	a.linef("%s", text.Quote(r.Instructions))
}

func (a *program) modesCommand() *cobra.Command {
	cmd := leaf("modes", "List the skills, with their stages and execution modes", "parley modes --dir .claude/skills", cobra.NoArgs)
	dir := cmd.Flags().String("dir", "", "look in this `directory` only")
	return withoutHub(cmd, func([]string) error {
		skills, unreadable, err := roleSearch(*dir).Skills()
		a.warnUnreadable(unreadable)
		if err != nil {
			return err
		}
		return a.result(object{"skills": skills}, func() {
			var rows [][]string
			for _, s := range skills {
				rows = append(rows, []string{s.Name, s.Stage, s.DefaultMode, strings.Join(s.Modes, ", ")})
			}
			a.tableOr("no skills", []string{"NAME", "STAGE", "DEFAULT", "MODES"}, rows)
		})
	})
}

func (a *program) warnUnreadable(files []role.Unreadable) {
	for _, file := range files {
		a.warnf("warning: %s", file)
	}
}
