package caller

import (
	"os"

	"golang.org/x/term"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// Origin is what a command's surroundings say about who runs it.
type Origin struct {
	// Host is the agent CLI that the command runs inside, if any.
	Host harness.Host
	// UnitName is PARLEY_UNIT.
	UnitName string
	// OwnerName is PARLEY_OWNER.
	OwnerName string
	// TerminalID is PARLEY_TERMINAL_ID.
	TerminalID string
	// MarkedAsSandbox is set when the environment says that this is a sandbox.
	MarkedAsSandbox bool
	// HasTerminal is set when standard input is a terminal.
	HasTerminal bool
	// AgentsTerminal says why that terminal is not a person's, if it is not.
	AgentsTerminal error
	Pane           mux.Pane
	Dir            string
	// Serves is the harness that started this process as its MCP server, if one did.
	Serves proc.ID
}

// Here reads this process's surroundings.
func Here() Origin {
	dir, _ := os.Getwd() // A deleted directory is no reason to lose a message.
	origin := Origin{
		Host:            harness.Detect(),
		UnitName:        os.Getenv(unit.EnvUnit),
		OwnerName:       os.Getenv("PARLEY_OWNER"),
		TerminalID:      os.Getenv(unit.EnvTerminal),
		MarkedAsSandbox: os.Getenv("CODEX_SANDBOX") != "",
		HasTerminal:     term.IsTerminal(int(os.Stdin.Fd())),
		Pane:            mux.Here(),
		Dir:             dir,
	}
	if origin.HasTerminal {
		origin.judgeTerminal()
	}
	return origin
}

// HereAsServer is Here for an MCP server, whose caller is always an agent. A harness may
// filter its server's environment, or leave its own parent's variables in it, so the
// caller is known by the process that started this one.
func HereAsServer() Origin {
	origin := Here()
	origin.HasTerminal = false
	origin.Serves = harness.HookProcess().ID()
	origin.Host.Session = ""
	if !origin.InAgent() {
		origin.Host = harness.Host{Name: "mcp", CLI: "MCP"}
	}
	return origin
}

// InAgent reports whether the command was run by an agent CLI.
func (o Origin) InAgent() bool { return o.Host.Name != "" }
