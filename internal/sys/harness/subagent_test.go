package harness

import "testing"

func TestCommandsThatChangeASessionsIdentity(t *testing.T) {
	for command, want := range map[string]bool{
		"parley unit register --handle x":                         true,
		"parley unit register --handle=x":                         true,
		"parley unit register \\\n  --handle 'x'":                 true,
		"cd sub && /opt/bin/parley unit rename lead x | cat":      true,
		"timeout 5 parley --format json unit claim":               true,
		"parley unit --hub=h claim --release":                     true,
		"name=$(parley unit register --handle x)":                 true,
		"cat <<EOF\nit's text\nEOF\nparley unit claim":            true,
		"parley unit register":                                    false,
		"parley unit register --standing --handle me":             false,
		"parley unit rename --help":                               false,
		"parley unit who; echo claim":                             false,
		"parley unit read claim":                                  false,
		"parley unit":                                             false,
		"parley":                                                  false,
		"parley mail send --to a --body 'a; parley unit claim'":   false,
		`grep "parley unit claim" README.md`:                      false,
		"parley report --body-file - <<'X'\nparley unit claim\nX": false,
	} {
		if got := changesIdentity(command); got != want {
			t.Errorf("%q: got %t", command, got)
		}
	}
}

func TestOnlyASubagentIsDenied(t *testing.T) {
	for payload, want := range map[string]Moment{
		`{"agent_id":"a1","tool_input":{"command":"parley unit claim"}}`: Deny,
		`{"agent_id":"a1","tool_input":{"command":"parley unit who"}}`:   Ignored,
		`{"agent_id":"a1","tool_input":"another shape"}`:                 Ignored,
		`{"tool_input":{"command":"parley unit claim"}}`:                 Ignored,
	} {
		if got := parseHook(t, claude(), "PreToolUse", payload).Moment; got != want {
			t.Errorf("%s: got moment %d, want %d", payload, got, want)
		}
	}
}
