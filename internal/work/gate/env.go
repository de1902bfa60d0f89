package gate

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// environment is the user's, with each path to the user's files redirected.
func (c *Checkout) environment(env proc.Env, user userTrees, redirect redirection) (proc.Env, error) {
	var redirected proc.Env
	for _, entry := range env.Without("OLDPWD") {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "PARLEY_") {
			value = redirect.variable(value)
		}
		redirected = append(redirected, name+"="+value)
	}
	// A workspace file that is not in the commit names the user's modules.
	if workspace := redirected.Get("GOWORK"); filepath.IsAbs(workspace) {
		if _, isInside := within(c.Root(), workspace); !isInside || !files.Exists(workspace) {
			redirected = redirected.Without("GOWORK")
		}
	}
	redirected = c.withOwnCargoTarget(redirected)
	if temporary := redirected.Get("TMPDIR"); temporary != env.Get("TMPDIR") {
		if err := os.MkdirAll(temporary, 0o700); err != nil {
			return nil, err
		}
	}
	redirected, err := c.withPythonGuard(redirected, user)
	if err != nil {
		return nil, err
	}
	return prepend(redirected, envHeld, c.store.dir), nil
}

// cargoTargetSetting matches the line of Cargo's settings that moves its target directory.
var cargoTargetSetting = text.Pattern(`(?m)^\s*(build\.)?target-dir\s*=`)

// withOwnCargoTarget keeps Cargo from a directory that the user's builds share. It would take
// what it has built from the user's files for the commit's, and the reverse.
func (c *Checkout) withOwnCargoTarget(env proc.Env) proc.Env {
	own := filepath.Join(c.Root(), "target")
	for _, name := range []string{"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"} {
		if _, isInside := within(c.Root(), env.Get(name)); filepath.IsAbs(env.Get(name)) && !isInside {
			env = env.With(name, own)
		}
	}
	home := cmp.Or(env.Get("CARGO_HOME"), filepath.Join(config.Home(), ".cargo"))
	isMoved := cargoTargetSetting().MatchString(files.ReadLine(filepath.Join(home, "config.toml")))
	if isMoved && env.Get("CARGO_BUILD_TARGET_DIR") == "" {
		return env.With("CARGO_BUILD_TARGET_DIR", own)
	}
	return env
}

func prepend(env proc.Env, name, dir string) proc.Env {
	if list := env.Get(name); list != "" {
		return env.With(name, dir+":"+list)
	}
	return env.With(name, dir)
}

// variable redirects a list of paths, or a text that holds paths.
func (r redirection) variable(value string) string {
	parts := strings.Split(value, ":")
	for i, part := range parts {
		redirected, _ := r.text([]byte(part))
		parts[i] = string(redirected)
		if parts[i] == part {
			parts[i], _ = r.path(part)
		}
	}
	return strings.Join(parts, ":")
}

// outsideEnvironments lists the active Python environments that live outside the repository,
// and cannot be used as they are: one that has an editable install of it, or a version that it does not allow.
func (c *Checkout) outsideEnvironments(env proc.Env, user userTrees, provided []provision) []provision {
	dirs := []string{env.Get("VIRTUAL_ENV")}
	for _, bin := range filepath.SplitList(env.Get("PATH")) {
		dirs = append(dirs, filepath.Dir(bin))
	}
	var found []provision
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) || !files.Exists(filepath.Join(dir, venvMark)) {
			continue
		}
		dir = files.RealPath(dir)
		isKnown := slices.ContainsFunc(slices.Concat(provided, found), func(p provision) bool { return p.from == dir })
		if isKnown || user.hold(dir) {
			continue
		}
		p := provision{from: dir, to: c.store.file("venv-" + shortHash(dir))}
		isActivated := dir == files.RealPath(env.Get("VIRTUAL_ENV"))
		if isActivated && c.wrongEnvironment(p) != "" || c.hasEditableInstall(files.Glob(dir, sitePackages)) {
			found = append(found, p)
		}
	}
	return found
}

// hasEditableInstall reports whether any of Python's site directories leads to the user's files.
func (c *Checkout) hasEditableInstall(sites []string) bool {
	for _, site := range sites {
		for _, path := range files.Glob(site, "*") {
			if !isPythonPathFile(path) {
				continue
			}
			content, err := os.ReadFile(path)
			if err == nil && !bytes.Equal(content, c.toCheckout.pythonPaths(content)) {
				return true
			}
		}
	}
	return false
}
