// Package caller works out who is running a command. A caller never says who it is:
// Identify finds that out from its surroundings, once, and the Principal then stays as it
// is. What each kind of principal may do is in package app, in permission.go.
package caller

import (
	"os"
	"os/user"
	"strconv"
	"sync"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/unit"
)

// Kind is what sort of caller a principal is.
type Kind int

const (
	// Unidentified is an agent that the hub does not know.
	Unidentified Kind = iota
	// Person is a shell with a terminal that no agent opened. See person.go.
	Person
	// Script is any other shell, such as cron's.
	Script
	// Unit is an agent session or a job that has a handle.
	Unit
)

// Principal is who runs a command.
type Principal struct {
	Origin
	Kind Kind
	// Self is the caller's unit, if Kind is Unit.
	Self unit.Unit
	// Outer is the child that the caller runs inside, if it is a nested agent CLI.
	Outer unit.Unit
	// Workspace is the root of the checkout that the caller works in, or else its directory.
	Workspace string
}

// IsPerson reports whether the caller is a shell with a terminal that no agent opened.
func (p Principal) IsPerson() bool { return p.Kind == Person }

// IsShell reports whether the caller is neither a unit nor an agent.
func (p Principal) IsShell() bool { return p.Kind == Person || p.Kind == Script }

// IsChild reports whether the caller was spawned or dispatched.
func (p Principal) IsChild() bool { return p.Self.IsChild() }

// IsModel reports whether what the caller is shown goes to a model.
func (p Principal) IsModel() bool {
	return p.InAgent() || p.Self.Kind == unit.Session || p.Self.Kind == unit.OneShot
}

// Sandboxed reports whether the command runs inside its agent's sandbox. A program that
// is started there is confined too, and may end with the command.
func (p Principal) Sandboxed() bool {
	agentIsInvisible := p.Self.Process != "" && !p.Self.Process.Visible()
	return p.MarkedAsSandbox || agentIsInvisible
}

// Repository is that of the caller's unit, or else the one that the command runs in.
func (p Principal) Repository(tx *hub.Tx) git.Identity {
	if own := p.Self.FindRepository(tx); own != "" {
		return own
	}
	return unit.RepositoryAt(tx, p.Dir)
}

// Name is the caller's handle. A caller with none is user@host, followed by its agent CLI
// if it is inside one.
func (p Principal) Name() string {
	switch p.Kind {
	case Unit:
		return p.Self.Handle
	case Unidentified:
		return userAtHost() + "/" + p.Host.Name
	}
	return userAtHost()
}

var userAtHost = sync.OnceValue(func() string {
	name := strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return name + "@" + proc.Hostname()
})

// Mailbox is the caller's unit, or else the return address for its Name. The ID of a return
// address is zero until something has been sent from it.
func (p Principal) Mailbox(tx *hub.Tx) (unit.Unit, error) {
	if p.Kind == Unit {
		return p.Self, nil
	}
	return unit.ShellAddress(tx, p.Name())
}

// Address is Mailbox for a caller that is about to write: it always has an ID.
func (p Principal) Address(tx *hub.Tx) (unit.Unit, error) {
	u, err := p.Mailbox(tx)
	if err != nil || u.ID != 0 {
		return u, err
	}
	if err := unit.Save(tx, &u); err != nil {
		return unit.Unit{}, err
	}
	return u, nil
}

// ResolveOwner finds the owner that the caller means. flag is the value of --owner.
func (p Principal) ResolveOwner(tx *hub.Tx, flag string) (unit.Unit, error) {
	return unit.OwnerChoice{Flag: flag, Env: p.OwnerName}.Resolve(tx)
}

// OwnOwner is the owner that a person goes by. It is the zero Unit for any other caller, and if
// there is no one owner to choose.
func (p Principal) OwnOwner(tx *hub.Tx) (unit.Unit, error) {
	if !p.IsPerson() {
		return unit.Unit{}, nil
	}
	return p.DefaultOwner(tx)
}

// DefaultOwner is the owner that is chosen with no flag, or the zero Unit if there is no one owner to choose.
func (p Principal) DefaultOwner(tx *hub.Tx) (unit.Unit, error) {
	owner, err := p.ResolveOwner(tx, "")
	if isUnresolved(err) {
		return unit.Unit{}, nil
	}
	return owner, err
}

// Signature is Author under the name that other units know the caller by, which for a person is the owner's.
func (p Principal) Signature(tx *hub.Tx) (event.Author, error) {
	owner, err := p.OwnOwner(tx)
	author := p.Author()
	if owner.ID != 0 {
		author.Agent = owner.Handle
	}
	return author, err
}

// Author is the caller as the author of an event.
func (p Principal) Author() event.Author {
	author := p.Self.Author()
	author.Agent = p.Name()
	author.Terminal = p.TerminalID
	if author.Repository == "" {
		author.Repository = git.Identify(p.Dir)
	}
	return author
}
