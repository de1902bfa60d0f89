package mail_test

import (
	"slices"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

func TestARepositoryIsKnownByItsDirectoryHereAndItsRootCommitElsewhere(t *testing.T) {
	const (
		root, otherRoot, unknown = "aaaaaaaaaaaa", "bbbbbbbbbbbb", "------------"
		laptop, server           = "111111111111", "222222222222"
	)
	origins := map[string]git.Identity{
		"outside":              "",
		"here":                 root + laptop + "/app/.git",
		"before a commit":      unknown + laptop + "/app/.git",
		"before the hub moved": unknown + unknown + "/app/.git",
		"the same template":    root + laptop + "/App/.git",
		"a clone on a server":  root + server + "/srv/app/.git",
		"the same path there":  otherRoot + server + "/app/.git",
		"no commit there":      unknown + server + "/app/.git",
	}
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			owner, err := lifecycle.RegisterOwner(tx, "me")
			rig.Must(t, err)
			for name, origin := range origins {
				_, err := mail.Store(tx, mail.Sender{From: owner, Repository: origin}, []unit.Unit{owner}, mail.Draft{Body: name})
				rig.Must(t, err)
			}
			for viewer, want := range map[string][]string{
				"here":            {"a clone on a server", "before a commit", "before the hub moved", "here", "outside"},
				"no commit there": {"before the hub moved", "no commit there", "outside", "the same path there"},
				"outside":         {"outside"},
			} {
				scope := git.Within(origins[viewer])
				var listed, included []string
				_, err := mail.Inbox(tx, owner.ID, mail.Filter{}, mail.Page{Limit: 50}.In(scope), func(m mail.Message) error {
					listed = append(listed, m.Body)
					return nil
				})
				rig.Must(t, err)
				for name, origin := range origins {
					if scope.Includes(origin) {
						included = append(included, name)
					}
				}
				slices.Sort(listed)
				slices.Sort(included)
				if !slices.Equal(listed, want) || !slices.Equal(included, want) {
					t.Errorf("%s lists %q, and includes %q", viewer, listed, included)
				}
			}
			return nil
		}))
	})
}
