package harness

import (
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	for _, name := range Markers() {
		t.Setenv(name, "")
	}
	t.Setenv("CLAUDE_PROJECT_DIR", "/set/by/several")
	if host := Detect(); host != (Host{}) || len(agents) < 20 {
		t.Fatalf("a plain shell is %+v", host)
	}
	for _, a := range agents {
		for _, marker := range a.markers {
			name, value, _ := strings.Cut(marker, "=")
			t.Setenv(name, value+"1")
			if Detect().CLI != a.cli || ShortName(a.cli) != a.name {
				t.Errorf("%s gives %+v", marker, Detect())
			}
			t.Setenv(name, "")
		}
	}
}

// The real program cannot be run, so this holds parley to Cursor's documentation.
func TestCursorsHooks(t *testing.T) {
	h := cursor()
	stop := h.Hooks.Events[3]
	call, err := h.Hooks.Parse(stop, []byte(`{"conversation_id":"c1","workspace_roots":["/src/app"],"status":"completed"}`))
	if err != nil || call.Session != "c1" || call.Dir != "/src/app" {
		t.Fatalf("got %+v, %v", call, err)
	}
	if output := h.Hooks.Output(stop, "mail").(object); output["followup_message"] != "mail" {
		t.Fatalf("the hook prints %v", output)
	}
	if call, _ := claude().Hooks.Parse(stop, []byte(`{"session_id":"c1","cursor_version":"2.0"}`)); call.Moment != Ignored {
		t.Fatal("Cursor passes for Claude Code")
	}
}
