package harness

import (
	"reflect"
	"strings"
	"testing"
)

func TestAnAnswerIsDoneOnlyIfItsHarnessSaysSo(t *testing.T) {
	for name, c := range map[string]struct {
		harness Harness
		output  string
		want    Answer
	}{
		"Gemini CLI, after a tool": {gemini(), `a warning that is not JSON
			{"type":"message","role":"assistant","content":"Let me look."}
			{"type":"tool_use"}
			{"type":"message","role":"assistant","content":"Fine"}
			{"type":"message","role":"assistant","content":"."}
			{"type":"result","status":"success","stats":{"input_tokens":7}}`, Answer{Text: "Fine.", Done: true, Usage: Usage{InputTokens: 7}}},
		"Gemini CLI, failing": {gemini(), `{"type":"result","status":"error","error":{"message":"quota"}}`, Answer{LastError: "quota"}},
		"OpenCode, in two steps": {opencode(), `not JSON
			{"type":"step_finish","part":{"reason":"tool-calls","tokens":{"input":3}}}
			{"type":"text","part":{"text":"Fine."}}
			{"type":"step_finish","part":{"reason":"stop","tokens":{"input":4}}}`, Answer{Text: "Fine.", Done: true, Usage: Usage{InputTokens: 7}}},
		"OpenCode, failing after its end": {opencode(), `{"type":"step_finish","part":{"reason":"stop"}}
			{"type":"error","error":{"name":"APIError"}}`, Answer{LastError: "APIError"}},
		"Copilot CLI": {copilot(), `not JSON
			{"type":"assistant.message","data":{"content":"Fine."}}
			{"type":"result","exitCode":0}`, Answer{Text: "Fine.", Done: true}},
		"Copilot CLI, failing": {copilot(), `{"type":"session.error","data":{"message":"quota"}}
			{"type":"result","exitCode":1}`, Answer{LastError: "quota"}},
	} {
		var got Answer
		for line := range strings.Lines(c.output) {
			c.harness.Headless.Read([]byte(line), &got)
		}
		got.calls = nil
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
