package spawn

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Settings are how a child's harness is run. They are kept in a file on this machine and
// not in the hub, which a sandboxed agent can write.
type Settings struct {
	harness.Tuning
	Args []string `json:"args"`
	// ReadOnly is set by an earlier release, which ran a read-only role in a pane.
	ReadOnly bool `json:"read_only,omitempty"`
	// Account is nil if it is not known, and empty for the harness's default one.
	Account harness.Account `json:"account,omitzero"`
	// Task is the id of the task that it was started for, if any.
	Task string `json:"task,omitempty"`
}

// TaskVariable tells a child its task, if it has one.
func (settings Settings) TaskVariable() []string {
	if settings.Task == "" {
		return nil
	}
	return []string{unit.EnvTask + "=" + settings.Task}
}

func (s *Service) settingsFile(id unit.ID) string {
	return filepath.Join(config.DataDir(), "launches", fmt.Sprintf("%s-%d.json", s.Hub.Key(), id))
}

func (s *Service) saveSettings(id unit.ID, settings Settings) error {
	path := s.settingsFile(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(text.JSON(settings)), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func (s *Service) forgetSettings(id unit.ID) {
	path := s.settingsFile(id)
	// A spawn that was killed while it saved them has left a draft.
	drafts, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"*"))
	for _, file := range append(drafts, path) {
		_ = os.Remove(file) // There may be none yet.
	}
}

func (s *Service) loadSettings(u unit.Unit) (Settings, error) {
	if !u.IsChild() {
		return Settings{}, nil
	}
	content, err := os.ReadFile(s.settingsFile(u.ID))
	if errors.Is(err, fs.ErrNotExist) { // Started without them, it might have more power than it had.
		return Settings{}, fault.New(fault.NotFound, "this machine has no record of how %s was started from this hub", u.Handle).
			WithHint("a person can take up its session, %s, with %s itself, and it gets its handle back", u.Session, u.Harness)
	}
	if err != nil {
		return Settings{}, err
	}
	var settings Settings
	if err := json.Unmarshal(content, &settings); err != nil {
		return Settings{}, err
	}
	if settings.ReadOnly {
		return Settings{}, fault.New(fault.Refused, "%s has a read-only role, which a pane cannot confine", u.Handle).
			WithHint("close it, and run the role with: parley dispatch --agent ROLE")
	}
	return settings, nil
}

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
	return fault.New(described.Code, "%w; parley has no record of the %s that %s ran with, and its session may be in another account",
		err, names, u.Handle).
		WithHint("set or unset %s as it was for that session, then run: parley unit resume %s", names, u.Handle)
}
