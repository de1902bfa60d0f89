package proc

import (
	"os"
	"slices"
)

// FindByEnv returns the processes whose environment holds all of these NAME=VALUE entries,
// and their descendants. It leaves out this process and its ancestors. With no entries it
// finds nothing.
func FindByEnv(entries ...string) []Process {
	if len(entries) == 0 {
		return nil
	}
	excluded := map[int]bool{1: true, os.Getpid(): true}
	for ancestor := range Ancestors() {
		excluded[ancestor.PID] = true
	}
	candidates := slices.DeleteFunc(processes(), func(p Process) bool { return excluded[p.PID] })
	return withDescendants(candidates, func(p Process) bool { return p.hasEnv(entries...) })
}

// withDescendants returns the processes that isRoot accepts, followed by their descendants.
func withDescendants(all []Process, isRoot func(Process) bool) []Process {
	var found []Process
	children := map[int][]Process{}
	for _, p := range all {
		if isRoot(p) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for next := 0; next < len(found); next++ {
		found = append(found, children[found[next].PID]...)
	}
	return found
}
