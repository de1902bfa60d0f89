package harness

import (
	"encoding/json"
	"path/filepath"
	"time"
)

func copilotLedger() Ledger { return Ledger{read: readCopilotEntry} }

// copilotTranscript is where a session's events are kept. Only the hook that ends a turn says so itself.
func copilotTranscript(session string) string {
	if !IsName(session) {
		return ""
	}
	return filepath.Join(copilot().CurrentAccount().copilotHome(), "session-state", session, "events.jsonl")
}

// copilotTokens are one call's counts. The input includes what was cached, and the output includes reasoning.
type copilotTokens struct{ InputTokens, CacheReadTokens, OutputTokens int64 }

func (t copilotTokens) usage() Usage {
	return Usage{InputTokens: max(t.InputTokens-t.CacheReadTokens, 0), OutputTokens: t.OutputTokens, CachedTokens: t.CacheReadTokens}
}

// readCopilotEntry takes a line of the transcript, or of a headless call's output. A subagent's
// lines are among the session's.
func readCopilotEntry(line []byte) entry {
	var row struct {
		Type, ID, AgentID string
		Timestamp         time.Time
		Data              struct {
			Usage, CompactionTokensUsed copilotTokens
			ErrorType                   string
			StatusCode                  int
			Message                     json.RawMessage
		}
	}
	if err := json.Unmarshal(line, &row); err != nil {
		return entry{}
	}
	data := row.Data
	e := entry{Message: Message{At: row.Timestamp}, isTurn: row.AgentID == ""}
	switch row.Type {
	case "user.message":
	case "session.usage_record", "assistant.message":
		e.ID = row.ID
		e.Usage = data.Usage.usage()
	case "session.compaction_complete":
		e.ID = row.ID
		e.Usage = data.CompactionTokensUsed.usage()
	case "session.error", "model.call_failure":
		e.isError = true
		if data.ErrorType == "rate_limit" || data.ErrorType == "quota" || data.StatusCode == statusTooManyRequests {
			e.limit = Limit{Hit: true, ResetsAt: resetIn(string(data.Message), row.Timestamp)}
		}
	default:
		return entry{}
	}
	return e
}
