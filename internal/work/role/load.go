package role

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/internal/text"
)

const (
	maxFileBytes = 1 << 20
	// filesPerBatch is how many files one goroutine reads. A goroutine for each small file
	// would cost nearly as much as reading it.
	filesPerBatch = 64
)

// Unreadable is a file that could not be read, and why.
type Unreadable struct {
	Path string
	Err  error
	// name is what the role or skill in it would be called. A folder has none.
	name string
}

func (u Unreadable) Error() string { return u.Path + " is left out: " + u.Err.Error() }

// fileKind says where the files of roles, or of skills, are and how to read them.
type fileKind[T any] struct {
	subdir   string
	isWanted func(filename string) bool
	read     func(location) loaded[T]
}

// loaded is the outcome of reading one file. It has a name even if it has an error.
type loaded[T any] struct {
	name  string
	value T
	err   error
}

// load reads every file of this kind, and sorts the values by name. Of two files with one
// name, the first found counts, even if it cannot be read: the other may allow more.
func (k fileKind[T]) load(workspace, onlyDir string) ([]T, []Unreadable, error) {
	roots, err := searchRoots(k.subdir, workspace, onlyDir)
	if err != nil {
		return nil, nil, err
	}
	files, unreadable := find(roots, k.isWanted)
	results := k.readAll(files)

	firstByName := map[string]*loaded[T]{}
	for i, result := range results {
		if result.err != nil {
			unreadable = append(unreadable, Unreadable{Path: files[i].path, Err: result.err, name: result.name})
		}
		if firstByName[result.name] == nil {
			firstByName[result.name] = &results[i]
		}
	}
	values := make([]T, 0, len(firstByName))
	for _, name := range slices.Sorted(maps.Keys(firstByName)) {
		if first := firstByName[name]; first.err == nil {
			values = append(values, first.value)
		}
	}
	return values, unreadable, nil
}

// readAll reads the files in parallel, and returns the results in the files' order.
func (k fileKind[T]) readAll(files []location) []loaded[T] {
	results := make([]loaded[T], len(files))
	var readers errgroup.Group
	readers.SetLimit(runtime.NumCPU())
	for start := 0; start < len(files); start += filesPerBatch {
		end := min(start+filesPerBatch, len(files))
		readers.Go(func() error {
			for i := start; i < end; i++ {
				results[i] = k.read(files[i])
			}
			return nil
		})
	}
	_ = readers.Wait() // Each file's error is in its result.
	return results
}

// readText reads a file as an editor may have saved it.
func readText(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // Opening a pipe must not block.
	if err != nil {
		return "", withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", withoutPath(err)
	}
	if len(data) > maxFileBytes {
		return "", errors.New("it is over the limit of 1 MiB")
	}
	content := text.Lines(string(data))
	if err := text.Valid("it", content); err != nil {
		return "", err
	}
	return content, nil
}

// withoutPath removes the path from an error, because Unreadable already names it.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
