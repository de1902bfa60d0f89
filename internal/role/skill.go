package role

import (
	"cmp"
	"path/filepath"
	"slices"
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

// Skills lists the skills, by name. Of two with one name, the first found counts.
func Skills(workspace, only string) ([]Skill, []Unreadable, error) {
	places, err := folders("skills", workspace, only)
	skills, seen := []Skill{}, map[string]bool{}
	unreadable := walk(places, func(name string) bool { return name == "SKILL.md" }, func(path string, _ folder) error {
		content, err := readText(path)
		if err != nil {
			return err
		}
		f, _, err := parseFrontMatter(content)
		s := Skill{
			cmp.Or(f.text("name"), filepath.Base(filepath.Dir(path))), f.text("description"), f.text("stage"),
			f.text("default_execution_mode"), append([]string{}, f.list("execution_modes")...), path,
		}
		if err == nil && !seen[s.Name] {
			skills, seen[s.Name] = append(skills, s), true
		}
		return err
	})
	slices.SortFunc(skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return skills, unreadable, err
}
