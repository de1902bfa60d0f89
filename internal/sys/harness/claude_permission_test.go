package harness

import "testing"

func TestAStartedCallIsGrantedWhicheverRowClaudeCodeWritesFirst(t *testing.T) {
	const (
		made    = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"make"}}]}}`
		started = `{"type":"call-started","toolUseId":"1","name":"Bash","input":{"command":"make"}}`
	)
	for _, rows := range [][]string{{made, started}, {started, made}} {
		var calls callLog
		for _, row := range rows {
			readClaudeCall(&calls, []byte(row))
		}
		if len(calls) != 1 || calls[0].Ruling != Granted || calls[0].Subject != "make" {
			t.Errorf("%q: got %+v", rows, calls)
		}
	}
}
