package harness

import (
	"slices"
	"testing"
)

func parseHook(t *testing.T, h Harness, eventName, payload string) Call {
	t.Helper()
	t.Setenv("CLAUDE_CODE_MESSAGING_SOCKET", "")
	i := slices.IndexFunc(h.Hooks.Events, func(event Event) bool { return event.Name == eventName })
	if i < 0 {
		t.Fatalf("%s has no hook %s", h.Name, eventName)
	}
	call, err := h.Hooks.Parse(h.Hooks.Events[i], []byte(payload))
	if err != nil {
		t.Fatal(err)
	}
	return call
}

// The sources and reasons are those that the real programs send.
func TestWhyASessionStartsOrEnds(t *testing.T) {
	for _, c := range []struct {
		harness                Harness
		action, event, payload string
		want                   Cause
	}{
		{claude(), "launch", "SessionStart", `{"source":"startup"}`, Fresh},
		{claude(), "/clear", "SessionEnd", `{"reason":"clear"}`, Reset},
		{claude(), "/clear", "SessionStart", `{"source":"clear"}`, Reset},
		{claude(), "/branch", "SessionEnd", `{"reason":"resume"}`, Resume},
		{claude(), "/branch", "SessionStart", `{"source":"fork"}`, Reset},
		{claude(), "/resume", "SessionEnd", `{"reason":"resume"}`, Resume},
		{claude(), "/resume", "SessionStart", `{"source":"resume"}`, Resume},
		{claude(), "/compact", "SessionStart", `{"source":"compact"}`, Compact},
		{claude(), "/exit", "SessionEnd", `{"reason":"prompt_input_exit"}`, Fresh},
		{claude(), "the end of -p", "SessionEnd", `{"reason":"other"}`, Fresh},
		{codex(), "launch", "SessionStart", `{"source":"startup"}`, Fresh},
		{codex(), "/fork", "SessionStart", `{"source":"fork"}`, Reset},
		{codex(), "/quit", "SessionEnd", `{"reason":"other"}`, Fresh},
		{gemini(), "/clear", "SessionEnd", `{"reason":"clear"}`, Reset},
		{gemini(), "/clear", "SessionStart", `{"source":"clear"}`, Reset},
		{gemini(), "/quit", "SessionEnd", `{"reason":"exit"}`, Fresh},
	} {
		if got := parseHook(t, c.harness, c.event, c.payload).Cause; got != c.want {
			t.Errorf("%s's %s at %s: got cause %d, want %d", c.harness.Name, c.event, c.action, got, c.want)
		}
	}
}

func TestClaudeCodesBackgroundTasks(t *testing.T) {
	const (
		shell    = `{"id":"b1","type":"shell","status":"running","description":"sleep 6","command":"sleep 6"}`
		subagent = `{"id":"a1","type":"subagent","status":"running","description":"d","agent_type":"general-purpose"}`
		finished = `{"id":"b2","type":"shell","status":"completed"}`
	)
	for tasks, want := range map[string]int{
		`[]`:                               0,
		`null`:                             0,
		`"another shape"`:                  0,
		`[` + shell + `,` + subagent + `]`: 2,
		`[` + shell + `,` + finished + `]`: 1,
	} {
		call := parseHook(t, claude(), "Stop", `{"session_id":"s","background_tasks":`+tasks+`}`)
		if call.BackgroundTasks != want {
			t.Errorf("%s: got %d, want %d", tasks, call.BackgroundTasks, want)
		}
	}
}
