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

// SplitByTerminal separates the trees of processes in which some member has a terminal, such
// as a tmux server with its panes, from the rest.
func SplitByTerminal(all []Process) (with, without []Process) {
	byPID := map[int]Process{}
	for _, p := range all {
		byPID[p.PID] = p
	}
	rootOf := func(p Process) int {
		for byPID[p.parent].PID != 0 {
			p = byPID[p.parent]
		}
		return p.PID
	}
	treeHasTerminal := map[int]bool{}
	for _, p := range all {
		if p.HasTerminal {
			treeHasTerminal[rootOf(p)] = true
		}
	}
	for _, p := range all {
		if treeHasTerminal[rootOf(p)] {
			with = append(with, p)
		} else {
			without = append(without, p)
		}
	}
	return with, without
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

// Select returns the processes that can be seen and that wanted accepts.
func Select(wanted func(Process) bool) []Process {
	return slices.DeleteFunc(processes(), func(p Process) bool { return !wanted(p) })
}
