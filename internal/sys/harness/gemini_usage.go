package harness

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/files"
)

func geminiLedger() Ledger { return Ledger{read: readGeminiEntry, subagentFiles: geminiSubagentFiles} }

// geminiSubagentFiles looks in the directory that is named after the session. The name of the session's
// own file ends in the start of that id.
func geminiSubagentFiles(path string) []string {
	name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
	startOfID := name[strings.LastIndex(name, "-")+1:]
	if !IsName(startOfID) {
		return nil
	}
	return files.Glob(filepath.Dir(path), startOfID+"*/*.jsonl")
}

func readGeminiEntry(line []byte) entry {
	var row struct {
		ID, Type  string
		Timestamp time.Time
		Content   json.RawMessage
		// Input includes Cached, and Output leaves out Thoughts.
		Tokens struct{ Input, Cached, Tool, Output, Thoughts int64 }
	}
	if err := json.Unmarshal(line, &row); err != nil {
		return entry{}
	}
	e := entry{Message: Message{At: row.Timestamp}, isTurn: true}
	switch row.Type {
	case "user":
	case "gemini":
		t := row.Tokens
		e.ID = row.ID
		e.Usage = Usage{InputTokens: max(t.Input-t.Cached, 0) + t.Tool, OutputTokens: t.Output + t.Thoughts, CachedTokens: t.Cached}
	case "error":
		e.isError = true
		e.limit = limitIn(string(row.Content), row.Timestamp)
	default:
		return entry{}
	}
	return e
}

// geminiStats are the totals of a headless call. Only Total includes the model's thoughts.
type geminiStats struct {
	Total  int64 `json:"total_tokens"`
	Input  int64 `json:"input_tokens"`
	Cached int64
	Output int64 `json:"output_tokens"`
}

func (s geminiStats) usage() Usage {
	return Usage{InputTokens: max(s.Input-s.Cached, 0), OutputTokens: max(s.Output, s.Total-s.Input), CachedTokens: s.Cached}
}
