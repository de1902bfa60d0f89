package setup

import (
	"path/filepath"

	"github.com/parley/parley/internal/sys/harness"
)

const skillFile = "SKILL.md"

// The skill that earlier releases installed, and the one that has taken its place.
const (
	retiredSkill     = "parley-relay"
	replacementSkill = "parley-approval"
)

func skillPath(plan harness.Plan, name string) string {
	return filepath.Join(plan.Skills, name, skillFile)
}

func isSkill(f harness.File) bool { return filepath.Base(f.Path) == skillFile }

// addRetiredSkill lists the retired skill if it is there, so that it goes even if no receipt had it.
func (r *receipt) addRetiredSkill(plan harness.Plan) {
	path := skillPath(plan, retiredSkill)
	if exists(path) && !hasPath(r.Files, path) {
		r.addFile(harness.File{Path: path})
	}
}
