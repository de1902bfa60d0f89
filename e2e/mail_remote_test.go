package e2e

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
)

func TestAPlainSendTakesAtMostSixRoundTrips(t *testing.T) {
	b := rig.NewBox(t).On("postgres")
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Parley("unit", "register", "--handle", "job")
	b.Parley("unit", "register", "--handle", "other")
	const latency = 50 * time.Millisecond

	proxy := rig.StartProxy(t, b.Hub, latency)
	h, err := hub.Open(t.Context(), proxy.URL)
	rig.Must(t, err)
	toConnect := proxy.RoundTrips()
	h.Close()

	for _, from := range []struct {
		name string
		box  *rig.Box
	}{{"a shell", b}, {"a unit", b.As("job")}, {"a person", b.Person()}} {
		for _, to := range []string{"me", "other"} {
			proxy := rig.StartProxy(t, b.Hub, latency)
			from.box.At(proxy.URL).Parley("mail", "send", "--to", to, "--body", "b")
			if trips := proxy.RoundTrips() - toConnect; trips > 6 {
				t.Errorf("a send from %s to %s took %d round trips", from.name, to, trips)
			}
		}
	}
}

func TestAHookWithNothingToSayTakesThreeRoundTrips(t *testing.T) {
	const latency = 5 * time.Millisecond
	b := rig.NewBox(t).On("postgres")
	b.Parley("unit", "register", "--standing", "--handle", "me")
	proxy := rig.StartProxy(t, b.Hub, latency)
	h, err := hub.Open(t.Context(), proxy.URL)
	rig.Must(t, err)
	toConnect := proxy.RoundTrips()
	h.Close()

	fire := func(b *rig.Box, event string) string {
		return b.Given(`{"session_id":"s","cwd":"/src/app"}`).Run("parley", "hook", "claude", event)
	}
	wantQuick := func(event string) {
		proxy := rig.StartProxy(t, b.Hub, latency)
		said := fire(b.At(proxy.URL), event)
		if trips := proxy.RoundTrips() - toConnect; trips > 3 || said != "" {
			t.Errorf("%s took %d round trips, and said %q", event, trips, said)
		}
	}
	fire(b, "SessionStart")
	wantQuick("UserPromptSubmit")
	wantQuick("PostToolUse")
	wantQuick("Stop")

	// Mail that has been shown and not acked costs nothing more.
	b.Parley("report", "--body", "for the owner")
	rig.Contains(t, fire(b, "UserPromptSubmit"), "for the owner")
	fire(b, "PostToolUse")
	wantQuick("PostToolUse")
	wantQuick("Stop")
}
