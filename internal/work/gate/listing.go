package gate

import (
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// listing is what one of the user's directories held when it was read.
type listing struct {
	// names are in order, and stats has an item for each.
	names []string
	stats []unix.Stat_t
}

func readListing(path string) (listing, error) {
	dir, names, err := openDir(path)
	if err != nil {
		return listing{}, err
	}
	defer dir.Close()
	l := listing{names: names, stats: make([]unix.Stat_t, len(names))}
	entry := place{dir: int(dir.Fd())}
	for i, name := range names {
		entry.name = name
		l.stats[i] = entry.stat()
	}
	return l, nil
}

// stat gives the zero value for a name that is not there.
func (l listing) stat(name string) unix.Stat_t {
	if i, isListed := slices.BinarySearch(l.names, name); isListed {
		return l.stats[i]
	}
	return unix.Stat_t{}
}

// listings pass what the search for edits has read on to the mirror, since most of a repeated run goes on reading directories.
type listings struct{ byPath sync.Map }

// read gives the listing that is kept, or else a new one.
func (all *listings) read(path string) (listing, error) {
	kept, _ := all.byPath.Load(path)
	if l, isKept := kept.(listing); isKept {
		return l, nil
	}
	return readListing(path)
}

// keep is read, for a directory that will be read again. One that cannot be read is empty.
func (all *listings) keep(path string) listing {
	l, err := all.read(path)
	if err == nil {
		all.byPath.Store(path, l)
	}
	return l
}

func (all *listings) stat(path string) unix.Stat_t {
	return all.keep(filepath.Dir(path)).stat(filepath.Base(path))
}
