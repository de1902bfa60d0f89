package setup

import (
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/sys/harness"
)

// The skill that earlier releases installed, and the one that has taken its place.
const (
	retiredSkill     = "parley-relay"
	replacementSkill = "parley-approval"
)

func skillPath(plan harness.Plan, name string) string {
	return filepath.Join(plan.Skills, name, "SKILL.md")
}

// keepEditedSkill leaves the retired skill to the user, unless the receipt shows that it is just as
// parley wrote it. It gives the step that tells them so, if there is one.
func (in *installation) keepEditedSkill(plan harness.Plan) (steps []string, err error) {
	path := skillPath(plan, retiredSkill)
	content, err := readIfPresent(path)
	if err != nil || content == nil {
		return nil, err
	}
	if slices.Contains(in.receipt.Files, harness.File{Path: path, Content: string(content)}) {
		return nil, nil
	}
	in.receipt.Files = slices.DeleteFunc(in.receipt.Files, func(f harness.File) bool { return f.Path == path })
	return []string{"delete " + filepath.Dir(path) + ", which was kept in case you have edited it: " + replacementSkill + " replaces it"}, nil
}
