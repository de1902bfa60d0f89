package harness

import (
	"context"
	"fmt"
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
	home      string   // the account's directory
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
	q := codexQuery{
		home:      home,
		dir:       session.Dir,
		env:       session.Env,
		overrides: flagValues(session.Args, "--config", "-c"),
		mode:      codexModeIn(session.Args),
	}
	for _, feature := range flagValues(session.Args, "--enable") {
		q.overrides = append(q.overrides, "features."+feature+"=true")
	}
	for _, feature := range flagValues(session.Args, "--disable") {
		q.overrides = append(q.overrides, "features."+feature+"=false")
	}
	if profiles := flagValues(session.Args, "--profile", "-p"); len(profiles) > 0 {
		q.profile = profiles[0]
	}
	return q
}

// codexModeIn returns the sandbox mode that args choose, or "".
func codexModeIn(args []string) string {
	if slices.Contains(args, "--dangerously-bypass-approvals-and-sandbox") || slices.Contains(args, "--yolo") {
		return "danger-full-access"
	}
	if modes := flagValues(args, "--sandbox", "-s"); len(modes) > 0 {
		return modes[len(modes)-1]
	}
	if slices.Contains(args, "--approve-for-me") {
		return "workspace-write"
	}
	return ""
}

// withOverrides returns a copy of the query with more -c values.
func (q codexQuery) withOverrides(overrides ...string) codexQuery {
	q.overrides = slices.Concat(q.overrides, overrides)
	return q
}

// codexOutputLimit is how many bytes of Codex's output are kept, or quoted in an error.
const codexOutputLimit = 400

func (q codexQuery) command(ctx context.Context, subcommand string, args ...string) *exec.Cmd {
	argv := []string{subcommand}
	for _, override := range q.overrides {
		argv = append(argv, "-c", override)
	}
	cmd := exec.CommandContext(ctx, "codex", slices.Concat(argv, args)...)
	cmd.Dir = q.dir
	cmd.Env = q.env
	return cmd
}

// sandboxed runs a shell script in Codex's sandbox, and gives what it printed.
func (q codexQuery) sandboxed(ctx context.Context, script string, args ...string) (string, error) {
	const limit = 8 << 10 // enough for a few long paths
	output := &proc.Tail{Limit: limit}
	stderr := &proc.Tail{Limit: codexOutputLimit}
	shell := []string{"--", "/bin/sh", "-c", script, "sh"}
	cmd := q.command(ctx, "sandbox", slices.Concat(optionalFlag("--profile", q.profile), shell, args)...)
	cmd.Stdout = output
	cmd.Stderr = stderr
	if err := proc.Run(cmd); err != nil {
		return "", fmt.Errorf("codex sandbox: %w: %s", err, text.Line(stderr.String(), codexOutputLimit))
	}
	return output.String(), nil
}

// canWrite reports whether a command in Codex's sandbox may write a directory.
func (q codexQuery) canWrite(ctx context.Context, dir string) (bool, error) {
	answer, err := q.sandboxed(ctx, `if test -w "$1"; then echo yes; fi`, dir)
	return answer == "yes", err
}
