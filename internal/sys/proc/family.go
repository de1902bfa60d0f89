package proc

import (
	"context"
	"crypto/rand"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// markPrefix begins the name of the variable that marks a family.
const markPrefix = "PARLEY_CALL_"

const (
	// trackInterval is the time between two searches for a running command's descendants.
	trackInterval = 500 * time.Millisecond
	// killRounds bounds how often survivors are looked for: one may fork as it is killed.
	killRounds = 100
)

// family is the processes that one command has started. They are known by a mark in their
// environment, and by descent. Neither is enough: a program may clear its environment,
// macOS hides that of its own programs, and an orphan no longer shows its descent.
type family struct {
	mark string // NAME=VALUE

	mu      sync.Mutex
	group   int // the command's process group, or zero if it shares parley's
	members []processKey
}

// familySnapshot is a family as the guard is told of it.
type familySnapshot struct {
	Mark    string
	Group   int
	Members []processKey
}

func newFamily() *family {
	return &family{mark: markPrefix + rand.Text() + "=1"}
}

func (f *family) snapshot() familySnapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	return familySnapshot{Mark: f.mark, Group: f.group, Members: slices.Clone(f.members)}
}

func (s familySnapshot) restore() *family {
	return &family{mark: s.Mark, group: s.Group, members: s.Members}
}

// addCommand makes a member of a command that has just started.
func (f *family) addCommand(cmd *exec.Cmd) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if cmd.SysProcAttr != nil && cmd.SysProcAttr.Setsid {
		f.group = cmd.Process.Pid
	}
	if p, err := Find(cmd.Process.Pid); err == nil {
		f.members = append(f.members, p.key())
	}
}

// track keeps adding the members' descendants, and reports each change, until stop is called.
func (f *family) track(changed func(familySnapshot)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	reported := f.snapshot()
	var tracker sync.WaitGroup
	tracker.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(trackInterval):
			}
			f.refresh(func(Process) bool { return false })
			current := f.snapshot()
			if !slices.Equal(current.Members, reported.Members) {
				changed(current)
				reported = current
			}
		}
	})
	return func() {
		cancel()
		tracker.Wait()
	}
}

// findMembers returns the members that are running now. Unlike track, it reads the
// environment of every process.
func (f *family) findMembers() []Process {
	return f.refresh(func(p Process) bool { return p.hasEnv(f.mark) })
}

// refresh adds the processes that isNewMember accepts and all members' descendants, forgets
// the members that have ended, and returns the rest.
func (f *family) refresh(isNewMember func(Process) bool) []Process {
	f.mu.Lock()
	defer f.mu.Unlock()
	running := withDescendants(processes(), func(p Process) bool {
		return slices.Contains(f.members, p.key()) || isNewMember(p)
	})
	f.members = nil
	for _, p := range running {
		f.members = append(f.members, p.key())
	}
	return running
}

// kill ends every member that this user may signal.
func (f *family) kill() {
	members := f.findMembers()
	if group := f.snapshot().Group; group > 0 {
		_ = syscall.Kill(-group, syscall.SIGKILL) // The group is usually empty by now.
	}
	for range killRounds {
		if signalAll(members, syscall.SIGKILL) == 0 {
			return
		}
		time.Sleep(pollInterval)
		members = f.findMembers()
	}
}
