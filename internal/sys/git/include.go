package git

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

const (
	// includeFile lists, as .gitignore does, the ignored files that a new worktree gets a copy of.
	includeFile = ".worktreeinclude"
	// checksumsFile, in an adminDir, has the checksums of those copies.
	checksumsFile = "parley-included"
)

func (r Repo) readIncludeFile() (string, error) {
	content, _ := os.ReadFile(filepath.Join(r.Root, includeFile)) // Most repositories have none.
	if err := text.Valid(includeFile, string(content)); err != nil {
		return "", err
	}
	return text.Lines(string(content)), nil
}

// included lists the ignored files of the checkout at root that the include file names.
func (w Worktree) included(ctx context.Context, root string) ([]string, error) {
	if w.Include == "" {
		return nil, nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude="}
	for line := range strings.Lines(w.Include) {
		pattern := strings.TrimSpace(line)
		if pattern != "" && !strings.HasPrefix(pattern, "#") {
			args = append(args, "--exclude="+pattern)
		}
	}
	args = append(args, "--", ":!"+WorktreesDir)
	repo := Repo{Root: root}
	named, err := repo.List(ctx, args...)
	if err != nil {
		return nil, err
	}
	if len(named) == 0 {
		return nil, nil
	}
	ignored, _ := repo.Feed(ctx, Paths(named), "check-ignore", "-z", "--stdin") // It fails if no path is ignored.
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	isDir := func(path string) bool { return strings.HasSuffix(path, "/") }
	return slices.DeleteFunc(splitNUL(ignored), isDir), nil
}

// copyIncluded copies the included files into a new worktree, and stores their checksums.
func (w Worktree) copyIncluded(ctx context.Context, admin adminDir) error {
	paths, err := w.included(ctx, w.From)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return nil
	}
	checksums := map[string]string{}
	for _, path := range paths {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		destination := filepath.Join(w.Path, path)
		if err := copyAtomically(filepath.Join(w.From, path), destination, admin.file("parley-copying")); err != nil {
			return err
		}
		checksums[path] = checksum(destination)
	}
	return os.WriteFile(admin.file(checksumsFile), []byte(text.JSON(checksums)), 0o600)
}

// copyAtomically is CopyFile by way of a temporary file, so that an interrupted copy does
// not leave half a file that would pass for the unit's work.
func copyAtomically(from, to, temporary string) error {
	if exists(to) {
		return &os.PathError{Op: "copy", Path: to, Err: os.ErrExist}
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if err := CopyFile(from, temporary); err != nil {
		return err
	}
	if err := os.Rename(temporary, to); err != nil {
		os.Remove(temporary) // The git directory may be on another file system.
		return CopyFile(from, to)
	}
	return nil
}

func (a adminDir) includedChecksums() map[string]string {
	var checksums map[string]string
	// Without them, a file is compared only with its original.
	_ = json.Unmarshal([]byte(readLine(a.file(checksumsFile))), &checksums)
	return checksums
}

// editedIncluded lists the included files that match neither what was copied in nor what
// their originals hold now.
func (w Worktree) editedIncluded(ctx context.Context, admin adminDir) ([]string, error) {
	paths, err := w.included(ctx, w.Path)
	if err != nil {
		return nil, err
	}
	copied := admin.includedChecksums()
	isUnchanged := func(path string) bool {
		sum := checksum(filepath.Join(w.Path, path))
		if sum == "" {
			return false
		}
		return sum == copied[path] || sum == checksum(filepath.Join(w.From, path))
	}
	return slices.DeleteFunc(paths, isUnchanged), nil
}
