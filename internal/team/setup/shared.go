package setup

import (
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/sys/harness"
)

// handOver comes before a removal. Installations may share files through links, so
// whatever one that stays needs is moved to its receipt, to go when that one does.
// It gives a note for each pair that shares something.
func (o Options) handOver(e *edits, leaving []installation, program string) ([]string, error) {
	staying, err := installationsOtherThan(leaving)
	if err != nil {
		return nil, err
	}
	notes := []string{}
	for i := range leaving {
		from := &leaving[i]
		from.receipt = o.installed(*from, o.plan(*from, program))
		from.hasReceipt = true
		for j := range staying {
			to := &staying[j]
			before := to.receipt
			if !from.receipt.give(&to.receipt, o.plan(*to, program)) {
				continue
			}
			if err := e.setReceipt(to.receiptFile, before, to.receipt); err != nil {
				return nil, err
			}
			notes = append(notes, from.Title+": "+from.receipt.Home+" shares files with "+to.receipt.Home+", so parley stays in those")
		}
	}
	return notes, nil
}

// installationsOtherThan gives the rest of those that were set up, of any harness.
func installationsOtherThan(these []installation) (rest []installation, err error) {
	for _, h := range harness.Builtin() {
		files, err := receiptFiles(h)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if slices.ContainsFunc(these, func(in installation) bool { return in.receiptFile == file }) {
				continue
			}
			in, err := readInstallation(h, file)
			if err != nil {
				return nil, err
			}
			if in.isReachable() {
				rest = append(rest, in)
			}
		}
	}
	return rest, nil
}

// give moves to another receipt what its installation has or needs too, under the paths
// by which that knows the files. It reports whether there was anything.
func (r *receipt) give(to *receipt, needs harness.Plan) bool {
	var kept []string
	var files []harness.File
	for _, f := range r.Files {
		if slices.ContainsFunc(to.Files, func(other harness.File) bool { return sameFile(other.Path, f.Path) }) {
			kept = append(kept, f.Path)
		} else {
			files = append(files, f)
		}
	}
	r.Files = files

	needed := slices.Concat(to.Entries, needs.Entries)
	var entries []harness.Entry
	for _, entry := range r.Entries {
		moved := entry
		moved.Path = pathAmong(needed, entry.Path)
		if !hasEntry(needed, moved) {
			entries = append(entries, entry)
			continue
		}
		kept = append(kept, entry.Path)
		if !hasEntry(to.Entries, moved) {
			to.Entries = append(to.Entries, moved)
		}
	}
	r.Entries = entries

	var made []place
	for _, p := range r.Made {
		if slices.Contains(kept, p.Path) {
			p.Path = pathAmong(needed, p.Path)
			made = append(made, p)
		}
	}
	to.Made = append(made, to.Made...)
	for _, dir := range r.Dirs {
		holdsKept := slices.ContainsFunc(kept, func(path string) bool { return isUnder(dir, path) })
		if holdsKept {
			to.Dirs = append(to.Dirs, dir)
		}
	}
	return len(kept) > 0
}

// pathAmong is the path by which these entries know a file. It is empty if they do not.
func pathAmong(entries []harness.Entry, path string) string {
	for _, entry := range entries {
		if sameFile(entry.Path, path) {
			return entry.Path
		}
	}
	return ""
}

func isUnder(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
