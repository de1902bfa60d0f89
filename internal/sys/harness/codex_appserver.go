package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// codexCall is one request to Codex's app server, and where to decode its result.
type codexCall struct {
	method string
	params any
	result any
}

// ask starts an app server, makes the calls and ends it. The server takes no profile.
func (q codexQuery) ask(ctx context.Context, calls ...codexCall) error {
	input, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	answers, output := io.Pipe()
	stderr := &proc.Tail{Limit: codexOutputLimit}
	// With plugins on, the server would go to the network for them.
	cmd := q.command(ctx, "app-server", "-c", "features.plugins=false")
	cmd.Stdin = input
	cmd.Stdout = output
	cmd.Stderr = stderr
	ended := make(chan error, 1)
	go func() {
		ended <- proc.Run(cmd)
		output.Close()
	}()

	err = exchangeWithCodex(requests, answers, calls)
	requests.Close()
	_, _ = io.Copy(io.Discard, answers) // The server cannot exit while its output is unread.
	runErr := <-ended
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errors.New("codex app-server did not answer in time")
	case runErr != nil:
		return fmt.Errorf("codex app-server: %w: %s", runErr, text.Line(stderr.String(), codexOutputLimit))
	}
	return fmt.Errorf("codex app-server: %w", err)
}

func exchangeWithCodex(requests io.Writer, answers io.Reader, calls []codexCall) error {
	hello := codexCall{
		method: "initialize",
		params: object{"clientInfo": object{"name": "parley", "version": "1"}, "capabilities": object{"experimentalApi": true}},
		result: &struct{}{},
	}
	encoder := json.NewEncoder(requests)
	decoder := json.NewDecoder(answers)
	for id, call := range slices.Concat([]codexCall{hello}, calls) {
		if err := encoder.Encode(object{"id": id, "method": call.method, "params": call.params}); err != nil {
			return err
		}
		if err := readCodexResult(decoder, id, call.result); err != nil {
			return fmt.Errorf("%s: %w", call.method, err)
		}
	}
	return nil
}

// readCodexResult skips the server's own messages, up to the answer with this id.
func readCodexResult(answers *json.Decoder, id int, result any) error {
	for {
		var answer struct {
			ID     any
			Method string
			Result json.RawMessage
			Error  *struct{ Message string }
		}
		if err := answers.Decode(&answer); err != nil {
			return err
		}
		if answer.Method != "" || answer.ID != float64(id) {
			continue
		}
		if answer.Error != nil {
			return errors.New(text.Line(answer.Error.Message, codexOutputLimit))
		}
		return json.Unmarshal(answer.Result, result)
	}
}
