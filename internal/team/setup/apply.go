package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/fault"
)

// tempMark is in the name of every temporary file, so that a later run can find those
// that a killed run left.
const tempMark = ".parley-tmp-"

// step is one operation on the file system.
type step string

const (
	stepMakeDir   step = "make a directory"
	stepCreate    step = "create a temporary file"
	stepFill      step = "fill a temporary file"
	stepRename    step = "rename a temporary file"
	stepDelete    step = "delete a file"
	stepRemoveDir step = "remove a directory"
)

// stepHook is called before each step, and its error counts as that step's. Tests use it
// to stop a run at every point.
type stepHook func(step) error

// apply makes the changes, and needs the lock. The receipts are written first with what
// is intended and last with what was done, so that an interrupted run can be finished or
// removed.
func (c *changeSet) apply(before stepHook) error {
	if err := c.removeTempFiles(); err != nil {
		return err
	}
	var copies, intents, deletions, writes, receipts []*file
	for _, f := range c.files {
		switch {
		case f.intent != nil:
			intents = append(intents, &file{path: f.path, target: f.target, before: f.before, after: f.intent})
			receipts = append(receipts, &file{path: f.path, target: f.target, before: f.intent, after: f.after})
		case f.isReceipt():
			receipts = append(receipts, f)
		case f.isCopy():
			copies = append(copies, f)
		case f.action() == Delete:
			deletions = append(deletions, f)
		default:
			writes = append(writes, f)
		}
	}
	// Deletions come before writes, to make room on a full disk.
	if err := applyFiles(slices.Concat(copies, intents, deletions, writes), before); err != nil {
		return err
	}
	if err := removeEmptyDirs(c.emptiedDirs, before); err != nil {
		return err
	}
	return applyFiles(receipts, before)
}

func applyFiles(files []*file, before stepHook) error {
	for _, f := range files {
		if err := f.apply(before); err != nil {
			return writeFailure(f.path, err)
		}
	}
	return nil
}

var errChangedMeanwhile = errors.New("another program changed it meanwhile")

func writeFailure(path string, err error) error {
	failure := fault.New(fault.Failed, "cannot write %s: %w", path, err)
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return failure.WithHint("the disk is full, and the file is as it was; free some space, then run this again to finish")
	case errors.Is(err, errChangedMeanwhile):
		return failure.WithHint("run this again to finish")
	default:
		return failure.WithHint("correct that, then run this again to finish")
	}
}

func (f *file) apply(before stepHook) error {
	if f.action() == unchanged {
		return nil
	}
	if f.action() != Delete {
		return f.replace(before)
	}
	if err := before(stepDelete); err != nil {
		return err
	}
	if err := f.requireUnchanged(); err != nil {
		return err
	}
	return os.Remove(f.target)
}

// replace writes the file atomically, and keeps its mode and any link to it.
func (f *file) replace(before stepHook) error {
	dir := filepath.Dir(f.target)
	if err := before(stepMakeDir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := before(stepCreate); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, f.tempPrefix())
	if err != nil {
		return err
	}
	defer temp.Close()
	if err := f.replaceWith(temp, before); err != nil {
		_ = os.Remove(temp.Name()) // If this fails too, the next run removes the file.
		return err
	}
	return nil
}

func (f *file) replaceWith(temp *os.File, before stepHook) error {
	if err := before(stepFill); err != nil {
		return err
	}
	if info, err := os.Stat(f.target); err == nil {
		if err := temp.Chmod(info.Mode().Perm()); err != nil {
			return err
		}
	}
	if _, err := temp.Write(f.after); err != nil {
		return err
	}
	// Some file systems report a full disk only now.
	if err := temp.Sync(); err != nil {
		return err
	}
	if err := before(stepRename); err != nil {
		return err
	}
	if err := f.requireUnchanged(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), f.target)
}

// requireUnchanged protects an edit made since the file was read. A running harness
// writes its own settings, and does not take parley's lock.
func (f *file) requireUnchanged() error {
	current, err := readIfPresent(f.target)
	if err != nil {
		return err
	}
	if !sameContent(current, f.before) {
		return errChangedMeanwhile
	}
	return nil
}

func (f *file) tempPrefix() string { return "." + filepath.Base(f.target) + tempMark }

// removeTempFiles removes what a killed run left beside the receipts and the staged files.
// Every file that such a run was writing is listed in a receipt.
func (c *changeSet) removeTempFiles() error {
	dirs := []string{receiptDir()}
	for _, f := range c.files {
		dirs = append(dirs, filepath.Dir(f.target))
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		entries, _ := os.ReadDir(dir) // The directory need not exist.
		for _, entry := range entries {
			isTemp := strings.HasPrefix(entry.Name(), ".") && strings.Contains(entry.Name(), tempMark)
			if !isTemp {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return writeFailure(path, err)
			}
		}
	}
	return nil
}

// removeEmptyDirs removes those of the directories that are empty, innermost first.
func removeEmptyDirs(dirs []string, before stepHook) error {
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(dirs))) {
		if err := before(stepRemoveDir); err != nil {
			return writeFailure(dir, err)
		}
		// os.Remove would also delete a link that the user has put in the directory's place.
		_ = syscall.Rmdir(dir)
	}
	return nil
}
