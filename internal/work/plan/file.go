package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// readText gives a file's text with plain newlines.
func readText(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // Opening a pipe must not block.
	if err != nil {
		return "", cannotRead(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", cannotRead(path, err)
	}
	if !info.Mode().IsRegular() {
		return "", fault.New(fault.Usage, "%s is not a regular file", path).WithHint("name the plan's file, such as tasks.md")
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFile+1))
	if err != nil {
		return "", cannotRead(path, err)
	}
	if len(data) > MaxFile {
		return "", fault.New(fault.Usage, "%s is over the limit of %d MiB", path, MaxFile>>20).WithHint(splitHint)
	}
	return decodeText(path, string(data))
}

func decodeText(path, data string) (string, error) {
	const hint = "save the file as UTF-8"
	if strings.HasPrefix(data, "\xff\xfe") || strings.HasPrefix(data, "\xfe\xff") {
		return "", fault.New(fault.Usage, "%s is UTF-16, not UTF-8", path).WithHint(hint)
	}
	content := text.Lines(data)
	number := 0
	for line := range strings.Lines(content) {
		number++
		if err := text.Valid("the line", line); err != nil {
			return "", fault.New(fault.Usage, "%s: %w", linePlace(path, number), err).WithHint(hint)
		}
	}
	return content, nil
}

func linePlace(path string, number int) string { return fmt.Sprintf("%s:%d", path, number) }

func cannotRead(path string, err error) error {
	code := fault.Usage
	if errors.Is(err, fs.ErrNotExist) {
		code = fault.NotFound
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fault.New(code, "cannot read %s: %w", path, err).WithHint("check the path")
}

// identify names a file by its path within its repository, so that the copy in another worktree or
// clone is the same plan. Outside a repository it goes by the absolute path.
func identify(path string) (source, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return source{}, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return source{}, err
	}
	for dir := filepath.Dir(resolved); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			relative, err := filepath.Rel(dir, resolved)
			return source{path: path, identity: relative, root: dir}, err
		}
	}
	return source{path: path, identity: resolved}, nil
}
