// Package skills holds the skills that init installs. They carry the judgement
// that the binary cannot; the rules are the binary's.
package skills

import (
	"embed"
	"strings"
)

//go:embed */SKILL.md
var files embed.FS

// Skill is one SKILL.md.
type Skill struct{ Name, Text string }

// All gives the skills, stamped with the binary's version.
func All(version string) []Skill {
	var all []Skill
	dirs, _ := files.ReadDir(".") // What is embedded can be read.
	for _, dir := range dirs {
		text, _ := files.ReadFile(dir.Name() + "/SKILL.md")
		all = append(all, Skill{dir.Name(), strings.Replace(string(text), `version: "source"`, `version: "`+version+`"`, 1)})
	}
	return all
}
