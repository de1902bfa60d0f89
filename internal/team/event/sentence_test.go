package event

import (
	"strings"
	"testing"
)

func TestSentence(t *testing.T) {
	for _, c := range []struct{ op, task, data, want string }{
		{PhaseChanged, "t7", `{"phase":"test"}`, "w moved t7 to test"},
		{Enrolled, "", `{"kind":"session","harness":"codex","terminal_id":"u:3"}`, "w joined, running codex"},
		{Enrolled, "", `{"kind":"owner","harness":""}`, "w joined"},
		{BudgetExceeded, "t7", `{"budget":"tokens","limit":100,"used":120}`, "w used 120 of a budget of 100 tokens (t7)"},
		{Decided, "", `{"id":"d1","step":"issued","action":"deploy","target":"prod","holder":"x"}`, "w approved deploy prod for x, as d1"},
		{Decided, "", `{"id":"d1","step":"spent","action":"deploy","target":"prod"}`, "w spent d1: deploy prod"},
		{Landed, "", `{"branch":"b","onto":"main","sha":"0123456789abcdef"}`, "w landed b on main at 01234567"},
		{AwaitingInput, "", `{"prompt":"a\n\u001b[2Jb"}`, `w waits for an answer: a \x1b[2Jb`},
		{"x.build", "", `{"ok":true,"files":["a","b"],"by":{"n":1},"terminal_id":"u:3"}`, "w logged x.build: by n 1, files a, b, ok true"},
		{"x.damaged", "", `[`, "w logged x.damaged"},
	} {
		e := Event{Agent: "w", Op: c.op, Task: c.task, Data: []byte(c.data)}
		if got := e.Sentence(); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.op, c.data, got, c.want)
		}
	}
}

func TestEveryTypeHasItsOwnSentence(t *testing.T) {
	for _, eventType := range Types() {
		sentence := Event{Agent: "w", Op: eventType.Name}.Sentence()
		if isGeneric := strings.HasPrefix(sentence, "w logged"); isGeneric != (eventType.Name == customType) {
			t.Errorf("%s: %q", eventType.Name, sentence)
		}
	}
}
