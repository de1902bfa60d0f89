package unit

import (
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
)

// Anonymous is the environment for a child: the user's, without what an agent or git has
// added for this one command, and without the marks of the agent or unit that it runs in.
func Anonymous() []string { return Unmarked(git.CleanEnv()) }

// Unmarked is env without the marks of the agent or unit that this process runs in.
func Unmarked(env proc.Env) []string {
	return env.Without(append(harness.Markers(), EnvUnit, EnvTerminal)...)
}

// Identity is what to add to Anonymous for a program that is to be u.
func (u Unit) Identity() []string {
	return []string{EnvUnit + "=" + u.ID.String(), EnvTerminal + "=" + u.ID.String()}
}
