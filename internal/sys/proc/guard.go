package proc

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// guardScript is the guard. Its $0 is parley's binary, and $1 is the pid that it guards. Each
// line of input replaces the last, and has the form "GROUP,GROUP, PLAN". The input ends only
// if parley dies. Should the binary be gone by then, the script still kills the process groups.
const guardScript = `
while read -r new_groups new_plan; do groups=$new_groups; plan=$new_plan; done
printf '%s' "$plan" | "$0" ` + cleanupArg + ` && exit
IFS=,
for group in $groups; do [ -z "$group" ] || kill -s KILL -- "-$group"; done
`

// guard keeps a shell waiting on a pipe, to clean up if this process is killed and so cannot.
// A shell is much cheaper to start than a second parley. It runs only while there is something
// to clean up. Guarding is best effort: where no shell can start, the work goes on without one.
type guard struct {
	mu       sync.Mutex
	enabled  bool // see HandleCleanup
	families map[string]familySnapshot
	dirs     []string

	shell *exec.Cmd // nil while none runs
	input io.Writer
}

// processGuard is this process's one guard.
var processGuard = &guard{families: map[string]familySnapshot{}}

func (g *guard) enable() {
	g.update(func() { g.enabled = true })
}

func (g *guard) setFamily(f familySnapshot) {
	g.update(func() { g.families[f.Mark] = f })
}

func (g *guard) forgetFamily(mark string) {
	g.update(func() { delete(g.families, mark) })
}

func (g *guard) addDir(dir string) {
	g.update(func() { g.dirs = append(g.dirs, dir) })
}

func (g *guard) forgetDir(dir string) {
	g.update(func() {
		g.dirs = slices.DeleteFunc(g.dirs, func(other string) bool { return other == dir })
	})
}

// update changes what is guarded, and tells the shell.
func (g *guard) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	isIdle := len(g.families) == 0 && len(g.dirs) == 0
	if isIdle || !g.enabled {
		g.stopShell()
		return
	}
	if err := g.sendPlan(); err != nil {
		// The shell may have been killed. Try once more, with a new one.
		g.stopShell()
		_ = g.sendPlan()
	}
}

func (g *guard) sendPlan() error {
	if g.shell == nil {
		if err := g.startShell(); err != nil {
			return err
		}
	}
	plan := cleanupPlan{Families: slices.Collect(maps.Values(g.families))}
	for _, dir := range g.dirs {
		plan.Dirs = append(plan.Dirs, []byte(dir))
	}
	encoded, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	var groups []string
	for _, f := range plan.Families {
		if f.Group > 0 {
			groups = append(groups, strconv.Itoa(f.Group))
		}
	}
	_, err = fmt.Fprintf(g.input, "%s, %s\n", strings.Join(groups, ","), encoded)
	return err
}

func (g *guard) startShell() error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	shell := exec.Command("/bin/sh", "-c", guardScript, binary, strconv.Itoa(os.Getpid()))
	// With no variables, directory or session of parley's, the shell outlives a search for those.
	shell.Env = []string{}
	shell.Dir = "/"
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	g.shell = shell
	g.input = input
	return nil
}

// stopShell ends the shell before its input, so that it cleans nothing up.
func (g *guard) stopShell() {
	if g.shell == nil {
		return
	}
	_ = g.shell.Process.Kill() // It may be dead already.
	_ = g.shell.Wait()         // This only reports the kill.
	g.shell = nil
}

// isCleaningUp reports whether p is the guard of a parley that has died.
func (p Process) isCleaningUp() bool {
	args := p.Args()
	if len(args) != 5 || args[2] != guardScript {
		return false
	}
	guardedPID := args[4]
	if guardedPID != strconv.Itoa(p.parent) {
		return true
	}
	_, err := Find(p.parent) // A dying process keeps its children until its last thread ends.
	return err != nil
}
