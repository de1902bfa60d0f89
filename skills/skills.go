// Package skills holds the skills that init installs. Skills advise an agent on
// matters of judgement; the binary enforces the rules.
package skills

import (
	"embed"
	"strings"
)

//go:embed */SKILL.md
var files embed.FS

// Skill is one SKILL.md.
type Skill struct {
	Name string // the name of its directory
	Text string
}

// All returns the skills, marked with the binary's version.
func All(version string) []Skill {
	var all []Skill
	dirs, _ := files.ReadDir(".") // Reading embedded files cannot fail.
	for _, dir := range dirs {
		source, _ := files.ReadFile(dir.Name() + "/SKILL.md")
		versioned := strings.Replace(string(source), `version: "source"`, `version: "`+version+`"`, 1)
		all = append(all, Skill{Name: dir.Name(), Text: versioned})
	}
	return all
}
