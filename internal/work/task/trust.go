package task

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
)

// A sandboxed agent can write the hub, and checks run outside any sandbox. So each task's checks
// are also kept in the data directory, which no sandbox may write, and both copies must agree.

func (t Task) checksFile() string {
	name := sha256.Sum256([]byte(string(t.Repository) + "\x00" + t.ID))
	return filepath.Join(config.DataDir(), "checks", fmt.Sprintf("%.16x", name))
}

// TrustChecks records that the task's checks were given on this machine. A rollback does not undo
// that, so it is the last step of a transaction.
func (t Task) TrustChecks() error {
	if t.RequireTrusted() == nil { // A conductor may be reading the file.
		return nil
	}
	if err := writeChecks(t.checksFile(), t.Checks); err != nil {
		return fault.New(fault.Refused, "the checks of %s cannot be recorded on this machine: %w", t.ID, err).
			WithHint("if this is a sandbox, ask to run the command outside it, since the checks will run there too")
	}
	return nil
}

func writeChecks(path string, checks []string) error {
	if len(checks) == 0 {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(compactJSON(checks)), 0o600)
}

// RequireTrusted refuses a task whose checks are not those that were given for it on this machine.
func (t Task) RequireTrusted() error {
	given, err := os.ReadFile(t.checksFile())
	wereNoneGiven := errors.Is(err, fs.ErrNotExist)
	switch {
	case wereNoneGiven && len(t.Checks) == 0:
		return nil
	case err != nil && !wereNoneGiven:
		return err
	case string(given) == compactJSON(t.Checks):
		return nil
	}
	return fault.New(fault.Refused, "the checks that the hub has for %s are not those that were given on this machine", t.ID).
		WithHint("import its plan again here; or once it is stuck: parley task retry %s --check COMMAND", t.ID)
}
