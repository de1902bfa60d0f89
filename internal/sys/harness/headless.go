package harness

import (
	"context"
	"regexp"
	"time"

	"github.com/parley/parley/internal/sys/files"
)

// Headless is a harness's mode for a single call without a terminal. The prompt goes on stdin.
type Headless struct {
	Program string // empty for Harness.Program
	Plan    func(Job) (Command, error)
	// Read takes a line of stdout. If it is nil, all of stdout is the answer.
	Read func(line []byte, answer *Answer) Progress
	// ReadLog, if set, takes a line of stderr, for a limit that stdout does not show. The harness
	// then prints nothing until a request succeeds, and prints at once when one does.
	ReadLog func(line string) Limit
	// ReadRefusal, if set, takes a line of stderr, for a refused call that stdout does not show.
	ReadRefusal func(line string, started time.Time, answer *Answer)
	// Transcripts are the patterns of the call's transcripts in its scratch directory, for a
	// harness whose output does not give its usage as it goes.
	Transcripts []string
	// Mentions is set when the harness puts a file in place of @path in a prompt.
	Mentions bool
	// Denials, if set, gives its rules against reading, in place of Harness.ReadDenials.
	Denials func(context.Context, Reading) ([]Denial, error)
	// Unconfined, if set, says why it cannot be given a job that only reads.
	Unconfined string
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
	Dir     string // the working directory
	Scratch string // an empty directory that is removed afterwards
	// Write lets the job change the files in Dir. Without it the job can only read, and only in
	// Dir, whatever the user's own rules allow.
	Write bool
	// Project is the directory that Dir is a copy of, if it is one.
	Project string
	// Private are directories that a reading job must not see, even if they are among the system's.
	Private []string
	// Writable are more directories that the sandbox of a writing job allows.
	Writable []string
	// Tools and Denied are a role's lists of allowed and denied tools, for a writing job.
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
	// Unset names variables of the call that the command must not get.
	Unset []string
	Dir   string // empty for the job's directory
	// Files and Links, from name to target, are made in the scratch directory.
	Files []File
	Links map[string]string
}

// Answer is what a headless call has said so far.
type Answer struct {
	Text string
	// Done is set when the harness reports that the turn succeeded.
	Done bool
	// LastError is the last thing that went wrong.
	LastError string
	// Limit is set if a limit refused the last request.
	Limit Limit
	Usage Usage
	// Denied are the tool calls that the harness refused to make.
	Denied []string
	// unoffered are those of them whose tool the model did not have.
	unoffered []string

	// calls describes the unfinished tool calls, by their ids.
	calls map[string]string
	// messages are those that Usage counts, where the harness reports each more than once.
	messages *Tally
	// streaming is the id of the message whose pieces are being printed.
	streaming string
}

// count adds a message to the answer's usage.
func (a *Answer) count(m Message) {
	if a.messages == nil {
		a.messages = &Tally{}
	}
	a.messages.Add(m)
	a.Usage = a.Usage.Plus(a.messages.Total().Growth(a.Usage))
}

// TranscriptsIn lists the transcripts that a call has written in its scratch directory.
func (h Headless) TranscriptsIn(scratch string) []string {
	return files.Glob(scratch, h.Transcripts...)
}

// errorMessage is an error as several harnesses print it.
type errorMessage struct{ Message string }

// mcpToolPrefix is a server's name as Claude Code and OpenCode put it in its tools' names.
func mcpToolPrefix(server string) string {
	return regexp.MustCompile(`[^a-zA-Z0-9_-]`).ReplaceAllString(server, "_")
}
