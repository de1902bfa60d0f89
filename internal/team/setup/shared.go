package setup

import (
	"slices"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/harness"
)

// handOver comes before a removal. Installations may share files through links, so whatever
// a staying installation needs moves to its receipt, and is removed when that one is.
// handOver returns a note for each pair that shares something.
func (o Options) handOver(changes *changeSet, leaving []installation, program string) ([]string, error) {
	staying, err := installationsOtherThan(leaving)
	if err != nil {
		return nil, err
	}
	var notes []string
	for i := range leaving {
		from := &leaving[i]
		for j := range staying {
			to := &staying[j]
			enlarged := to.receipt.clone()
			if !from.receipt.transferShared(&enlarged, o.plan(*to, program)) {
				continue
			}
			notes = append(notes, from.Title+": "+from.receipt.Home+" shares files with "+to.receipt.Home+", so parley stays in those")
			if !from.hasReceipt { // A guessed receipt may list the user's own rules.
				continue
			}
			if err := changes.stageReceipt(to.receiptFile, to.receipt, enlarged); err != nil {
				return nil, err
			}
			to.receipt = enlarged
		}
	}
	return notes, nil
}

// installationsOtherThan returns the other reachable installations, of any harness.
func installationsOtherThan(excluded []installation) ([]installation, error) {
	var others []installation
	for _, h := range harness.Builtin() {
		all, err := readInstallations(h)
		if err != nil {
			return nil, err
		}
		for _, in := range all {
			isExcluded := slices.ContainsFunc(excluded, func(other installation) bool { return other.receiptFile == in.receiptFile })
			if !isExcluded && in.isReachable() {
				others = append(others, in)
			}
		}
	}
	return others, nil
}

// transferShared moves to another receipt whatever that installation also has or plans,
// under the paths by which it knows the files. It reports whether anything is shared.
func (r *receipt) transferShared(to *receipt, plan harness.Plan) bool {
	needed := slices.Concat(to.Entries, plan.Entries)
	sharedFiles := r.transferFiles(to)
	sharedSettings := r.transferEntries(to, needed)
	shared := slices.Concat(sharedFiles, sharedSettings)

	for _, created := range r.Containers {
		if slices.Contains(shared, created.Path) {
			created.Path = pathAmong(needed, created.Path)
			to.addContainer(created)
		}
	}
	for _, dir := range r.Dirs {
		holdsShared := slices.ContainsFunc(shared, func(path string) bool { return files.IsInside(path, dir) })
		if holdsShared {
			to.addDir(dir)
		}
	}
	return len(shared) > 0
}

// transferFiles moves to another receipt the files that it also lists, and returns their paths.
// The text goes too, since either installation may have been the last to write the file.
func (r *receipt) transferFiles(to *receipt) []string {
	var paths []string
	var unshared []harness.File
	for _, f := range r.Files {
		shared := slices.IndexFunc(to.Files, func(other harness.File) bool { return sameFile(other.Path, f.Path) })
		if shared >= 0 {
			paths = append(paths, f.Path)
			to.addFile(harness.File{Path: to.Files[shared].Path, Content: f.Content})
		} else {
			unshared = append(unshared, f)
		}
	}
	r.Files = unshared
	return paths
}

// transferEntries moves the needed entries to another receipt, and returns their files' paths.
func (r *receipt) transferEntries(to *receipt, needed []harness.Entry) []string {
	var paths []string
	var unshared []harness.Entry
	for _, entry := range r.Entries {
		moved := entry
		moved.Path = pathAmong(needed, entry.Path)
		if hasEntry(needed, moved) {
			paths = append(paths, entry.Path)
			to.addEntry(moved)
		} else {
			unshared = append(unshared, entry)
		}
	}
	r.Entries = unshared
	return paths
}

// pathAmong returns the path by which the entries name a file, or "" if none names it.
func pathAmong(entries []harness.Entry, path string) string {
	for _, entry := range entries {
		if sameFile(entry.Path, path) {
			return entry.Path
		}
	}
	return ""
}
