package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/skills"
)

// Every command that a skill shows is run, in a world where it should succeed.
func TestSkills(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	for _, skill := range skills.All("1.2.3") {
		t.Run(skill.Name, func(t *testing.T) {
			header := regexp.MustCompile(`\A---\nname: ` + skill.Name + `\ndescription: [^\n:]{1,1000}\n(?s).*version: "1.2.3"`)
			if !header.MatchString(skill.Text) {
				t.Fatal("the skill's front matter is not valid")
			}
			if words := len(strings.Fields(skill.Text)); words >= 500 {
				t.Fatalf("the skill has %d words, want under 500", words)
			}
			commands := shellLines(skill.Text)
			if len(commands) == 0 {
				t.Fatal("the skill shows no command")
			}
			b := skillWorld(t, skill.Name)
			ticket := ""
			for _, line := range commands {
				line = strings.Replace(line, "TICKET", ticket, 1)
				switch {
				case strings.Contains(line, "decision approve"), strings.Contains(line, "decision deny"):
					b.Run("typed", "s", strings.TrimSpace(strings.TrimPrefix(line, "parley decision ")))
				case strings.Contains(line, "decision relay"): // The first decision is spent by now.
					line = strings.Replace(line, "d1", "d3", 1)
					b.Person().Parley("decision", "issue", "--to", "lead", "--action", "deploy", "--target", "staging")
				case strings.Contains(line, "unit spawn"): // The stand-in for Codex has no screen.
					line = strings.Replace(line, "codex", "bot", 1)
				case strings.Contains(line, "mail await"):
					b.Parley("mail", "send", "--to", "lead", "--body", "The answer.")
				case strings.Contains(line, "task run"): // The caller's own harness is not installed here.
					line = strings.TrimSpace(line) + " --harness codex --headless"
				case skill.Name == "parley-task":
					b.As("fixer").Run("sh", "-c", line)
					continue
				}
				ticket = sparTicket.FindString(b.Run("inside", "s", "sh", "-c", line))
			}
		})
	}
}

// shellLines lists the lines of a Markdown text's sh blocks.
func shellLines(markdown string) []string {
	var lines []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		lines = slices.AppendSeq(lines, strings.Lines(strings.TrimSpace(block[1])))
	}
	return lines
}

func skillWorld(t *testing.T, skill string) *rig.Box {
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns)
	b.Write("~/../bin/codex", `#!/bin/sh
[ "$1" = mcp ] && exec echo '[]'
[ "$1" = app-server ] && printf '{"id":%s,"result":{}}\n' 0 1 2 && exec cat >/dev/null
said='It may not stop.'
case $(cat) in *'"position"'*) said='{\"position\":\"It stops.\",\"findings\":[]}' ;; esac
[ -z "$PARLEY_TASK" ] || touch "$PARLEY_TASK"
case $PWD in */worktrees/fix-*) touch "${PWD##*/}" ;; esac
echo '{"type":"item.completed","item":{"type":"agent_message","text":"'"$said"'"}}'
echo '{"type":"turn.completed"}'
`)
	b.Write("retry.go", "\n\nfor attempt := range maxAttempts {\n")
	b.Write("context.md", "c")
	b.Write("brief.md", "b")
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Run("fire", "s", "UserPromptSubmit", `"cwd":"`+b.Dir+`"`)
	b.Parley("unit", "rename", "app-claude-1", "lead")
	report := func(args ...string) {
		b.Run(append([]string{"parley", "run", "--handle", "job", "--", "parley", "report", "--body", "b"}, args...)...)
	}
	spawn := []string{"inside", "s", "parley", "unit", "spawn", "--harness", "bot", "--handle", "fixer"}
	switch skill {
	case "parley-inbox":
		report("--action", "prune", "--target", "cache")
		report("--ask", "Which database?")
		report()
	case "parley-mail":
		report("--report-to", "lead")
		report("--report-to", "lead", "--ask", "Which database?")
		b.Run(spawn...)
	case "parley-approval":
		b.Run("inside", "s", "parley", "report", "--action", "deploy", "--target", "staging")
		report("--action", "drop", "--target", "db")
		b.Run(spawn...)
	case "parley-task":
		b.Run(append(spawn, "--brief", "Add the writer.")...)
	}
	if skill == "parley-plan" { // The skill's own example is the plan.
		skillText := rig.Source(t, "../skills/parley-plan/SKILL.md")
		b.Write("plan.md", regexp.MustCompile("(?s)```markdown\n(.*?)```").FindStringSubmatch(skillText)[1])
		b.Write("~/../bin/go", "#!/bin/sh\n")
	}
	if skill == "parley-dispatch" {
		b.Write("~/../bin/go", "#!/bin/sh\n")
		b.Write("~/on-brief", "parley report --body finished\n")
	}
	if skill == "parley-spar" {
		b.Write("~/.config/parley/config.toml", "spar.partners = ['codex', 'seat']\n"+standIns)
		b.Write("~/seat.1", `echo '{"position":"It stops.","findings":[]}'`)
	}
	return b
}
