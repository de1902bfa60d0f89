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

// Home is the user's home directory, also under a scheduler that sets no HOME.
func Home() string {
	if home := os.Getenv("HOME"); home != "" {
		return home
	}
	if u, err := user.Current(); err == nil {
		return u.HomeDir
	}
	return "/"
}

func xdg(variable, fallback string) string {
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) {
		base = filepath.Join(Home(), fallback)
	}
	return base
}

// XDGConfigHome is where programs keep their settings.
func XDGConfigHome() string { return xdg("XDG_CONFIG_HOME", ".config") }

// File is the path of the user's settings.
func File() string { return filepath.Join(XDGConfigHome(), "parley", "config.toml") }

// DataDir holds what belongs to this machine. Unlike the hub, no sandboxed
// agent is allowed to write there.
func DataDir() string { return filepath.Join(xdg("XDG_DATA_HOME", ".local/share"), "parley") }

// HubLocation picks the hub: the flag, PARLEY_HUB, the user's settings, or the
// state directory. It is an absolute directory or a URL.
func (c Config) HubLocation(flag string) (string, error) {
	given := cmp.Or(flag, os.Getenv("PARLEY_HUB"))
	location := cmp.Or(given, c.Hub, filepath.Join(xdg("XDG_STATE_HOME", ".local/state"), "parley"))
	if strings.Contains(location, "://") {
		return location, nil
	}
	if slices.ContainsFunc([]string{"postgres:", "postgresql:", "password=", "dbname=", "host="}, func(s string) bool { return strings.Contains(location, s) }) {
		return "", fault.New(fault.Usage, "the hub is given as a database, but not as a URL").WithHint("write it as postgres://USER@HOST:PORT/DATABASE")
	}
	if rest, ok := strings.CutPrefix(location, "~/"); ok {
		location = filepath.Join(Home(), rest)
	}
	// It would name another hub in every directory.
	if given == "" && !filepath.IsAbs(location) {
		return "", fault.New(fault.Usage, "%s: hub is a relative path", File()).
			WithHint("give an absolute directory or a postgres:// URL")
	}
	return filepath.Abs(location)
}

// Workspace is the root of the git checkout that holds dir, or else dir.
func Workspace(dir string) string {
	for root := dir; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return root
		}
	}
	return dir
}
