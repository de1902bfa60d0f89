package git

import (
	"context"
	"fmt"
	"strings"
)

// Summary is a worktree's git status, in short.
type Summary struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	Head   string `json:"head"`
	Dirty  bool   `json:"dirty"`
}

func (s Summary) String() string {
	state := "clean"
	if s.Dirty {
		state = "dirty"
	}
	return fmt.Sprintf("%s at %.12s, %s", s.Branch, s.Head, state)
}

// status is the parsed output of git status.
type status struct {
	branch  string
	head    string
	changes []statusChange
	ignored []string
}

type statusChange struct {
	path string
	// onlyMissing is set if the file is in the index as it is in HEAD, and is not on disk.
	onlyMissing bool
}

// readStatus looks into no repository inside the checkout, where git would run the programs that its config names.
func (r Repo) readStatus(ctx context.Context) (status, error) {
	return r.runStatus(ctx, "--untracked-files=normal", "--ignore-submodules=dirty")
}

func (r Repo) runStatus(ctx context.Context, options ...string) (status, error) {
	entries, err := r.List(ctx, append([]string{"status", "--porcelain=v2", "--branch", "-z", "--no-renames"}, options...)...)
	if err != nil {
		return status{}, err
	}
	var s status
	for _, entry := range entries {
		kind, rest, _ := strings.Cut(entry, " ")
		switch kind {
		case "#":
			s.readHeader(rest)
		case "1": // changed
			s.changes = append(s.changes, statusChange{path: afterFields(rest, 7), onlyMissing: strings.HasPrefix(rest, ".D")})
		case "u": // unmerged
			s.changes = append(s.changes, statusChange{path: afterFields(rest, 9)})
		case "!":
			s.ignored = append(s.ignored, rest)
		case "?": // untracked
			s.changes = append(s.changes, statusChange{path: rest})
		}
	}
	return s, nil
}

func (s *status) readHeader(header string) {
	name, value, _ := strings.Cut(header, " ")
	switch name {
	case "branch.oid":
		s.head = value
	case "branch.head":
		s.branch = value
	}
}

// afterFields drops the first count space-separated fields.
func afterFields(entry string, count int) string {
	for range count {
		_, entry, _ = strings.Cut(entry, " ")
	}
	return entry
}

// Summary asks git about the worktree, and looks into no repository inside it. With an
// error, it still gives the recorded path and branch.
func (w Worktree) Summary(ctx context.Context) (Summary, error) {
	recorded := Summary{Path: w.Path, Branch: w.Branch}
	r, err := w.open(ctx)
	if err != nil {
		return recorded, err
	}
	s, err := r.readStatus(ctx)
	if err != nil {
		return recorded, err
	}
	return Summary{Path: w.Path, Branch: s.branch, Head: s.head, Dirty: len(s.changes) > 0}, nil
}
