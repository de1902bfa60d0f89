package e2e

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestABlankRequestIsRefusedAndAStoredOneCanBeDenied(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--standing", "--handle", "me")
		b.Parley("unit", "register", "--handle", "job")
		job := b.As("job")
		refusal := rig.Stderr("needs both an action and a target")
		job.Exits(2, refusal, "parley", "report", "--action", " ", "--target", "prod")
		job.Exits(2, refusal, "parley", "report", "--action", "deploy", "--target", "\t")

		job.Parley("report", "--action", "deploy", "--target", "prod")
		b.SQL(`UPDATE message SET action = ' ', request = '{"action":" ","target":"prod"}'`)
		b.Person().Exits(2, rig.Stderr("cannot be approved"), "parley", "decision", "approve", "m1")
		b.Person().Parley("decision", "deny", "m1").Want(t, "state=denied")
		b.Parley("hub", "prune", "--older-than", "0s").Want(t, "messages=1")
		b.Parley("hub", "check").Want(t, "messages=1")
	})
}
