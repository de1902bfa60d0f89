package git

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
)

// DiffForm is how a diff is shown.
type DiffForm string

// The forms.
const (
	Patch DiffForm = "--patch"
	Stat  DiffForm = "--stat=120"
)

// Diff compares a commit with another, or with the files if there is only one. It runs no diff or
// textconv program, and no setting changes what it covers.
func (r Repo) Diff(ctx context.Context, form DiffForm, commits ...string) (string, error) {
	args := []string{
		"-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=true", "diff", string(form), "--no-ext-diff", "--no-textconv", "--no-color",
		"--no-relative", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", "--ignore-submodules=dirty", "--end-of-options",
	}
	return r.Run(ctx, slices.Concat(args, commits, []string{"--"})...)
}

// DiffUncommitted shows how the worktree's files differ from its HEAD, with the new files that git
// does not ignore. It writes nothing to the repository.
func (w Worktree) DiffUncommitted(ctx context.Context, form DiffForm) (string, error) {
	gitDir, err := w.linkedGitDir()
	if err != nil {
		return "", err
	}
	r := w.repo()
	r.Dir = gitDir
	dir, remove, err := proc.TempDir("parley-diff-")
	if err != nil {
		return "", err
	}
	defer remove()
	r, err = r.WithCryptFilters(ctx).withSettings([]setting{{key: "core.splitIndex", value: "false"}}).Scratch(dir)
	if err != nil {
		return "", err
	}
	untracked, err := r.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	// An entry with no record of its file has git read the file, whatever object it names.
	placeholder, err := r.Run(ctx, "hash-object", "--stdin")
	if err != nil {
		return "", err
	}
	var entries []string
	for _, path := range untracked {
		if isRepository := strings.HasSuffix(path, "/"); !isRepository {
			entries = append(entries, "100644 "+placeholder+"\t"+path)
		}
	}
	if _, err := r.Feed(ctx, Paths(entries), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return r.Diff(ctx, form, "HEAD")
}
