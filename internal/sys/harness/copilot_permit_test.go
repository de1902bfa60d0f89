package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyALiteralPreapprovedCommandIsAllowed(t *testing.T) {
	for command, want := range map[string]bool{
		`parley report --body 'It passes; $5 || "more"'`: true,
		"parley mail send --to a --body 'two\nlines'":    true,
		`parley mail send --to=a --body "it's done"`:     true,
		"parley status":                      true,
		"parley statusx":                     false,
		"parley run --handle j -- sh":        false,
		"parley decision approve m1":         false,
		"parley mail inbox; rm x":            false,
		"parley mail inbox\nrm x":            false,
		"parley mail inbox && rm x":          false,
		"parley mail inbox > notes":          false,
		"parley mail inbox | sh":             false,
		`parley report --body "$(rm x)"`:     false,
		"parley report --body \"`rm x`\"":    false,
		`parley report --body $'\'' ; rm x`:  false,
		`parley report --body "\"" ; rm "x`:  false,
		`parley report --body \' ; rm \'`:    false,
		"parley report --body-file ~/.ssh/*": false,
		"PATH=. parley status":               false,
	} {
		if got := isPreapproved(command); got != want {
			t.Errorf("%q: got %t", command, got)
		}
	}
}

func TestAUsersRuleAgainstTheShellStands(t *testing.T) {
	home := t.TempDir()
	t.Setenv("COPILOT_HOME", home)
	for args, want := range map[string]bool{
		"copilot --allow-tool shell":                   false,
		"copilot --deny-tool shell(rm:*) write -i ask": false,
		"copilot --deny-tool shell":                    true,
		"copilot --deny-tool write shell(parley:*)":    true,
		"copilot --deny-tool=write,shell(*)":           true,
	} {
		if got := copilotRestrictsShell(strings.Fields(args), home); got != want {
			t.Errorf("%s: got %t", args, got)
		}
	}
	if err := os.WriteFile(filepath.Join(home, "settings.json"), []byte(`{"permissions":{"ask":["Shell(parley *)"]}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if !copilotRestrictsShell(nil, home) {
		t.Error("a rule in the settings is overridden")
	}
}
