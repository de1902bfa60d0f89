package gate

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	editedPackage = "it has been changed since it was installed; reinstall it, install in the command, or name it in .worktreeinclude"
	addedFile     = "it was added to an installed package; generate it in the command, or name it in .worktreeinclude"
)

// difference is how an installed package departs from what its installer was given. Its paths are the user's.
type difference struct {
	// Changed includes the files that have been deleted.
	Changed []string `json:"changed,omitempty"`
	Added   []string `json:"added,omitempty"`
}

// installedPackage is one whose original content is known.
type installedPackage struct {
	// origin identifies that content.
	origin string
	// readState adds each file that compare depends on.
	readState func(*packageState)
	compare   func() difference
}

// packageState stands for a package's files. Any write to one gives another.
type packageState struct {
	content    []byte
	lastChange int64
}

func (s *packageState) add(name string, stat unix.Stat_t) {
	s.content = append(s.content, name...)
	s.content = appendStat(s.content, stat)
	s.lastChange = max(s.lastChange, stat.Ctim.Nano())
}

func (s *packageState) fingerprint() fingerprint { return hashOf(s.content) }

// editFinder compares packages with their originals, and reads again only those that have been written to.
type editFinder struct {
	dirs *listings
	// record is the file that holds known between runs. If it is lost, more is read.
	record  string
	known   map[fingerprint]difference
	settled time.Time

	mutex   sync.Mutex
	current map[fingerprint]difference
}

func newEditFinder(record string, dirs *listings) *editFinder {
	f := &editFinder{dirs: dirs, record: record, settled: time.Now().Add(-clockSlack), current: map[fingerprint]difference{}}
	content, _ := os.ReadFile(record) // The first run has none.
	if err := json.Unmarshal(content, &f.known); err != nil {
		f.known = nil
	}
	return f
}

func (f *editFinder) save() error {
	content, err := json.Marshal(f.current)
	if err != nil {
		return err
	}
	return os.WriteFile(f.record, content, 0o600)
}

// differences gives one for each package, in order.
func (f *editFinder) differences(ctx context.Context, packages []installedPackage) ([]difference, error) {
	found := make([]difference, len(packages))
	var workers errgroup.Group
	workers.SetLimit(runtime.NumCPU())
	for i, p := range packages {
		workers.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			found[i] = f.differenceOf(p)
			return nil
		})
	}
	return found, workers.Wait()
}

func (f *editFinder) differenceOf(p installedPackage) difference {
	state := packageState{content: []byte(p.origin)}
	p.readState(&state)
	key := state.fingerprint()
	d, isKnown := f.known[key]
	if !isKnown {
		d = p.compare()
	}
	if state.lastChange < f.settled.UnixNano() {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.current[key] = d
	}
	return d
}

// leaveOutEdited finds what has been written inside the installed packages.
func (c *Checkout) leaveOutEdited(ctx context.Context, tracked map[string]pathKind, provisions []provision, m *mirror) error {
	finder := newEditFinder(c.store.file("compared"), &m.listings)
	for _, p := range provisions {
		var err error
		if filepath.Base(p.to) == nodeModules {
			err = c.leaveOutEditedModules(ctx, finder, tracked, p, m.unsuited)
		} else if p.isPythonEnvironment() {
			err = c.leaveOutEditedDistributions(ctx, finder, p, m.unsuited)
		}
		if err != nil {
			return err
		}
	}
	return finder.save()
}

// isIncluded reports whether .worktreeinclude names a path among the user's dependencies, or a file under it.
func (c *Checkout) isIncluded(p provision, path string) bool {
	inner, _ := filepath.Rel(p.from, path) // Both are absolute.
	return c.included[filepath.Join(p.to, inner)]
}
