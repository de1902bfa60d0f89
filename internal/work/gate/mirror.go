package gate

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/sys/git"
)

// clockSlack is how coarse a file system's times may be. A file that changed so recently could
// change again and keep its times, so its copy is not recorded.
const clockSlack = 2 * time.Second

// fingerprint stands for the state of a file together with that of its copy. Any write to
// either gives another.
type fingerprint uint64

// mirror keeps copies equal to their originals, but for the paths that it redirects.
type mirror struct {
	redirect    redirection
	distinctive redirection
	packages    localPackages
	unsuited    unsuited
	listings    listings
	// record is the file that holds known between runs. If it is lost or old, more is copied.
	record  string
	known   map[fingerprint]bool
	settled time.Time
	workers errgroup.Group

	mutex   sync.Mutex
	current []fingerprint
	// unsafe names what was left out, each with the reason.
	unsafe []string
}

func newMirror(record string, redirect redirection) *mirror {
	content, _ := os.ReadFile(record) // The first run has none.
	const size = 8
	known := make(map[fingerprint]bool, len(content)/size)
	for ; len(content) >= size; content = content[size:] {
		known[fingerprint(binary.LittleEndian.Uint64(content))] = true
	}
	return &mirror{
		redirect:    redirect,
		distinctive: redirect.distinctive(),
		record:      record,
		known:       known,
		settled:     time.Now().Add(-clockSlack),
	}
}

func (m *mirror) update(ctx context.Context, provisions []provision) error {
	m.workers.SetLimit(runtime.NumCPU())
	var err error
	for _, p := range provisions {
		err = m.updateProvision(ctx, p)
		if err != nil {
			break
		}
	}
	if err := errors.Join(err, m.workers.Wait()); err != nil {
		return err
	}
	slices.Sort(m.unsafe)
	var content []byte
	for _, f := range m.current {
		content = binary.LittleEndian.AppendUint64(content, uint64(f))
	}
	return os.WriteFile(m.record, content, 0o600)
}

func (m *mirror) updateProvision(ctx context.Context, p provision) error {
	if reason := m.unsuited[p.from]; reason != "" {
		m.note(p.from, errors.New(reason))
		return git.RemoveTree(ctx, p.to)
	}
	if err := os.MkdirAll(filepath.Dir(p.to), 0o777); err != nil {
		return err
	}
	from := place{dir: unix.AT_FDCWD, name: p.from}
	return m.updateEntry(ctx, from, from.stat(), place{dir: unix.AT_FDCWD, name: p.to})
}

// place is a name in an open directory, which is quicker to look up than a whole path.
type place struct {
	dir     int
	dirPath string
	name    string
}

func (p place) path() string { return filepath.Join(p.dirPath, p.name) }

// stat gives the zero value for what cannot be seen.
func (p place) stat() unix.Stat_t {
	var stat unix.Stat_t
	if err := unix.Fstatat(p.dir, p.name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return unix.Stat_t{}
	}
	return stat
}

func isDir(stat unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

func fingerprintOf(original, copied unix.Stat_t) fingerprint {
	content := appendStat(make([]byte, 0, 64), original)
	return hashOf(appendStat(content, copied))
}

// appendStat adds the numbers that a write to a file changes.
func appendStat(content []byte, stat unix.Stat_t) []byte {
	for _, n := range []int64{int64(stat.Ino), stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()} {
		content = binary.LittleEndian.AppendUint64(content, uint64(n))
	}
	return content
}

func hashOf(content []byte) fingerprint {
	hash := fnv.New64a()
	hash.Write(content)
	return fingerprint(hash.Sum64())
}

func (m *mirror) updateEntry(ctx context.Context, from place, original unix.Stat_t, to place) error {
	copied := to.stat()
	if isDir(original) {
		return m.enterDir(ctx, from.path(), to.path(), copied)
	}
	if f := fingerprintOf(original, copied); m.known[f] {
		m.remember(f)
		return nil
	}
	if copied.Mode != 0 {
		if err := git.RemoveTree(ctx, to.path()); err != nil {
			return err
		}
	}
	var err error
	switch original.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		err = m.copyLink(from.path(), to.path())
	case unix.S_IFREG:
		err = m.copyFile(from.path(), to.path())
	default: // It is a socket or the like, or has just been deleted.
		return nil
	}
	if err != nil {
		return m.leaveOut(from.path(), err)
	}
	if original.Ctim.Nano() < m.settled.UnixNano() {
		m.remember(fingerprintOf(original, to.stat()))
	}
	return nil
}

// enterDir updates a directory, on another goroutine if one is free.
func (m *mirror) enterDir(ctx context.Context, from, to string, copied unix.Stat_t) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	const ownerMayDoAll = 0o700
	if !isDir(copied) || copied.Mode&ownerMayDoAll != ownerMayDoAll {
		if err := git.RemoveTree(ctx, to); err != nil {
			return err
		}
		if err := os.Mkdir(to, 0o777); err != nil {
			return err
		}
	}
	update := func() error { return m.updateDir(ctx, from, to) }
	if m.workers.TryGo(update) {
		return nil
	}
	return update()
}

func (m *mirror) updateDir(ctx context.Context, from, to string) error {
	source, err := m.listings.read(from)
	if err != nil {
		return errors.Join(m.leaveOut(from, err), git.RemoveTree(ctx, to))
	}
	names := m.withoutInstalledCopies(from, slices.Clone(source.names))
	names = m.withoutUnsuited(from, names)
	names = m.packages.withoutSources(to, names)
	destination, present, err := openDir(to)
	if err != nil {
		return err
	}
	defer destination.Close()
	for _, name := range present {
		if _, isWanted := slices.BinarySearch(names, name); isWanted {
			continue
		}
		if err := git.RemoveTree(ctx, filepath.Join(to, name)); err != nil {
			return err
		}
	}
	original := place{dirPath: from}
	copied := place{dir: int(destination.Fd()), dirPath: to}
	for _, name := range names {
		original.name = name
		copied.name = name
		if err := m.updateEntry(ctx, original, source.stat(name), copied); err != nil {
			return err
		}
	}
	return nil
}

// openDir gives a directory's names in order. It leaves out the caches that tools keep among
// dependencies: the user's are made from the user's files, and the checkout has its own.
func openDir(path string) (*os.File, []string, error) {
	// Unlike os.Open, this does not offer the descriptor to the poller, which takes four more calls.
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	dir := os.NewFile(uintptr(fd), path)
	names, err := dir.Readdirnames(0)
	if err != nil {
		dir.Close()
		return nil, nil, err
	}
	isNodeModules := filepath.Base(path) == nodeModules
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == pythonCache || isNodeModules && (name == ".cache" || name == ".vite")
	})
	slices.Sort(names)
	return dir, names, nil
}

func (m *mirror) remember(f fingerprint) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.current = append(m.current, f)
}

// leaveOut notes what cannot be read or cannot be provided safely. It returns any other error.
func (m *mirror) leaveOut(path string, err error) error {
	isUnsafe := errors.Is(err, errLeadsOut) || errors.Is(err, errBinaryPath)
	if !isUnsafe && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	m.note(path, err)
	return nil
}

func (m *mirror) note(path string, reason error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.unsafe = append(m.unsafe, path+" ("+reason.Error()+")")
}
