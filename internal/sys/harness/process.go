package harness

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
)

// runs reports whether p is the named CLI, itself or as a script under Node.
func runs(p proc.Process, name string) bool {
	programs := []string{p.Name}
	for _, arg := range p.Args() {
		if strings.HasPrefix(arg, "-") {
			continue
		}
		programs = append(programs, filepath.Base(arg))
		if filepath.Base(arg) != "node" {
			break
		}
	}
	return slices.ContainsFunc(programs, func(program string) bool {
		return program == name || hasAnyPrefix(program, name+".", name+"-")
	})
}

// HookProcess returns the process of the harness that started this hook: the nearest
// ancestor that is not a shell.
func HookProcess() proc.Process {
	for p := range proc.Ancestors() {
		if !slices.Contains(shells, p.Name) {
			return p
		}
	}
	return proc.Process{}
}

// launcherOf is the parent of a harness's process, if that is the same program.
func launcherOf(child proc.Process, name string) proc.ID {
	for p := range proc.Lineage(child.PID) {
		if p.PID == child.PID {
			continue
		}
		if runs(p, name) {
			return p.ID()
		}
		break
	}
	return ""
}

// startedWith reports whether the harness above this hook has any of these
// arguments.
func startedWith(args ...string) bool {
	return slices.ContainsFunc(HookProcess().Args(), func(arg string) bool { return slices.Contains(args, arg) })
}

// atTerminal reports whether the harness above this hook reads a terminal.
func atTerminal() bool { return HookProcess().Foreground }
