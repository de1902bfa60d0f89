package harness

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/parley/parley/internal/sys/files"
)

func codexLedger() Ledger { return Ledger{read: readCodexEntry, findSubagent: findCodexRollouts} }

// codexTokens are the counts as OpenAI's API gives them: the input includes what was cached.
type codexTokens struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (t codexTokens) usage() Usage {
	return Usage{InputTokens: max(t.Input-t.Cached, 0), OutputTokens: t.Output, CachedTokens: t.Cached}
}

// codexWindow is one of a plan's allowances.
type codexWindow struct {
	UsedPercent float64 `json:"used_percent"`
	ResetsAt    int64   `json:"resets_at"`
}

// codexError is why a turn failed. Info is a name, or an object that holds an HTTP status under one.
type codexError struct {
	Message string
	Info    json.RawMessage `json:"codex_error_info"`
}

func (e codexError) isLimit() bool {
	var name string
	if json.Unmarshal(e.Info, &name) == nil {
		return name == "usage_limit_exceeded" || name == "rate_limit_exceeded"
	}
	var causes map[string]struct {
		Status int `json:"http_status_code"`
	}
	_ = json.Unmarshal(e.Info, &causes) // Any other shape holds no status.
	for _, cause := range causes {
		if cause.Status == statusTooManyRequests {
			return true
		}
	}
	return false
}

type codexLedgerRow struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type        string
		Turn        string `json:"turn_id"`
		Response    string `json:"response_id"`
		Usage       codexTokens
		ThreadUsage codexTokens                              `json:"thread_token_usage"`
		Windows     struct{ Primary, Secondary codexWindow } `json:"rate_limits"`
		Error       *codexError
		Item        struct {
			Receivers []string `json:"receiver_thread_ids"`
			Agent     string   `json:"agent_thread_id"`
		}
	}
}

func readCodexEntry(line []byte) entry {
	var row codexLedgerRow
	if err := json.Unmarshal(line, &row); err != nil {
		return entry{}
	}
	p := row.Payload
	e := entry{Message: Message{At: row.Timestamp}}
	switch {
	case row.Type == "token_usage_record":
		e.ID = fmt.Sprint(p.Turn, p.Response, p.ThreadUsage) // Not every provider names its responses.
		e.Usage = p.Usage.usage()
		e.isTurn = true
	case p.Type == "task_started":
		e.isTurn = true
	case p.Type == "token_count":
		e.windowEnds = unixTime(max(p.Windows.Primary.endIfUsedUp(), p.Windows.Secondary.endIfUsedUp()))
	case p.Type == "task_complete" && p.Error != nil:
		e.isTurn = true
		e.isError = true
		if p.Error.isLimit() {
			e.limit = Limit{Hit: true, ResetsAt: resetIn(p.Error.Message, row.Timestamp)}
		}
	case p.Item.Agent != "":
		e.subagents = []string{p.Item.Agent}
	default:
		e.subagents = p.Item.Receivers
	}
	return e
}

func (w codexWindow) endIfUsedUp() int64 {
	if w.UsedPercent < 100 {
		return 0
	}
	return w.ResetsAt
}

// findCodexRollouts finds the subagents that an entry names. A rollout is filed under the local date
// on which it began, which is within a day of the entry that first names it.
func findCodexRollouts(parent string, e entry) []string {
	var patterns []string
	for _, thread := range e.subagents {
		if !IsName(thread) {
			continue
		}
		for days := -1; days <= 1; days++ {
			patterns = append(patterns, e.At.AddDate(0, 0, days).Format("2006/01/02")+"/rollout-*-"+thread+".jsonl")
		}
	}
	return files.Glob(filepath.Join(parent, "../../../.."), patterns...)
}
