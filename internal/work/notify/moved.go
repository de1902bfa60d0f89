package notify

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/text"
)

// A job under cron lacks the XDG_DATA_HOME of the shell in which notifications were set up. This
// file keeps a link in the default data directory, by which such a job finds that value.

func movedLink() string { return filepath.Join(config.DefaultDataDir(), "notify-data-home") }

// MovedDataHome gives the XDG_DATA_HOME under which notifications are on, for a process that has
// none and no notifications of its own.
func MovedDataHome() (dataHome string, found bool) {
	dataHome, err := os.Readlink(movedLink())
	if err != nil || config.IsDataDirMoved() || IsOn() {
		return "", false
	}
	inDataHome, err := filepath.Rel(config.XDGDataHome(), settingsFile())
	return dataHome, err == nil && files.Exists(filepath.Join(dataHome, inDataHome))
}

func linkMovedDataHome() error {
	if !config.IsDataDirMoved() {
		return nil
	}
	if err := os.MkdirAll(config.DefaultDataDir(), 0o700); err != nil {
		return err
	}
	return renameio.Symlink(config.XDGDataHome(), movedLink())
}

// unlinkMovedDataHome leaves a link that leads to another data directory than this one.
func unlinkMovedDataHome() error {
	if target, _ := os.Readlink(movedLink()); target != config.XDGDataHome() { // With no link there is no target.
		return nil
	}
	return files.RemoveIfPresent(movedLink())
}

// requireOwnDataHome keeps a command from taking notifications to be off, where it only cannot see them.
func requireOwnDataHome() error {
	dataHome, isMoved := MovedDataHome()
	if !isMoved {
		return nil
	}
	variable := "XDG_DATA_HOME=" + text.Shell(dataHome)
	return fault.New(fault.NotFound, "notifications are set up under %s, which is not set here", variable).
		WithHint("run the command again after: export %s", variable)
}
