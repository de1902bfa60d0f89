package dispatch

import (
	"testing"

	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/work/role"
)

func TestChooseStrategy(t *testing.T) {
	interactive := Worker{Role: role.Role{Name: "pair", Interactive: true}, Harness: "claude"}
	plain := Worker{Role: role.Role{Name: "helper"}, Harness: "claude"}
	nativeReader := Worker{Role: role.Role{Name: "reader", ReadOnly: true, Native: "claude"}, Harness: "claude"}
	foreignReader := Worker{Role: role.Role{Name: "reader", ReadOnly: true}, Harness: "claude"}
	inWorktree := spawn.Request{Site: spawn.Site{Worktree: true}}
	inClaude := surroundings{harness: "claude"}
	for _, test := range []struct {
		name    string
		request Request
		around  surroundings
		want    Strategy
	}{
		{"interactive, in a multiplexer", Request{Worker: interactive}, surroundings{hasMultiplexer: true}, Channel},
		{"interactive, outside one", Request{Worker: interactive}, inClaude, RunInline},
		{"interactive, with a worktree", Request{Worker: interactive, Spawn: inWorktree}, inClaude, Channel},
		{"on the caller's harness", Request{Worker: plain}, inClaude, Subagent},
		{"on another harness", Request{Worker: plain}, surroundings{harness: "codex"}, Headless},
		{"with a worktree", Request{Worker: plain, Spawn: inWorktree}, inClaude, Headless},
		{"several writers", Request{Worker: plain, Write: true, Briefs: []string{"a", "b"}}, inClaude, Headless},
		{"restricted by the harness's own file", Request{Worker: nativeReader}, inClaude, Subagent},
		{"restricted by another file", Request{Worker: foreignReader}, inClaude, Headless},
		{"a bare harness", Request{Worker: Worker{Harness: "claude"}}, inClaude, Headless},
	} {
		if got := chooseStrategy(test.request, test.around); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestVerdictOnAMessage(t *testing.T) {
	object, err := verdict.Parse(`{"type":"object"}`)
	if err != nil {
		t.Fatal(err)
	}
	var none verdict.Schema
	for _, test := range []struct {
		name    string
		body    string
		request mail.Request
		schema  verdict.Schema
		want    Verdict
	}{
		{"a report", "ok", mail.Request{Report: true}, none, Done},
		{"a report that breaks the schema", "ok", mail.Request{Report: true}, object, Failed},
		{"a question", "ok", mail.Request{Report: true, Ask: []string{"Which?"}}, object, NeedsInput},
		{"a request for approval", "ok", mail.Request{Report: true, Action: "deploy"}, none, NeedsInput},
		{"plain mail", "ok", mail.Request{}, none, NeedsInput},
		{"plain mail that meets the schema", "{}", mail.Request{}, object, Done},
		{"plain mail that breaks the schema", "ok", mail.Request{}, object, NeedsInput},
		{"a dialog", "Trust?", mail.Request{Notice: mail.Blocked}, none, NeedsInput},
		{"no report", "", mail.Request{Notice: mail.Quiet}, none, Failed},
		{"an exit", "", mail.Request{Notice: mail.Exited}, none, Failed},
	} {
		var result Result
		result.setFromMessage(mail.Message{Body: test.body, Request: test.request}, test.schema)
		if result.Verdict != test.want {
			t.Errorf("%s: got %s, want %s", test.name, result.Verdict, test.want)
		}
	}
}

func TestABatchHasItsWorstVerdict(t *testing.T) {
	for _, test := range []struct{ first, second, want Verdict }{
		{Done, NeedsInput, NeedsInput},
		{Waiting, NeedsInput, Waiting},
		{Waiting, TimedOut, TimedOut},
		{Failed, TimedOut, Failed},
		{ForSubagent, ForSubagent, ForSubagent},
	} {
		if got := newBatch([]Result{{Verdict: test.first}, {Verdict: test.second}}).Verdict; got != test.want {
			t.Errorf("%s and %s: got %s, want %s", test.first, test.second, got, test.want)
		}
	}
}

func TestADeniedCallDoesNotExcuseABrokenSchema(t *testing.T) {
	schema, err := verdict.Parse(`{"required":["pass"]}`)
	if err != nil {
		t.Fatal(err)
	}
	var result Result
	result.setFromReport("It looks fine.", mail.Request{}, schema)
	result.addDenied([]string{"Bash: go test"})
	if result.Verdict != Failed || result.Reason == "" || len(result.Denied) != 1 {
		t.Errorf("got %+v", result)
	}
}
