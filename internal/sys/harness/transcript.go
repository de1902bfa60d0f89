package harness

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"time"
)

// A harness writes a prompt's row a moment after its hook has run.
const (
	transcriptWait = 2 * time.Second
	transcriptPoll = 100 * time.Millisecond
)

// RecordedPrompt is what a transcript says of the prompt that began a turn.
type RecordedPrompt struct {
	Text string
	// Typed is set if it came from the input box, and not from a queue, a schedule or another session.
	Typed bool
}

// PromptReader finds a turn's prompt among the rows of a transcript that mention the turn.
type PromptReader func(rows [][]byte, turn string) (prompt RecordedPrompt, found bool)

// TypedPrompt gives the prompt that a Call.Record locates, if the transcript says that it was typed.
func (h Hooks) TypedPrompt(ctx context.Context, record string) (text string, isTyped bool) {
	turn, path, _ := strings.Cut(record, " ")
	if h.ReadPrompt == nil || turn == "" || path == "" {
		return "", false
	}
	ctx, cancel := context.WithTimeout(ctx, transcriptWait)
	defer cancel()
	for {
		if prompt, found := h.ReadPrompt(rowsThatMention(path, turn), turn); found {
			return prompt.Text, prompt.Typed
		}
		select {
		case <-ctx.Done():
			return "", false
		case <-time.After(transcriptPoll):
		}
	}
}

// rowsThatMention gives those of a file's lines that hold a word, as far as it can be read.
// A transcript is too long to decode whole.
func rowsThatMention(path, word string) [][]byte {
	file, _, err := openPlain(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var rows [][]byte
	reader := bufio.NewReader(file)
	for {
		row, err := reader.ReadBytes('\n')
		if bytes.Contains(row, []byte(word)) {
			rows = append(rows, row)
		}
		if err != nil {
			return rows
		}
	}
}

// messageText is a message's content, which is either a string or a list of parts.
type messageText string

func (t *messageText) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return json.Unmarshal(data, (*string)(t))
	}
	for _, part := range parts {
		*t += messageText(part.Text)
	}
	return nil
}
