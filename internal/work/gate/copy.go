package gate

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
)

const (
	// chunkSize is how much of a file is held in memory, unless it has a path to redirect.
	chunkSize = 4 << 20
	// maxPath is the length of the longest path.
	maxPath = 4096
)

var (
	errLeadsOut   = errors.New("a link to a directory outside the repository")
	errBinaryPath = errors.New("a binary file that holds a path to your working tree")
)

// absolutePath matches a path in a file that Python reads at its start.
var absolutePath = text.Pattern(`(?m)^/[^\r\n]*|'/[^'\n]*|"/[^"\n]*`)

// copyLink makes a link lead to the checkout. One that leads elsewhere is kept only for a
// program, such as an environment's interpreter, or for what the user cannot write.
func (m *mirror) copyLink(from, to string) error {
	target, err := linkTarget(from)
	if err != nil {
		return err
	}
	if redirected, ok := m.redirect.path(target); ok {
		relative, err := filepath.Rel(filepath.Dir(to), redirected)
		if err != nil {
			return err
		}
		return os.Symlink(relative, to)
	}
	info, err := os.Stat(target)
	if err != nil {
		return errors.Join(os.ErrNotExist, err)
	}
	isProgram := info.Mode().IsRegular() && info.Mode()&0o111 != 0
	isReadOnly := unix.Access(target, unix.W_OK) != nil
	if isProgram || isReadOnly {
		return os.Symlink(target, to)
	}
	return errLeadsOut
}

// copyFile copies a file, with each path to the user's files redirected. A binary file cannot
// be edited, so it is provided only if its paths lead no further than the dependencies.
func (m *mirror) copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	redirect := m.distinctive
	if isWrittenByInstaller(from) {
		redirect = m.redirect
	}
	if info.Size() > chunkSize {
		mentions, err := fileMentions(from, redirect)
		if err != nil {
			return err
		}
		if !mentions {
			return git.CopyFile(from, to)
		}
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	redirected, onlyCopies := redirect.text(content)
	if isBinary := bytes.IndexByte(content, 0) >= 0; isBinary {
		if !onlyCopies {
			return errBinaryPath
		}
		redirected = content
	} else if isPythonPathFile(from) {
		redirected = redirect.pythonPaths(redirected)
	}
	if err := os.WriteFile(to, redirected, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// pythonPaths also redirects the paths that reach the user's files through a link.
func (r redirection) pythonPaths(content []byte) []byte {
	return absolutePath().ReplaceAllFunc(content, func(match []byte) []byte {
		start := bytes.IndexByte(match, '/')
		redirected, _ := r.path(string(match[start:]))
		return []byte(string(match[:start]) + redirected)
	})
}

func fileMentions(path string, redirect redirection) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	chunk := make([]byte, chunkSize)
	for offset := int64(0); ; offset += chunkSize - maxPath {
		n, err := file.ReadAt(chunk, offset)
		if redirect.isMentionedIn(chunk[:n]) {
			return true, nil
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
}

// isPythonPathFile recognises the files by which an editable install leads to its source.
func isPythonPathFile(path string) bool {
	name := filepath.Base(path)
	isFinder := strings.HasPrefix(name, "_") && strings.Contains(name, "editable") && strings.HasSuffix(name, ".py")
	return isFinder || strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link")
}

// isWrittenByInstaller recognises the files in which even a short path is no coincidence.
func isWrittenByInstaller(path string) bool {
	dir := filepath.Base(filepath.Dir(path))
	isSettings := strings.HasPrefix(filepath.Base(path), ".") || strings.HasSuffix(path, ".cfg")
	return dir == "bin" || dir == ".bin" || isSettings || isPythonPathFile(path)
}
