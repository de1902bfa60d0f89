package spawn

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestSettingsWithNoAccountLeaveTheEnvironmentAlone(t *testing.T) {
	var settings Settings
	if err := json.Unmarshal([]byte(`{"model":"m","args":["-x"],"read_only":true}`), &settings); err != nil {
		t.Fatal(err)
	}
	env := []string{"CODEX_HOME=/work"}
	got := slices.Concat(settings.Account.removeFrom(env), settings.Account.variables())
	if !settings.ReadOnly || settings.Account != nil || !slices.Equal(got, env) {
		t.Fatalf("got %+v, and the environment %q", settings, got)
	}
}
