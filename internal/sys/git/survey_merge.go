package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// mergeOf is a merge that is only to be tried.
type mergeOf struct{ common, fork, target, head string }

// mergeResult is what a merge would do.
type mergeResult struct {
	conflicts []string
	// changesNothing is set if the merge is clean, and leaves the target's files as they are.
	changesNothing bool
}

// tryMerge asks git for the merge. That takes git 2.38 and a temporary directory; without
// them it compares the two sides' changes itself.
func (r Repo) tryMerge(ctx context.Context, m mergeOf) (mergeResult, error) {
	if result, err := r.mergeApart(ctx, m); err == nil {
		return result, nil
	}
	return r.predictMerge(ctx, m)
}

// mergeApart merges in a repository of its own, which borrows the objects and has no config. So
// no merge driver is known there, and new objects stay out of the user's store.
func (r Repo) mergeApart(ctx context.Context, m mergeOf) (mergeResult, error) {
	dir, err := os.MkdirTemp("", "parley-merge-")
	if err != nil {
		return mergeResult{}, err
	}
	defer os.RemoveAll(dir)
	if err := r.layOutBorrower(ctx, dir, m); err != nil {
		return mergeResult{}, err
	}
	apart := Repo{Root: dir}.With("GIT_DIR="+dir,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=")
	out, err := apart.Command(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", m.target, m.head).Output()
	fields := splitNUL(string(out))
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if hasExited && exit.ExitCode() == 1 && len(fields) > 1 {
		return mergeResult{conflicts: fields[1:]}, nil
	}
	if err != nil || len(fields) == 0 {
		return mergeResult{}, errors.Join(errors.New("git merge-tree gave no tree"), err)
	}
	targetTree, err := r.Run(ctx, "rev-parse", m.target+"^{tree}")
	return mergeResult{changesNothing: fields[0] == targetTree}, err
}

func (r Repo) layOutBorrower(ctx context.Context, dir string, m mergeOf) error {
	const sha256Length = 64
	settings := "[core]\nbare = true\n"
	if len(m.head) == sha256Length {
		settings += "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	// They may choose one of git's own drivers, such as union. Most repositories have none.
	attributes, _ := r.Run(ctx, "cat-file", "blob", m.target+":.gitattributes")
	contents := map[string]string{
		"HEAD":                    "ref: refs/heads/none\n",
		"config":                  settings,
		"shallow":                 readLine(filepath.Join(m.common, "shallow")),
		"refs/.keep":              "",
		"info/attributes":         attributes + "\n" + readLine(filepath.Join(m.common, "info", "attributes")),
		"objects/info/alternates": filepath.Join(m.common, "objects") + "\n",
	}
	for name, content := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// fileChange is what one side did to a file.
type fileChange struct {
	// kind is git's letter for it, such as A, D, M or R.
	kind             byte
	newPath, newMode string
	oldBlob, newBlob string
}

// predictMerge takes two changes to conflict where git would: if they differ, and are to the
// same lines or to neighbouring ones.
func (r Repo) predictMerge(ctx context.Context, m mergeOf) (mergeResult, error) {
	ours, err := r.changesBetween(ctx, m.fork, m.target)
	if err != nil {
		return mergeResult{}, err
	}
	theirs, err := r.changesBetween(ctx, m.fork, m.head)
	if err != nil {
		return mergeResult{}, err
	}
	result := mergeResult{changesNothing: true}
	for path, their := range theirs {
		our, isShared := ours[path]
		if our == their {
			continue
		}
		result.changesNothing = false
		if !isShared {
			continue
		}
		conflicts, err := r.changesConflict(ctx, path, our, their)
		if err != nil {
			return mergeResult{}, err
		}
		if conflicts {
			result.conflicts = append(result.conflicts, path)
		}
	}
	slices.Sort(result.conflicts)
	return result, nil
}

// changesBetween gives the changes by the path that each file had, or has if it is new.
func (r Repo) changesBetween(ctx context.Context, from, to string) (map[string]fileChange, error) {
	entries, err := r.List(ctx, "diff-tree", "-r", "-z", "-M", "--raw", from, to)
	changes := map[string]fileChange{}
	// An entry is ":OLDMODE NEWMODE OLDBLOB NEWBLOB KIND", and then one path, or two for a rename.
	for len(entries) >= 2 {
		fields := strings.Fields(entries[0])
		change := fileChange{kind: fields[4][0], newMode: fields[1], oldBlob: fields[2], newBlob: fields[3]}
		last := 1
		if change.kind == 'R' {
			last = 2
		}
		change.newPath = entries[last]
		changes[entries[1]] = change
		entries = entries[last+1:]
	}
	return changes, err
}

func (r Repo) changesConflict(ctx context.Context, path string, our, their fileChange) (bool, error) {
	isEdit := func(c fileChange) bool {
		return (c.kind == 'M' || c.kind == 'R') && strings.HasPrefix(c.newMode, "100")
	}
	isRenamedApart := our.newPath != path && their.newPath != path && our.newPath != their.newPath
	if !isEdit(our) || !isEdit(their) || isRenamedApart {
		return true, nil
	}
	if our.newBlob == their.newBlob || our.newBlob == our.oldBlob || their.newBlob == their.oldBlob {
		return false, nil
	}
	ourHunks, err := r.hunksOf(ctx, our)
	if err != nil {
		return false, err
	}
	theirHunks, err := r.hunksOf(ctx, their)
	if err != nil {
		return false, err
	}
	isBinary := len(ourHunks) == 0 || len(theirHunks) == 0
	return isBinary || slices.ContainsFunc(ourHunks, func(a hunk) bool {
		return slices.ContainsFunc(theirHunks, func(b hunk) bool { return a != b && a.start <= b.end && b.start <= a.end })
	}), nil
}

// hunk replaces the old lines from start up to end, counted from 0.
type hunk struct {
	start, end int
	lines      string
}

var hunkHeader = text.Pattern(`^-(\d+)(?:,(\d+))? `)

func (r Repo) hunksOf(ctx context.Context, c fileChange) ([]hunk, error) {
	out, err := r.Run(ctx, "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0",
		c.oldBlob, c.newBlob, "--")
	var hunks []hunk
	for part := range strings.SplitSeq(out, "\n@@ ") {
		header := hunkHeader().FindStringSubmatch(part)
		if header == nil {
			continue
		}
		count := 1
		if header[2] != "" {
			count = countOrZero(header[2])
		}
		start := countOrZero(header[1]) - min(count, 1) // An insertion names the line before it.
		_, lines, _ := strings.Cut(part, "\n")
		hunks = append(hunks, hunk{start: start, end: start + count, lines: lines})
	}
	return hunks, err
}
