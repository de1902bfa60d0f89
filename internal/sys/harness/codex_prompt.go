package harness

import (
	"encoding/json"
)

// codexRow is a row of Codex's rollout.
type codexRow struct {
	Payload struct {
		Type        string
		Turn        string `json:"turn_id"`
		Attribution struct {
			Trigger string `json:"turn_trigger"`
		} `json:"turn_attribution"`
		Item struct {
			Type    string
			Content messageText
		}
	}
}

// readCodexPrompt takes the turn's first message. The trigger says nothing of any that joined it later.
func readCodexPrompt(rows [][]byte, turn string) (RecordedPrompt, bool) {
	var trigger string
	for _, line := range rows {
		var row codexRow
		if err := json.Unmarshal(line, &row); err != nil || row.Payload.Turn != turn {
			continue
		}
		if row.Payload.Type == "task_started" {
			trigger = row.Payload.Attribution.Trigger
		}
		if row.Payload.Item.Type == "UserMessage" {
			return RecordedPrompt{Text: string(row.Payload.Item.Content), Typed: trigger == "user"}, true
		}
	}
	return RecordedPrompt{}, false
}
