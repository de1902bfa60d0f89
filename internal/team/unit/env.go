package unit

import (
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
)

const (
	// EnvUnit names the unit that a script or a spawned agent acts as.
	EnvUnit = "PARLEY_UNIT"
	// EnvTerminal is the terminal id that a caller's events carry.
	EnvTerminal = "PARLEY_TERMINAL_ID"
	// EnvTask is the id of the task that the conductor started a worker for.
	EnvTask = "PARLEY_TASK"
)

// CleanEnv is the environment for a child. It is the user's, without what an agent or git
// has added for this one command, and without the variables that identify the caller.
func CleanEnv() []string { return WithoutIdentity(git.CleanEnv()) }

// WithoutIdentity is env without the variables that identify an agent or a unit.
func WithoutIdentity(env proc.Env) []string {
	return env.Without(harness.Markers()...).Without(EnvUnit, EnvTerminal, EnvTask)
}

// Identity is what to add to CleanEnv for a program that is to act as u.
func (u Unit) Identity() []string {
	return []string{EnvUnit + "=" + u.ID.String(), EnvTerminal + "=" + u.ID.String()}
}
