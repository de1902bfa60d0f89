package git

import (
	"context"
	"slices"
	"strconv"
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

// DiffOptions say what a diff shows.
type DiffOptions struct {
	Form DiffForm
	// Withhold, if set, picks by path the files whose content a patch leaves out. git then also runs
	// no program that its config names.
	Withhold func(path string) bool
}

// Diff compares a commit with another, or with the files if there is only one. It runs no diff or
// textconv program, and no setting changes what it covers. A last line names each file that is withheld.
func (r Repo) Diff(ctx context.Context, options DiffOptions, commits ...string) (string, error) {
	args := func(flags ...string) []string {
		return slices.Concat([]string{"-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=true", "diff"}, flags, []string{
			"--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/",
			"--submodule=short", "--ignore-submodules=dirty", "--end-of-options",
		}, commits, []string{"--"})
	}
	if options.Withhold != nil {
		r = r.Inert()
	}
	if options.Withhold == nil || options.Form == Stat {
		return r.Run(ctx, args(string(options.Form))...)
	}
	changes, err := r.List(ctx, args("--name-status", "--find-renames", "-l0", "-z")...)
	if err != nil {
		return "", err
	}
	var exclusions, notes []string
	for _, path := range withheldPaths(changes, options.Withhold) {
		exclusions = append(exclusions, ":(top,exclude,literal)"+path)
		notes = append(notes, "Changed, but kept from this agent: "+strconv.Quote(path))
	}
	patch, err := r.With("GIT_LITERAL_PATHSPECS=0").Run(ctx, append(args(string(Patch)), exclusions...)...)
	return strings.TrimPrefix(strings.Join(append([]string{patch}, notes...), "\n"), "\n"), err
}

// withheldPaths picks from the fields of diff --name-status. A file that is withheld under one
// of its names is withheld under both.
func withheldPaths(fields []string, withhold func(path string) bool) []string {
	var withheld []string
	for len(fields) > 0 {
		end := 2 // a status and a path
		if isRename := strings.HasPrefix(fields[0], "R"); isRename {
			end++
		}
		if paths := fields[1:end]; slices.ContainsFunc(paths, withhold) {
			withheld = append(withheld, paths...)
		}
		fields = fields[end:]
	}
	return withheld
}

// DiffUncommitted shows how the worktree's files differ from its HEAD, with the new files that git
// does not ignore. It writes nothing to the repository.
func (w Worktree) DiffUncommitted(ctx context.Context, options DiffOptions) (string, error) {
	r, err := w.open(ctx)
	if err != nil {
		return "", err
	}
	if options.Withhold != nil {
		r, err = r.withoutPrograms(ctx)
		if err != nil {
			return "", err
		}
	}
	dir, remove, err := proc.TempDir("parley-diff-")
	if err != nil {
		return "", err
	}
	defer remove()
	r, err = r.withSettings([]setting{{key: "core.splitIndex", value: "false"}}).Scratch(dir)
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
	return r.Diff(ctx, options, "HEAD")
}

// ChangedSince gives the files that a commit has changed since it parted from another.
func (r Repo) ChangedSince(ctx context.Context, other, commit string) ([]string, error) {
	return r.List(ctx, "diff", "-z", "--name-only", "--no-renames", "--end-of-options", other+"..."+commit, "--")
}
