package config

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

const defaultDataHome = ".local/share"

// Home is the user's home directory, also under a scheduler that sets no HOME.
func Home() string {
	if home := os.Getenv("HOME"); home != "" {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return "/"
}

// xdgDir is the directory in an XDG variable, or else the fallback under the home
// directory. The XDG specification says to ignore a relative path.
func xdgDir(variable, fallback string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(Home(), fallback)
}

// XDGConfigHome is where programs keep their settings.
func XDGConfigHome() string { return xdgDir("XDG_CONFIG_HOME", ".config") }

// File is the path of the user's settings.
func File() string { return filepath.Join(XDGConfigHome(), "parley", "config.toml") }

// XDGDataHome is where programs keep their data.
func XDGDataHome() string { return xdgDir("XDG_DATA_HOME", defaultDataHome) }

// DataDir holds what belongs to this machine. Unlike the hub, no sandboxed
// agent is allowed to write there.
func DataDir() string { return filepath.Join(XDGDataHome(), "parley") }

// DefaultDataDir is the DataDir of a process that has no XDG_DATA_HOME, as under cron.
func DefaultDataDir() string { return filepath.Join(Home(), defaultDataHome, "parley") }

// NotifyDir holds the ntfy token and the secrets of the buttons. Whoever reads it can answer as the phone.
func NotifyDir() string { return filepath.Join(DataDir(), "notify") }

// IsInDataDir takes an absolute path with no links in it. It compares files and not their names,
// which some file systems take in any case.
func IsInDataDir(path string) bool {
	data, err := os.Stat(DataDir())
	if err != nil {
		return false
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, data) {
			return true
		}
	}
	return false
}

// IsDataDirMoved reports whether a process that lacks this one's variables would have another DataDir.
func IsDataDirMoved() bool { return DataDir() != DefaultDataDir() }

// CacheDir holds what parley can make again.
func CacheDir() string { return filepath.Join(xdgDir("XDG_CACHE_HOME", ".cache"), "parley") }

// MachineIDFile holds this machine's random id. Running agents hold locks on the file, so
// parley never deletes or replaces it.
func MachineIDFile() string { return filepath.Join(DataDir(), "machine-id") }

// HubLocation picks the hub: the flag, PARLEY_HUB, the user's settings, or the state
// directory, in that order. The result is an absolute directory or a URL.
func (c Config) HubLocation(flag string) (string, error) {
	override := cmp.Or(flag, os.Getenv("PARLEY_HUB"))
	defaultDir := filepath.Join(xdgDir("XDG_STATE_HOME", ".local/state"), "parley")
	location := cmp.Or(override, c.Hub, defaultDir)
	if strings.Contains(location, "://") {
		return location, nil
	}
	if looksLikeDatabase(location) {
		return "", fault.New(fault.Usage, "the hub is given as a database connection, but not as a URL").
			WithHint("write it as postgres://USER@HOST:PORT/DATABASE")
	}
	if rest, ok := strings.CutPrefix(location, "~/"); ok {
		location = filepath.Join(Home(), rest)
	}
	// A relative path in the settings would name a different hub in every directory.
	if override == "" && !filepath.IsAbs(location) {
		return "", fault.New(fault.Usage, "%s: hub is a relative path", File()).
			WithHint("give an absolute directory or a postgres:// URL")
	}
	return filepath.Abs(location)
}

// looksLikeDatabase recognizes a mistyped URL or a key=value connection string.
func looksLikeDatabase(location string) bool {
	signs := []string{"postgres:", "postgresql:", "password=", "dbname=", "host="}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(location, sign) })
}

// Workspace is the root of the git checkout that holds dir, or else dir.
func Workspace(dir string) string {
	for root := dir; root != filepath.Dir(root); root = filepath.Dir(root) {
		if IsCheckout(root) {
			return root
		}
	}
	return dir
}

// IsCheckout reports whether dir is the root of a git checkout. An empty .git directory, which
// Codex's sandbox can leave behind, does not make it one.
func IsCheckout(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err != nil || !info.IsDir() {
		return err == nil
	}
	_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	return err == nil
}
