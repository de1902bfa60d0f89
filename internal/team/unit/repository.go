package unit

import (
	"os"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
)

// RepositoryAt names the repository that holds a directory of this machine.
func RepositoryAt(tx *hub.Tx, dir string) git.Identity {
	if tx.IsOnServer() {
		return git.IdentifyOn(proc.MachineID(), dir)
	}
	return git.Identify(dir)
}

// RecordRepository sets u.Repository from its directory. If that has been moved or removed, u keeps
// the one that it had, since what belongs to no repository is shown in all of them.
func (u *Unit) RecordRepository(tx *hub.Tx) {
	if _, err := os.Stat(u.Dir); err == nil {
		u.Repository = RepositoryAt(tx, u.Dir)
	}
}

// FindRepository is u.Repository, or else that of its directory. Format 1 recorded none, and
// a session may have begun before its directory became a repository.
func (u Unit) FindRepository(tx *hub.Tx) git.Identity {
	if u.hasRecordedRepository() {
		return u.Repository
	}
	return RepositoryAt(tx, u.Dir)
}

// FindRepositories sets each unit's Repository to what FindRepository gives. It looks at each directory once.
func FindRepositories(tx *hub.Tx, units []Unit) {
	found := map[string]git.Identity{}
	for i, u := range units {
		if u.hasRecordedRepository() {
			continue
		}
		if _, isKnown := found[u.Dir]; !isKnown {
			found[u.Dir] = RepositoryAt(tx, u.Dir)
		}
		units[i].Repository = found[u.Dir]
	}
}

// hasRecordedRepository reports whether u.Repository is all that can be known from here.
func (u Unit) hasRecordedRepository() bool { return u.Repository != "" || u.Elsewhere() }
