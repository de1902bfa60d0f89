package app

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/team/caller"
)

// Invocation is one run of a command, before any hub is open.
//
// An agent runs a pre-approved command without asking, and outside its sandbox. Such a command
// must not let the agent reach what the sandbox keeps from it, so it has the two limits here.
type Invocation struct {
	Options
	// Command is the command's name, such as "mail send".
	Command string
}

// Open opens the hub for the caller at an origin. An agent may not choose the hub for a
// pre-approved command.
func (i Invocation) Open(ctx context.Context, origin caller.Origin) (*App, error) {
	if i.HubFlag != "" && origin.InAgent() && i.isPreapproved() {
		return nil, fault.New(fault.Refused, "an agent may not choose the hub for %s", i.Command).WithHint("leave --hub out")
	}
	connection, err := Connect(ctx, i.Options)
	if err != nil {
		return nil, err
	}
	return connection.As(ctx, origin)
}

// OpenFile opens a file that the command line names. With a pre-approved command, an agent
// gets only what it could read by itself.
func (i Invocation) OpenFile(principal caller.Principal, path string) (*os.File, error) {
	if i.isPreapproved() {
		return principal.OpenFile(path)
	}
	return os.Open(path)
}

// ExplainSandbox adds to a command's error the part that the caller's sandbox had in it. A pre-approved
// command starts no agent, so once it has reached the hub, what it cannot confirm is another unit's doing.
func (i Invocation) ExplainSandbox(principal caller.Principal, err error, commandLine string) error {
	hasReachedHub := principal.Kind == caller.Unit
	if hasReachedHub && i.isPreapproved() && fault.Is(err, fault.Unconfirmed) {
		return err
	}
	return principal.ExplainSandbox(err, commandLine)
}

func (i Invocation) isPreapproved() bool {
	return slices.ContainsFunc(harness.Preapproved(), func(approved string) bool {
		return i.Command == approved || strings.HasPrefix(i.Command, approved+" ")
	})
}
