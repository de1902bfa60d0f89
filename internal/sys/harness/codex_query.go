package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// codexQuery puts questions to the installed Codex. Its settings come in layers,
// some of them from outside any file, so only Codex knows what is in force.
type codexQuery struct {
	home      string   // the account's
	dir       string   // where the session would run
	env       []string // nil for this process's
	overrides []string // the values of -c flags
	profile   string   // the value of --profile
	mode      string   // the sandbox mode that a flag chooses, which overrides all settings
}

// codexHomeIn is the directory of the account that an environment chooses.
func codexHomeIn(env proc.Env) string {
	return Account{"CODEX_HOME": env.Get("CODEX_HOME")}.codexHome()
}

// codexOverride is the value of a -c flag that sets a table.
func codexOverride(name string, table any) (string, error) {
	var setting strings.Builder
	err := toml.NewEncoder(&setting).SetTablesInline(true).Encode(object{name: table})
	return strings.TrimSpace(setting.String()), err
}

// newCodexQuery asks about a session, as its arguments would configure it.
func newCodexQuery(home string, session Session) codexQuery {
	q := codexQuery{home: home, dir: session.Dir, env: session.Env}
	q.overrides, _ = cutFlag(session.Args, []string{"--config", "-c"})
	enabled, _ := cutFlag(session.Args, []string{"--enable"})
	for _, feature := range enabled {
		q.overrides = append(q.overrides, "features."+feature+"=true")
	}
	disabled, _ := cutFlag(session.Args, []string{"--disable"})
	for _, feature := range disabled {
		q.overrides = append(q.overrides, "features."+feature+"=false")
	}
	profiles, _ := cutFlag(session.Args, []string{"--profile", "-p"})
	if len(profiles) > 0 {
		q.profile = profiles[0]
	}
	modes, _ := cutFlag(session.Args, []string{"--sandbox", "-s"})
	switch {
	case slices.Contains(session.Args, "--dangerously-bypass-approvals-and-sandbox"), slices.Contains(session.Args, "--yolo"):
		q.mode = "danger-full-access"
	case len(modes) > 0:
		q.mode = modes[len(modes)-1]
	case slices.Contains(session.Args, "--approve-for-me"):
		q.mode = "workspace-write"
	}
	return q
}

func (q codexQuery) command(ctx context.Context, verb string, args ...string) *exec.Cmd {
	argv := []string{verb}
	for _, override := range q.overrides {
		argv = append(argv, "-c", override)
	}
	cmd := exec.CommandContext(ctx, "codex", slices.Concat(argv, args)...)
	cmd.Dir = q.dir
	cmd.Env = q.env
	return cmd
}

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
	complaints := &proc.Tail{Limit: 400}
	// With plugins on, it would go to the network for them.
	cmd := q.command(ctx, "app-server", "-c", "features.plugins=false")
	cmd.Stdin = input
	cmd.Stdout = output
	cmd.Stderr = complaints
	ended := make(chan error, 1)
	go func() {
		ended <- proc.Run(cmd)
		output.Close()
	}()

	err = exchangeWithCodex(requests, answers, calls)
	requests.Close()
	_, _ = io.Copy(io.Discard, answers) // It cannot end while its output is unread.
	runErr := <-ended
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errors.New("codex app-server did not answer in time")
	case runErr != nil:
		return fmt.Errorf("codex app-server: %w: %s", runErr, text.Line(complaints.String(), 400))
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
			return errors.New(text.Line(answer.Error.Message, 400))
		}
		return json.Unmarshal(answer.Result, result)
	}
}

// sandboxed runs a shell script in Codex's sandbox, and gives what it printed.
func (q codexQuery) sandboxed(ctx context.Context, script string, args ...string) (string, error) {
	output := &proc.Tail{Limit: 400}
	complaints := &proc.Tail{Limit: 400}
	cmd := q.command(ctx, "sandbox", slices.Concat(option("--profile", q.profile), []string{"--", "/bin/sh", "-c", script, "sh"}, args)...)
	cmd.Stdout = output
	cmd.Stderr = complaints
	if err := proc.Run(cmd); err != nil {
		return "", fmt.Errorf("codex sandbox: %w: %s", err, text.Line(complaints.String(), 400))
	}
	return output.String(), nil
}

// canWrite reports whether a command in Codex's sandbox may write a directory.
func (q codexQuery) canWrite(ctx context.Context, dir string) (bool, error) {
	answer, err := q.sandboxed(ctx, `if test -w "$1"; then echo yes; fi`, dir)
	return answer == "yes", err
}
