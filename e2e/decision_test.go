package e2e

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// family is a root with two children, one of which has a child, and a stranger.
func family(t *testing.T, h *hub.Hub) (units []unit.Unit) {
	rig.Must(t, h.Write(context.Background(), func(tx *hub.Tx) error {
		for i, parent := range []unit.ID{0, 1, 1, 2, 0} {
			u := unit.Unit{Kind: unit.Script, Parent: parent}
			if err := lifecycle.Enrol(tx, &u, fmt.Sprint("u", i+1), unit.Registered); err != nil {
				return err
			}
			units = append(units, u)
		}
		return nil
	}))
	return units
}

// The steps that a decision's record can have after its issue.
const (
	hopRelayed = "relayed"
	hopSpent   = "spent"
	hopRevoked = "revoked"
)

// decisionAttempt is one unit's try at taking a step with a decision.
type decisionAttempt struct {
	step  string
	by    unit.Unit
	to    string
	grant decision.Grant
}

func drawDecisionAttempt(t *rapid.T, units []unit.Unit) decisionAttempt {
	steps := []string{hopRelayed, hopRelayed, hopRelayed, hopRelayed, hopSpent, hopSpent, hopRevoked}
	targets := []string{"src", "src/a", "src/a/b", "src/b", "src/a/../b", "srcx", "/", ""}
	return decisionAttempt{
		by: rapid.SampledFrom(units).Draw(t, "by"),
		to: rapid.SampledFrom(units).Draw(t, "to").Handle,
		grant: decision.Grant{
			TTL: rapid.SampledFrom([]time.Duration{0, time.Minute, 2 * time.Hour}).Draw(t, "ttl"),
			Scope: decision.Scope{
				Action:   "push",
				Target:   rapid.SampledFrom(targets).Draw(t, "target"),
				Revision: rapid.SampledFrom([]string{"", "r1", "r2"}).Draw(t, "revision"),
			},
		},
		step: rapid.SampledFrom(steps).Draw(t, "step"),
	}
}

// Whatever is tried, and however the tries race, the record shows authority moving
// only down and only narrowing, and agrees with what each caller was told.
func TestAuthorityNeverWidens(t *testing.T) {
	rig.Must(t, flag.Set("rapid.seed", fmt.Sprint(seed()+1)))
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		ctx := t.Context()
		h, err := hub.Open(ctx, b.Hub)
		rig.Must(t, err)
		defer h.Close()
		units := family(t, h)
		serviceFor := func(c caller.Principal) decision.Desk {
			return decision.Desk{Service: wake.New(wake.Options{Hub: h}), Caller: c}
		}
		person := serviceFor(caller.Principal{Kind: caller.Person})
		relays := 0
		rapid.Check(t, func(t *rapid.T) {
			grant := decision.Grant{Scope: decision.Scope{Action: "push", Target: "src"}, TTL: time.Hour, Words: "Go."}
			issued, err := person.Issue(ctx, "u1", grant)
			if err != nil {
				t.Fatal(err)
			}
			try := func(a decisionAttempt) (err error) {
				service := serviceFor(caller.Principal{Kind: caller.Unit, Self: a.by})
				switch a.step {
				case hopRelayed:
					_, err = service.Relay(ctx, issued.ID, a.to, a.grant)
				case hopSpent:
					_, err = service.Use(ctx, issued.ID, a.grant.Scope)
				default:
					_, err = service.Revoke(ctx, issued.ID)
				}
				return err
			}
			succeeded := map[string]int{}
			for range rapid.IntRange(1, 8).Draw(t, "rounds") {
				var attempts []decisionAttempt
				for range 4 {
					attempts = append(attempts, drawDecisionAttempt(t, units))
				}
				for i, err := range atOnce(len(attempts), func(i int) error { return try(attempts[i]) }) {
					if err == nil {
						succeeded[attempts[i].step]++
					}
				}
			}
			relays += succeeded[hopRelayed]

			record, err := person.Show(ctx, issued.ID)
			if err != nil {
				t.Fatal(err)
			}
			endings := succeeded[hopSpent] + succeeded[hopRevoked]
			hasEveryStep := len(record.Hops) == 1+succeeded[hopRelayed]+endings
			if record.ExpiresAt > issued.ExpiresAt || endings > 1 || !hasEveryStep {
				t.Fatalf("these succeeded: %v, and the record is %+v", succeeded, record)
			}
			for i, hop := range record.Hops[1:] {
				if !mayFollow(record.Hops[i], hop) {
					t.Fatalf("%+v follows %+v", hop, record.Hops[i])
				}
			}
		})
		if relays == 0 {
			t.Fatal("no relay ever succeeded")
		}
	})
}

// mayFollow reports whether one hop may follow another among the units of family.
func mayFollow(last, hop decision.Hop) bool {
	withinTarget := hop.Target == last.Target || strings.HasPrefix(hop.Target, last.Target+"/")
	keepsRevision := last.Revision == "" || hop.Revision == last.Revision
	narrows := withinTarget && !strings.Contains(hop.Target, "..") && keepsRevision
	hadEnded := last.To == ""
	byStranger := hop.By == "u5"
	if !narrows || hadEnded || byStranger {
		return false
	}
	byHolder := hop.By == last.To
	switch hop.Step {
	case hopRevoked:
		return true
	case hopRelayed:
		toOwnChild := slices.Contains([]string{"u1>u2", "u1>u3", "u2>u4"}, hop.By+">"+hop.To)
		return byHolder && toOwnChild
	default:
		return byHolder
	}
}
