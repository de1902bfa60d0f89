package deps

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A tool writes many files at once, and a person or an agent writes a few. So the files in a
// tool's directory are put in batches by when they were written, and a small batch is not the tool's.
const (
	// batchPause is the time without a write that ends a batch.
	batchPause = 500 * time.Millisecond
	// toolBatch is the size from which a batch is taken to be a tool's.
	toolBatch = 10
)

// write is the last change to a file.
type write struct {
	file string
	at   time.Time
}

// strays lists the files in dir that were written apart from the tool's work.
func (t tool) strays(dir string) []string {
	var marks []string
	for _, mark := range find(dir, slices.Concat(t.evidence, t.receipts)) {
		marks = append(marks, mark[len(filepath.Clean(dir))+1:])
	}
	return slices.DeleteFunc(writtenApart(writesIn(dir), marks), func(file string) bool {
		return hasNothingOfItsOwn(filepath.Join(dir, file)) || isCompiled(filepath.Join(dir, file))
	})
}

// hasNothingOfItsOwn recognises an empty file, and a hard link such as pnpm and uv make to their
// stores. A link's time says nothing, as it changes when any other project installs that file.
func hasNothingOfItsOwn(file string) bool {
	var stat unix.Stat_t
	return unix.Lstat(file, &stat) == nil && (stat.Size == 0 || stat.Nlink > 1)
}

// writesIn goes by the inode's time, because installers and mv carry the modification time over.
func writesIn(dir string) []write {
	var writes []write
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, _ error) error { // What cannot be listed cannot be deleted.
		if entry == nil || entry.IsDir() && slices.Contains(innerCaches, entry.Name()) {
			return fs.SkipDir
		}
		var stat unix.Stat_t
		if entry.Type().IsRegular() && unix.Lstat(file, &stat) == nil {
			writes = append(writes, write{file: file[len(filepath.Clean(dir))+1:], at: time.Unix(stat.Ctim.Unix())})
		}
		return nil
	})
	return writes
}

// writtenApart gives the files of each small batch, unless that has one of the files that mark
// the tool's work. In a directory with no such batch and no large one, the first is the tool's.
func writtenApart(writes []write, marks []string) []string {
	slices.SortFunc(writes, func(a, b write) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.file, b.file)) })
	var batches [][]string
	for i, w := range writes {
		if i == 0 || w.at.Sub(writes[i-1].at) >= batchPause {
			batches = append(batches, nil)
		}
		last := len(batches) - 1
		batches[last] = append(batches[last], w.file)
	}
	count := len(batches)
	batches = slices.DeleteFunc(batches, func(batch []string) bool {
		return len(batch) >= toolBatch || slices.ContainsFunc(batch, func(file string) bool { return slices.Contains(marks, file) })
	})
	if count > 0 && len(batches) == count {
		batches = batches[1:]
	}
	return slices.Concat(batches...)
}

// isCompiled recognises what a compiler or linker writes, which it often does slowly and alone.
func isCompiled(name string) bool {
	if slices.Contains(compiledExtensions, path.Ext(name)) {
		return true
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 4)
	if _, err := io.ReadFull(file, start); err != nil {
		return false
	}
	return slices.Contains(compiledStarts, string(start))
}
