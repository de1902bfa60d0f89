package spawn

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/harness"
	"github.com/parley/parley/internal/proc"
	"github.com/parley/parley/internal/unit"
)

// Account is the value that each of a harness's account variables had when a child was
// spawned, which is empty for one that was not set. The nil Account is not known, and
// leaves the choice to the caller's environment.
type Account map[string]string

func currentAccount(h harness.Harness) Account {
	account := Account{}
	for _, name := range h.AccountVariables {
		account[name] = os.Getenv(name)
	}
	return account
}

// removeFrom is env without any of the account's variables.
func (a Account) removeFrom(env proc.Env) []string {
	return env.Without(slices.Collect(maps.Keys(a))...)
}

// variables are NAME=VALUE for those that were set.
func (a Account) variables() (env []string) {
	for name, value := range a {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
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
