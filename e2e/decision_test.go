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
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// family is a top with two children, one of which has a child, and a stranger.
func family(t *testing.T, h *hub.Hub) (units []unit.Unit) {
	rig.Must(t, h.Write(context.Background(), func(tx *hub.Tx) error {
		for i, parent := range []unit.ID{0, 1, 1, 2, 0} {
			u := unit.Unit{Kind: unit.Script, Parent: parent, Reported: unit.Unknown}
			if err := unit.Enrol(tx, &u, fmt.Sprint("u", i+1)); err != nil {
				return err
			}
			units = append(units, u)
		}
		return nil
	}))
	return units
}

// Whatever is tried, and however the tries race, the record shows authority moving
// only down and only narrowing, and agrees with what each caller was told.
func TestAuthorityNeverWidens(t *testing.T) {
	rig.Must(t, flag.Set("rapid.seed", fmt.Sprint(seed()+1)))
	targets := []string{"src", "src/a", "src/a/b", "src/b", "src/a/../b", "srcx", "/", ""}
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		ctx := context.Background()
		h, err := hub.Open(ctx, b.Hub)
		rig.Must(t, err)
		defer h.Close()
		units := family(t, h)
		desk := func(c unit.Caller) decision.Desk { return decision.Desk{Waker: wake.Waker{Hub: h, Caller: c}} }
		person := desk(unit.Caller{Origin: unit.Origin{Terminal: true}})
		relays := 0
		rapid.Check(t, func(t *rapid.T) {
			issued, err := person.Issue(ctx, "u1", decision.Grant{Scope: decision.Scope{Action: "push", Target: "src"}, TTL: time.Hour, Words: "Go."})
			if err != nil {
				t.Fatal(err)
			}
			told := map[string]int{}
			for range rapid.IntRange(1, 8).Draw(t, "rounds") {
				var tries []func() (string, error)
				for range 4 {
					by := desk(unit.Caller{Self: rapid.SampledFrom(units).Draw(t, "by")})
					to := rapid.SampledFrom(units).Draw(t, "to").Handle
					g := decision.Grant{TTL: rapid.SampledFrom([]time.Duration{0, time.Minute, 2 * time.Hour}).Draw(t, "ttl"), Scope: decision.Scope{
						Action: "push", Target: rapid.SampledFrom(targets).Draw(t, "target"), Revision: rapid.SampledFrom([]string{"", "r1", "r2"}).Draw(t, "revision"),
					}}
					verb := rapid.SampledFrom([]string{"relayed", "relayed", "relayed", "relayed", "spent", "spent", "revoked"}).Draw(t, "verb")
					tries = append(tries, func() (_ string, err error) {
						switch verb {
						case "relayed":
							_, err = by.Relay(ctx, issued.ID, to, g)
						case "spent":
							_, err = by.Use(ctx, issued.ID, g.Scope)
						default:
							_, err = by.Revoke(ctx, issued.ID)
						}
						return verb, err
					})
				}
				for _, r := range atOnce(len(tries), func(i int) rig.Result {
					verb, err := tries[i]()
					return rig.Result{Stdout: map[bool]string{true: verb}[err == nil]}
				}) {
					told[r.Stdout]++
				}
			}
			d, err := person.Show(ctx, issued.ID)
			if err != nil || d.ExpiresAt > issued.ExpiresAt || told["spent"]+told["revoked"] > 1 || len(d.Hops) != 1+told["relayed"]+told["spent"]+told["revoked"] {
				t.Fatalf("told %v, and the record is %+v (%v)", told, d, err)
			}
			relays += told["relayed"]
			for i, hop := range d.Hops[1:] {
				last := d.Hops[i]
				narrower := (hop.Target == last.Target || strings.HasPrefix(hop.Target, last.Target+"/")) && !strings.Contains(hop.Target, "..") &&
					(last.Revision == "" || hop.Revision == last.Revision)
				down := slices.Contains([]string{"u1>u2", "u1>u3", "u2>u4"}, hop.By+">"+hop.To)
				if !narrower || last.To == "" || hop.Step != "revoked" && hop.By != last.To || hop.Step == "relayed" && !down || hop.By == "u5" {
					t.Fatalf("%+v follows %+v", hop, last)
				}
			}
		})
		if relays == 0 {
			t.Fatal("no relay ever succeeded")
		}
	})
}
