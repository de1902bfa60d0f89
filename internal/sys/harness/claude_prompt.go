package harness

import (
	"encoding/json"
	"regexp"
	"strings"
)

func readClaudePrompt(rows [][]byte, turn string) (RecordedPrompt, bool) {
	for _, line := range rows {
		var row struct {
			PromptID, TurnOrigin string
			Message              struct{ Content messageText }
		}
		if err := json.Unmarshal(line, &row); err != nil {
			continue
		}
		if row.PromptID == turn && row.TurnOrigin != "" {
			return RecordedPrompt{Text: withoutPasteTags(string(row.Message.Content)), Typed: row.TurnOrigin == "human"}, true
		}
	}
	return RecordedPrompt{}, false
}

// withoutPasteTags removes the tags that Claude Code puts around what was pasted into a prompt.
func withoutPasteTags(prompt string) string {
	if !strings.Contains(prompt, "<pasted_content") {
		return prompt
	}
	return regexp.MustCompile(`</?pasted_content[^>]*>`).ReplaceAllString(prompt, "")
}
