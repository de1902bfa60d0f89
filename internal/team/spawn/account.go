package spawn

import (
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// withoutAccount is env without the variables that the settings decide. If their account is
// not known, the choice is left to env.
func (settings Settings) withoutAccount(h harness.Harness, env proc.Env) []string {
	if settings.Account == nil {
		return env
	}
	return env.Without(h.AccountVariables...)
}

// suspectAccount names the likely cause when a session whose account is not known could not
// be resumed. An error that has its own hint has another cause.
func suspectAccount(err error, h harness.Harness, u unit.Unit) error {
	described := fault.From(err)
	if len(h.AccountVariables) == 0 || u.Session == "" || described.Hint != "" {
		return err
	}
	names := strings.Join(h.AccountVariables, " and ")
	return fault.New(described.Code, "%w; parley has no record of the %s that %s ran with, and its session may be in another account", err, names, u.Handle).
		WithHint("set or unset %s as it was for that session, then run: parley unit resume %s", names, u.Handle)
}
