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

// readStatus takes the value for git's --ignore-submodules.
func (r Repo) readStatus(ctx context.Context, ignoreSubmodules string) (status, error) {
	return r.WithCryptFilters(ctx).runStatus(ctx, "--untracked-files=normal", "--ignore-submodules="+ignoreSubmodules)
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

// repo is the worktree with the config of the repository that it was made from. A sandboxed
// agent could point the worktree at another repository, and a config can name programs.
func (w Worktree) repo() Repo {
	return Repo{Root: w.Path, Common: w.Common}.With("GIT_COMMON_DIR=" + w.Common)
}

// Summary asks git about the worktree, and looks into no repository inside it. With an
// error, it still gives the recorded path and branch.
func (w Worktree) Summary(ctx context.Context) (Summary, error) {
	recorded := Summary{Path: w.Path, Branch: w.Branch}
	// Without its .git file, git would take the worktree for part of the checkout around it.
	gitDir, err := w.linkedGitDir()
	if err != nil {
		return recorded, err
	}
	r := w.repo()
	r.Dir = gitDir
	s, err := r.readStatus(ctx, "dirty")
	if err != nil {
		return recorded, err
	}
	return Summary{Path: w.Path, Branch: s.branch, Head: s.head, Dirty: len(s.changes) > 0}, nil
}
