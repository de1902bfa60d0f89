package unit

import (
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

// FindRepository is u.Repository, or else that of its directory. Format 1 recorded none, and
// a session may have begun before its directory became a repository.
func (u Unit) FindRepository(tx *hub.Tx) git.Identity {
	if u.Repository != "" || u.Elsewhere() {
		return u.Repository
	}
	return RepositoryAt(tx, u.Dir)
}

// InOtherRepositorySQL is a query for the ids, as they are typed, of the units that are in
// some repository other than this one.
func InOtherRepositorySQL(repository git.Identity, args *hub.Args) string {
	return `SELECT '` + idPrefix + `' || id FROM unit WHERE repository <> '' AND NOT (` + repository.SameSQL(`repository`, args.Add) + `)`
}
