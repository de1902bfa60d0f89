// Package harness knows the agent CLIs: how to tell that one is running, read
// its hooks and its screen, start it and set it up. A harness returns plans and
// reads what it is given; other packages carry the plans out.
//
// NAME.go describes a harness and reads its hooks. Beside it are NAME_screen.go,
// NAME_headless.go, NAME_usage.go, NAME_permission.go and NAME_setup.go. Start with claude.go.
package harness

import (
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
)

// Harness describes one agent CLI. A part that it lacks is left zero.
type Harness struct {
	Name    string // the short name: "claude"
	Title   string // as its maker writes it: "Claude Code"
	Program string
	Install string // how to install the program
	// Author is the harness's name in a commit's trailer.
	Author string
	// Tested is the range of its versions that parley's tests run.
	Tested Versions
	// AccountVariables choose the directory that holds its login, settings and sessions.
	AccountVariables []string

	Hooks       Hooks
	TUI         TUI
	Headless    Headless
	Ledger      Ledger
	Permissions Permissions
	// Post plans a turn for an idle session, by the harness's own channel. If it
	// returns the zero Post, the session is woken by keys.
	Post func(to Address, line string) Post
	// Refuses, if set, says why a session's own settings would keep a post from its model.
	Refuses func(to Address) Refusal
	// ReadDenials gives the rules that may keep a file from its model. It is nil
	// if init pre-approves nothing for it, or if it runs every command in a sandbox that obeys those rules.
	ReadDenials func(Reading) ([]Denial, error)
	// Setup plans what init installs.
	Setup func(SetupOptions) Plan
}

// Versions is a range of releases, with both ends included.
type Versions struct{ Oldest, Newest string }

// Builtin lists the harnesses that need no configuration.
func Builtin() []Harness {
	return []Harness{claude(), codex(), gemini(), opencode(), copilot(), cursor()}
}

// Find returns the harness with either spelling of this name, as the user's
// settings have it.
func Find(settings config.Config, name string) (Harness, error) {
	name = ShortName(name)
	userSettings, isDefined := settings.Harness[name]
	known := slices.Collect(maps.Keys(settings.Harness))
	for _, h := range Builtin() {
		if h.Name == name {
			h.TUI.Extra = userSettings.Args
			return h, nil
		}
		known = append(known, h.Name)
	}
	if isDefined {
		return custom(name, userSettings)
	}
	slices.Sort(known)
	return Harness{}, fault.New(fault.Usage, "unknown harness %q", name).
		WithHint("use one of: %s", strings.Join(slices.Compact(known), ", "))
}

// IsCustom reports whether the harness is a command from the user's settings.
func (h Harness) IsCustom() bool { return h.Program == "" }

// Locate gives the path of one of the harness's programs.
func (h Harness) Locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fault.New(fault.Unconfirmed, "%s is not installed: there is no %s on the PATH", h.Title, program).
			WithHint("install it (%s), or name another harness", h.Install)
	}
	return path, nil
}

// Tuning chooses a model and how hard it thinks. An empty field means the harness's default.
type Tuning struct {
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
}

// Check refuses what could be read as more than a name. A model may come from a
// repository's config or a role file.
func (t Tuning) Check() error {
	for _, name := range []string{t.Model, t.Effort} {
		if name != "" && !IsName(name) {
			return fault.New(fault.Usage, "%q is not the name of a model or an effort", name).
				WithHint("begin with a letter or a digit, and use only those and - _ . : / @ [ ] +")
		}
	}
	return nil
}
