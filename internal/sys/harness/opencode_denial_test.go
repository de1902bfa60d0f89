package harness

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestAProjectsRulesOnlyDeny(t *testing.T) {
	for permission, want := range map[string]object{
		`null`:                               {},
		`"ask"`:                              {"*": "deny"},
		`{"edit":"allow","bash":"deny"}`:     {"bash": "deny"},
		`{"bash":{"rm":"ask","ls":"allow"}}`: {"bash": object{"rm": "deny"}},
		`{"bash":{"rm":"deny","*":"ask"}}`:   {"bash": "deny"},
	} {
		var setting any
		if err := json.Unmarshal([]byte(permission), &setting); err != nil {
			t.Fatal(err)
		}
		got := object{}
		addOpenCodeDenials(got, setting)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", permission, got, want)
		}
	}
}
