package role

import (
	"cmp"
	"path/filepath"
)

// Skill is what a skill's front matter says about how to run it.
type Skill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Stage       string   `json:"stage"`
	DefaultMode string   `json:"default_execution_mode"`
	Modes       []string `json:"execution_modes"`
	Path        string   `json:"path"`
}

// Skills returns the project's and the user's skills, or those in onlyDir, sorted by name.
func Skills(workspace, onlyDir string) ([]Skill, []Unreadable, error) {
	kind := fileKind[Skill]{subdir: "skills", isWanted: isSkillFile, read: readSkill}
	return kind.load(workspace, onlyDir)
}

func isSkillFile(filename string) bool { return filename == "SKILL.md" }

func readSkill(file location) loaded[Skill] {
	folderName := filepath.Base(filepath.Dir(file.path))
	f, _, err := readMarkdown(file.path)
	if err != nil {
		return loaded[Skill]{name: folderName, err: err}
	}
	skill := Skill{
		Name:        cmp.Or(f.text("name"), folderName),
		Description: f.text("description"),
		Stage:       f.text("stage"),
		DefaultMode: f.text("default_execution_mode"),
		Modes:       append([]string{}, f.list("execution_modes")...), // never null in JSON
		Path:        file.path,
	}
	return loaded[Skill]{name: skill.Name, value: skill}
}
