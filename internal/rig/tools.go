package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const module = "github.com/parley/parley"

// Tools is the directory of programs that a box has on its PATH.
func Tools() string { return filepath.Join(root(), "tools") }

// Build adds one of this module's programs to the tools, built as for a release. With
// PARLEY_RACE set it has the race detector, and with PARLEY_COVER it counts coverage.
func Build(name, dir string) func(tools string) error {
	return func(tools string) error {
		args := []string{"build", "-ldflags=-s -w", "-buildvcs=false", "-o", filepath.Join(tools, name)}
		cgo := "CGO_ENABLED=0"
		if os.Getenv(envRace) != "" {
			args = append(args, "-race")
			cgo = "CGO_ENABLED=1"
		}
		if os.Getenv(envCover) != "" {
			args = append(args, "-cover", "-covermode=atomic")
		}
		cmd := exec.Command("go", append(args, module+"/"+dir)...)
		cmd.Env = append(os.Environ(), cgo)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, out)
		}
		return nil
	}
}

// linkTools links in the system's programs, but no agent CLI of the machine's own.
func linkTools(tools string) error {
	var paths []string
	for _, name := range []string{"tmux", "git", "node", "initdb", "pg_ctl", "ip"} {
		if path, err := exec.LookPath(name); err == nil {
			paths = append(paths, path)
		}
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/*", "/usr/bin/*", "/bin/*", "/usr/sbin/ip"} {
		found, err := filepath.Glob(pattern)
		if err != nil {
			return err
		}
		paths = append(paths, found...)
	}
	for _, path := range paths {
		name := filepath.Base(path)
		isAgent := slices.Contains(Agents, name) || strings.HasSuffix(name, "agent")
		if isAgent || name == "parley" {
			continue
		}
		// Of two programs with one name, the first stays.
		if err := os.Symlink(path, filepath.Join(tools, name)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}
