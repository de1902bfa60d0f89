package proc

import (
	"crypto/rand"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// followInterval is the time between two looks at a running command's descendants.
	followInterval = 500 * time.Millisecond
	// killRounds bounds how often survivors are looked for: one may fork as it is killed.
	killRounds = 10
)

// family is the processes that one command has started. They are known by a mark in their
// environment, and by descent. Neither is enough: a program may clear its environment,
// macOS hides that of its own programs, and an orphan no longer shows its descent.
type family struct {
	mark string // NAME=VALUE

	mu      sync.Mutex
	members map[ID]bool
}

func newFamily() *family {
	return &family{mark: "PARLEY_CALL_" + rand.Text() + "=1", members: map[ID]bool{}}
}

// follow notes the descendants of a process, until stop is called.
func (f *family) follow(pid int) (stop func()) {
	f.mu.Lock()
	f.members[Of(pid)] = true
	f.mu.Unlock()
	done := make(chan struct{})
	var follower sync.WaitGroup
	follower.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(followInterval):
				f.addDescendants(processes())
			}
		}
	})
	return func() {
		close(done)
		follower.Wait()
	}
}

// findMembers gives the members that are running now.
func (f *family) findMembers() []Process {
	all := processes()
	for _, p := range all {
		if slices.Contains(p.Environ(), f.mark) {
			f.mu.Lock()
			f.members[p.ID()] = true
			f.mu.Unlock()
		}
	}
	return f.addDescendants(all)
}

// addDescendants makes members of the members' descendants, forgets those that have ended,
// and gives the rest.
func (f *family) addDescendants(all []Process) (running []Process) {
	f.mu.Lock()
	defer f.mu.Unlock()
	children := map[int][]Process{}
	for _, p := range all {
		if f.members[p.ID()] {
			running = append(running, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(running); i++ {
		running = append(running, children[running[i].PID]...)
	}
	clear(f.members)
	for _, p := range running {
		f.members[p.ID()] = true
	}
	return running
}

// kill ends every member.
func (f *family) kill() {
	for range killRounds {
		killed := false
		for _, p := range f.findMembers() {
			if err := syscall.Kill(p.PID, syscall.SIGKILL); err == nil {
				killed = true
			}
		}
		if !killed {
			return
		}
	}
}
