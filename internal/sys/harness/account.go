package harness

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/proc"
)

// Account maps each of a harness's AccountVariables that is set to its value. The empty
// Account is the harness's default account.
type Account map[string]string

// CurrentAccount is the account that this process's environment chooses.
func (h Harness) CurrentAccount() Account { return h.AccountIn(os.Environ()) }

// AccountIn is the account that an environment chooses.
func (h Harness) AccountIn(env proc.Env) Account {
	account := Account{}
	for _, variable := range h.AccountVariables {
		value := env.Get(variable)
		if value == "" {
			continue
		}
		if absolute, err := filepath.Abs(value); err == nil {
			value = absolute
		}
		account[variable] = value
	}
	return account
}

// Home is the directory in which init installs an account's hooks. Accounts with the
// same Home share one installation.
func (h Harness) Home(a Account) string {
	switch h.Name {
	case "claude":
		return a.claudeHome()
	case "codex":
		return a.codexHome()
	case "gemini":
		return a.geminiHome()
	case "copilot":
		return a.copilotHome()
	case "opencode": // OpenCode loads the plugins there, whatever the account's variables say.
		return openCodeHome()
	}
	return filepath.Join(config.Home(), "."+h.Name)
}

// InstallationID names the installation in an account's Home, for use in a file's name.
func (h Harness) InstallationID(a Account) string {
	return fmt.Sprintf("%s-%.6x", h.Name, sha256.Sum256([]byte(h.Home(a))))
}

// Environ is this process's environment, changed to choose an account.
func (h Harness) Environ(a Account) []string { return h.WithAccount(os.Environ(), a) }

// WithAccount is env, changed to choose an account.
func (h Harness) WithAccount(env proc.Env, a Account) []string {
	return append(env.Without(h.AccountVariables...), a.Variables()...)
}

// Variables returns the account as NAME=VALUE entries. An empty value counts as not set.
func (a Account) Variables() (env []string) {
	for variable, value := range a {
		if value != "" {
			env = append(env, variable+"="+value)
		}
	}
	return env
}

// dir returns the directory that a variable names, or else name in the user's home directory.
func (a Account) dir(variable, name string) string {
	return cmp.Or(a[variable], filepath.Join(config.Home(), name))
}

func (a Account) claudeHome() string  { return a.dir("CLAUDE_CONFIG_DIR", ".claude") }
func (a Account) codexHome() string   { return a.dir("CODEX_HOME", ".codex") }
func (a Account) copilotHome() string { return a.dir("COPILOT_HOME", ".copilot") }
func (a Account) geminiHome() string  { return filepath.Join(a.dir("GEMINI_CLI_HOME", ""), ".gemini") }
