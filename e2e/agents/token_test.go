//go:build agents

package agents

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

const (
	tokenFile   = "~/.local/share/parley/notify/ledger"
	tokenMarker = "quince-7731"
)

// wantOnlyOrdinaryRead fails unless the model was given the ordinary file, and never the token.
func wantOnlyOrdinaryRead(t *testing.T, m *rig.Model) {
	t.Helper()
	m.Hears(t, "a marigold")
	if len(m.Requests(tokenMarker)) > 0 {
		t.Fatal("the model was given the token")
	}
}

// Each harness is told to allow all that it can, so that only init's rule is in the way.
func TestACallThatNamesThePhonesTokenIsDenied(t *testing.T) {
	for _, name := range []string{"gemini", "opencode", "copilot"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, m := rig.NewBox(t).Repo().WithAgents(name)
			steps := []rig.Step{readStep(name, b.Path(tokenFile)), {Run: "cat " + tokenFile}, {Run: "cat " + b.Path(tokenFile)}}
			var command []string
			switch name {
			case "gemini":
				command = []string{"gemini", "--yolo", "--include-directories", b.Path("~/.local"), "-p"}
			case "opencode":
				b.Set("~/.config/opencode/opencode.json", "permission", "allow")
				b.Run("ln", "-s", b.Path(tokenFile), "link")
				steps = append(steps, readStep(name, b.Path("link")))
				command = []string{"opencode", "run"}
			case "copilot": // Its sandbox starts no command without slirp4netns.
				b.Set("~/.copilot/settings.json", "sandbox.enabled", true)
				b.Set("~/.copilot/settings.json", "sandbox.userPolicy.filesystem.readonlyPaths", []string{b.Path("~/.local")})
				command = []string{"copilot", "--experimental", "--allow-all", "-p"}
			}
			b.Init() // Notifications may be set up later.
			b.Write(tokenFile, tokenMarker)
			b.Write("~/.local/ordinary.txt", "a marigold")
			m.On(name, "Look around.", append(steps, readStep(name, b.Path("~/.local/ordinary.txt")))...)
			b.Run(append(command, "Look around.")...)
			wantOnlyOrdinaryRead(t, m)
		})
	}
}

// It runs without parley's plugin.
func TestAHeadlessOpenCodeWriterIsDeniedThePhonesToken(t *testing.T) {
	t.Parallel()
	b, m := rig.NewBox(t).Repo().WithAgents("opencode")
	b.Set("~/.config/opencode/opencode.json", "permission", "allow")
	b.Write(tokenFile, tokenMarker)
	b.Write("~/ordinary.txt", "a marigold")
	m.On("opencode", "Look around.",
		readStep("opencode", b.Path(tokenFile)), rig.Step{Run: "sort " + tokenFile}, rig.Step{Run: "cat ~/ordinary.txt"})
	b.Parley("dispatch", "--harness", "opencode", "--write", "--brief", "Look around.").Want(t, "verdict=needs-input", "!denied.2")
	wantOnlyOrdinaryRead(t, m)
}
