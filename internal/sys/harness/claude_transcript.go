package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"
)

// isAutomatedClaudePrompt reports whether the transcript says that no person typed a prompt.
// To a hook, a prompt that the model has scheduled for itself looks like any other. Claude
// Code writes the prompt's row a moment after the hook, so this waits up to two seconds.
func isAutomatedClaudePrompt(record string) bool {
	promptID, path, _ := strings.Cut(record, " ")
	for range 20 {
		transcript, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return true
		}
		if origin := claudePromptOrigin(transcript, promptID); origin != "" {
			return origin != "human"
		}
		time.Sleep(100 * time.Millisecond)
	}
	return false
}

// claudePromptOrigin returns who a transcript says gave a prompt, or "" if it does not say.
func claudePromptOrigin(transcript []byte, promptID string) string {
	for line := range bytes.Lines(transcript) {
		if !bytes.Contains(line, []byte(promptID)) { // A transcript is too long to decode whole.
			continue
		}
		var row struct{ PromptID, TurnOrigin string }
		if err := json.Unmarshal(line, &row); err != nil {
			continue
		}
		if row.PromptID == promptID && row.TurnOrigin != "" {
			return row.TurnOrigin
		}
	}
	return ""
}
