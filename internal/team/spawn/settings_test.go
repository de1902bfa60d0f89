package spawn

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

func TestALaunchFileChoosesTheAccount(t *testing.T) {
	h := harness.Harness{AccountVariables: []string{"CODEX_HOME"}}
	t.Setenv("CODEX_HOME", "")
	unsetAtSpawn := text.JSON(Settings{Account: h.CurrentAccount()})
	for file, want := range map[string][]string{
		`{"model":"m","args":["-x"],"read_only":true}`: {"CODEX_HOME=/callers"},
		`{"account":{"CODEX_HOME":"/work"}}`:           {"CODEX_HOME=/work"},
		`{"account":{"CODEX_HOME":""}}`:                nil,
		unsetAtSpawn:                                   nil,
	} {
		var settings Settings
		if err := json.Unmarshal([]byte(file), &settings); err != nil {
			t.Fatal(err)
		}
		got := slices.Concat(settings.withoutAccount(h, []string{"CODEX_HOME=/callers"}), settings.Account.Variables())
		if !slices.Equal(got, want) {
			t.Errorf("%s gives the environment %q, want %q", file, got, want)
		}
	}
}
