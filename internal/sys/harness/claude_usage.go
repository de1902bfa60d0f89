package harness

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/files"
)

// claudeRateLimit is Claude Code's name for the error, whether the limit is on a rate or on a plan.
const claudeRateLimit = "rate_limit"

func claudeLedger() Ledger {
	return Ledger{read: readClaudeEntry, subagentFiles: func(path string) []string {
		return files.Glob(strings.TrimSuffix(path, ".jsonl")+"/subagents", "agent-*.jsonl", "workflows/*/agent-*.jsonl")
	}}
}

// claudeTokens are the counts as Anthropic's API gives them.
type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t claudeTokens) usage() Usage {
	return Usage{InputTokens: t.Input + t.CacheWrite, OutputTokens: t.Output, CachedTokens: t.CacheRead}
}

type claudeMessage struct {
	ID    string
	Usage claudeTokens
}

// claudeQuota is the state of a plan's allowance.
type claudeQuota struct {
	Status   string
	ResetsAt int64
}

func readClaudeEntry(line []byte) entry {
	var row struct {
		Type              string
		Timestamp         time.Time
		Message           claudeMessage
		IsAPIErrorMessage bool
		Error             any
		QuotaLimits       claudeQuota
	}
	if err := json.Unmarshal(line, &row); err != nil {
		return entry{}
	}
	e := entry{
		Message: Message{ID: row.Message.ID, At: row.Timestamp, Usage: row.Message.Usage.usage()},
		isTurn:  row.Type == "assistant" || row.Type == "user",
		isError: row.IsAPIErrorMessage,
	}
	if row.IsAPIErrorMessage && row.Error == claudeRateLimit {
		e.limit = Limit{Hit: true, ResetsAt: unixTime(row.QuotaLimits.ResetsAt)}
	}
	return e
}

// awaitClaudeLimit describes the limit that a StopFailure hook has reported. Only the transcript has
// the reset time, and it is written a moment after the hook begins.
func awaitClaudeLimit(transcript string) Limit {
	const tries = 5
	for range tries {
		if limit := claudeLedger().Outcome(transcript).Limit; limit.Hit {
			return limit
		}
		time.Sleep(transcriptPoll)
	}
	return Limit{Hit: true}
}
