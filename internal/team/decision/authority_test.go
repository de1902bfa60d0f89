package decision_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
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

// decisionAttempt is one unit's try at taking a step with a decision.
type decisionAttempt struct {
	step  decision.Step
	by    unit.Unit
	to    string
	grant decision.Grant
}

func drawDecisionAttempt(t *rapid.T, units []unit.Unit) decisionAttempt {
	steps := []decision.Step{
		decision.StepRelayed, decision.StepRelayed, decision.StepRelayed, decision.StepRelayed,
		decision.StepSpent, decision.StepSpent, decision.StepRevoked,
	}
	targets := []string{"src", "src/", "src/a", "src/a/", "src/a/b", "src/b", "src/a/../b", "srcx", "/", ""}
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
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		ctx := t.Context()
		units := family(t, h)
		relays := 0
		rapid.Check(t, func(t *rapid.T) {
			grant := decision.Grant{Scope: decision.Scope{Action: "push", Target: "src/"}, TTL: time.Hour, Words: "Go."}
			var issued decision.Issued
			err := h.WriteNoSync(ctx, func(tx *hub.Tx) (err error) {
				issued, err = decision.Issue(tx, issuerFor(t, tx), units[0], grant)
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
			try := func(a decisionAttempt) error {
				by := decision.Actor{Unit: a.by, Author: a.by.Author()}
				return h.WriteNoSync(ctx, func(tx *hub.Tx) (err error) {
					switch a.step {
					case decision.StepRelayed:
						_, err = decision.Relay(tx, by, issued.ID, a.to, a.grant)
					case decision.StepSpent:
						_, err = decision.Use(tx, by, issued.ID, a.grant.Scope)
					default:
						_, err = decision.Revoke(tx, by, issued.ID)
					}
					return err
				})
			}
			succeeded := map[decision.Step]int{}
			for range rapid.IntRange(1, 8).Draw(t, "rounds") {
				var attempts []decisionAttempt
				for range 4 {
					attempts = append(attempts, drawDecisionAttempt(t, units))
				}
				results := make([]error, len(attempts))
				var racers sync.WaitGroup
				for i, attempt := range attempts {
					racers.Go(func() { results[i] = try(attempt) })
				}
				racers.Wait()
				for i, err := range results {
					if err == nil {
						succeeded[attempts[i].step]++
					}
				}
			}
			relays += succeeded[decision.StepRelayed]

			var record decision.Decision
			err = h.Read(ctx, func(tx *hub.Tx) (err error) {
				record, err = decision.Get(tx, issued.ID)
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
			endings := succeeded[decision.StepSpent] + succeeded[decision.StepRevoked]
			hasEveryStep := len(record.Hops) == 1+succeeded[decision.StepRelayed]+endings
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
	withinTarget := hop.Target == last.Target || strings.HasSuffix(last.Target, "/") && strings.HasPrefix(hop.Target, last.Target)
	keepsRevision := last.Revision == "" || hop.Revision == last.Revision
	narrows := withinTarget && !strings.Contains(hop.Target, "..") && keepsRevision
	hadEnded := last.To == ""
	byStranger := hop.By == "u5"
	if !narrows || hadEnded || byStranger {
		return false
	}
	byHolder := hop.By == last.To
	switch hop.Step {
	case decision.StepRevoked:
		return true
	case decision.StepRelayed:
		toOwnChild := slices.Contains([]string{"u1>u2", "u1>u3", "u2>u4"}, hop.By+">"+hop.To)
		return byHolder && toOwnChild
	default:
		return byHolder
	}
}
