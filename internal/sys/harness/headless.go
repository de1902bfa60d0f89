package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// Headless is a harness's one-shot mode. The prompt goes on stdin.
type Headless struct {
	Program string // if it is not the harness's
	Plan    func(Job) (Command, error)
	// Read takes a line of stdout. If it is nil, all of stdout is the answer.
	Read func(line []byte, a *Answer) Progress
	// Mentions is set when the harness puts a file in place of @path in a prompt.
	Mentions bool
}

// Progress is what a line of output says about the silence that follows it.
type Progress int

const (
	// NoProgress is a line that is not one of the harness's events.
	NoProgress Progress = iota
	// Advancing may be followed by any length of silence: a provider can hold back its
	// first token, and most harnesses print nothing while the model reasons.
	Advancing
	// Streaming is a piece of a block whose other pieces, and end, are printed as they come.
	Streaming
	// Failing is a request that went wrong, and may be tried again.
	Failing
)

// Job is one headless call. It has no hooks, no MCP servers and no saved
// session, and the user's own login and provider.
type Job struct {
	Tuning
	Dir     string // where it works
	Scratch string // an empty directory that is removed afterwards
	Write   bool   // it may change the files in Dir
	// Confined is set when not even the user's own rules should let it read elsewhere.
	Confined bool
	// For a writer: more directories for its sandbox, and a role's lists of tools.
	Writable      []string
	Tools, Denied []string
	// Query runs a command in the call's environment, and gives its stdout. A plan uses
	// it to ask for settings that only the harness can work out, such as managed ones.
	Query func(Command) ([]byte, error)
	// Context and Environ are the call's own, for what a plan cannot do through Query.
	Context context.Context
	Environ []string
}

// Command is how to run a Job.
type Command struct {
	Argv []string
	Env  []string
	Dir  string // if not the job's
	// Files and Links, from name to target, are made in the scratch directory.
	Files []File
	Links map[string]string
}

// Answer is what a headless call has said so far.
type Answer struct {
	Text string
	// Done is set by the harness's own word that the turn ended well.
	Done bool
	// Trouble is the last thing that went wrong.
	Trouble string
	Usage   Usage
}

// Usage is what a call cost, as far as the harness says.
type Usage struct {
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd,omitempty"`
}

// problem is an error as several harnesses print it.
type problem struct{ Message string }

// mcpToolPrefix is a server's name as Claude Code and OpenCode put it in its tools' names.
func mcpToolPrefix(server string) string {
	return regexp.MustCompile(`[^a-zA-Z0-9_-]`).ReplaceAllString(server, "_")
}

// readSettings reads one of a harness's own files, if it is there.
func readSettings(path string, into any) error {
	data, err := os.ReadFile(path)
	switch data = bytes.TrimPrefix(data, []byte("\ufeff")); {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(bytes.TrimSpace(data)) == 0:
		return nil
	case err != nil:
	case filepath.Ext(path) == ".toml":
		err = toml.Unmarshal(data, into)
	default:
		if data, err = hujson.Standardize(data); err == nil {
			err = json.Unmarshal(data, into)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
