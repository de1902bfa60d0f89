package role

import (
	"cmp"
	"path/filepath"
)

// Skill is how a skill says that it is to be run.
type Skill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Stage       string   `json:"stage"`
	DefaultMode string   `json:"default_execution_mode"`
	Modes       []string `json:"execution_modes"`
	Path        string   `json:"path"`
}

// Skills lists the skills, by name.
func Skills(workspace, only string) ([]Skill, []Unreadable, error) {
	return gather("skills", workspace, only, func(name string) bool { return name == "SKILL.md" }, func(path, _ string) (Skill, string, error) {
		var f frontMatter
		content, err := readText(path)
		if err == nil {
			f, _, err = parseFrontMatter(content)
		}
		s := Skill{
			cmp.Or(f.text("name"), filepath.Base(filepath.Dir(path))), f.text("description"), f.text("stage"),
			f.text("default_execution_mode"), append([]string{}, f.list("execution_modes")...), path,
		}
		return s, s.Name, err
	})
}
