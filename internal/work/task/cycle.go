package task

import "slices"

// visit is how far a search has got with a task.
type visit int

const (
	unvisited visit = iota
	onPath
	visited
)

// cycleSearch is a depth-first search of the dependencies among tasks that have not landed.
type cycleSearch struct {
	tasks  map[string]*Task
	visits map[string]visit
	path   []string
}

// from gives a cycle that can be reached from a task, with its first id repeated at its end, or nil.
func (s *cycleSearch) from(id string) []string {
	t := s.tasks[id]
	if t == nil || t.State == Landed || s.visits[id] == visited {
		return nil
	}
	if s.visits[id] == onPath {
		return append(s.path[slices.Index(s.path, id):], id)
	}
	s.visits[id] = onPath
	s.path = append(s.path, id)
	for _, needed := range t.After {
		if cycle := s.from(needed); cycle != nil {
			return cycle
		}
	}
	s.path = s.path[:len(s.path)-1]
	s.visits[id] = visited
	return nil
}
