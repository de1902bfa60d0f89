package unit

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"strconv"
	"sync"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

const (
	// EnvUnit names the unit that a script or a spawned agent acts as.
	EnvUnit = "PARLEY_UNIT"
	// EnvTerminal is the terminal id that a caller's events carry.
	EnvTerminal = "PARLEY_TERMINAL_ID"
)

// Origin is what a command's surroundings say about who runs it.
type Origin struct {
	Host     harness.Host
	Named    string // PARLEY_UNIT
	Owner    string // PARLEY_OWNER
	Pane     mux.Pane
	Terminal bool // stdin is one
	Dir      string
	// Serves is the harness that started this process as its server, if one did.
	Serves proc.ID
}

// Here reads this process's surroundings.
func Here(terminal bool) Origin {
	dir, _ := os.Getwd() // A deleted directory is no reason to lose a message.
	return Origin{
		Host: harness.Detect(), Named: os.Getenv(EnvUnit), Owner: os.Getenv("PARLEY_OWNER"),
		Pane: mux.Here(), Terminal: terminal, Dir: dir,
	}
}

// InAgent reports whether the command was run by an agent CLI.
func (o Origin) InAgent() bool { return o.Host.Name != "" }

// Caller is who runs a command. It is never told, only worked out.
type Caller struct {
	Origin
	Self Unit // zero for a shell, and for an agent that cannot be identified
}

// IsShell reports whether the caller is neither a unit nor inside an agent.
func (c Caller) IsShell() bool { return c.Self.ID == 0 && !c.InAgent() }

// IsPerson reports whether the caller is a shell with a terminal.
func (c Caller) IsPerson() bool { return c.IsShell() && c.Terminal }

// IsChild reports whether the caller was spawned or dispatched.
func (c Caller) IsChild() bool { return c.Self.Parent != 0 }

// Known refuses an agent that cannot be identified, which may send and report
// and no more.
func (c Caller) Known() error {
	if c.Self.ID == 0 && c.InAgent() {
		return fault.New(fault.Refused, "this %s session is not registered, so it may only send and report", c.Host.CLI).
			WithHint("give it a handle of its own: parley unit register")
	}
	return nil
}

// Name is the caller's handle, or else its stamp.
func (c Caller) Name() string {
	switch {
	case c.Self.ID != 0:
		return c.Self.Handle
	case c.InAgent():
		return stamp() + "/" + c.Host.Name
	}
	return stamp()
}

var stamp = sync.OnceValue(func() string {
	name := strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return name + "@" + proc.Hostname()
})

// Workspace is the checkout that the caller works in.
func (c Caller) Workspace() string { return config.Workspace(cmp.Or(c.Self.Dir, c.Dir)) }

// Mailbox is the caller's unit, or else the one for its stamp, whose ID is zero
// until something has been sent from it.
func (c Caller) Mailbox(tx *hub.Tx) (Unit, error) {
	if c.Self.ID != 0 {
		return c.Self, nil
	}
	u, err := holder(tx, c.Name())
	if u.ID == 0 {
		u = Unit{Handle: c.Name(), Kind: Shell, Reported: Unknown, Since: tx.Now, folded: text.Fold(c.Name()), tenure: held}
	}
	return u, err
}

// Address is Mailbox for a caller that is about to write: it always has an ID.
func (c Caller) Address(tx *hub.Tx) (Unit, error) {
	u, err := c.Mailbox(tx)
	if err == nil && u.ID == 0 {
		err = Save(tx, &u)
	}
	return u, err
}

// Identify works out the caller: the session that the hub knows, else the unit
// in PARLEY_UNIT, else the one bound to this pane, else nobody.
func Identify(ctx context.Context, h *hub.Hub, o Origin) (Caller, error) {
	c := Caller{Origin: o}
	if !o.InAgent() && o.Named == "" && o.Pane.IsZero() {
		return c, nil
	}
	var paned Unit
	err := h.Read(ctx, func(tx *hub.Tx) (err error) {
		for _, find := range []func(*hub.Tx) (Unit, error){o.bySession, o.byName} {
			if c.Self, err = find(tx); err != nil || c.Self.ID != 0 {
				return err
			}
		}
		paned, err = o.byPane(tx)
		return err
	})
	// Pane ids are reused, so the multiplexer has the last word.
	if err == nil && paned.ID != 0 {
		if _, gone := paned.Pane.Look(ctx); gone == nil {
			c.Self = paned
		}
	}
	return c, err
}

// bySession finds a session by its id or, where the harness tells its commands
// none, by the nearest process above that is a unit's.
func (o Origin) bySession(tx *hub.Tx) (Unit, error) {
	if o.Host.Session == "" && o.Serves != "" {
		return first(tx, `tenure = 'held' AND process = $1 AND kind <> 'cold' ORDER BY since DESC LIMIT 1`, o.Serves)
	}
	if o.Host.Session != "" || !o.InAgent() {
		return BySession(tx, o.Host.Name, o.Host.Session)
	}
	units, err := all(tx, `tenure = 'held' AND (harness = $1 OR runner <> '')`, o.Host.Name)
	for p := range proc.Ancestors() {
		for _, u := range units {
			if u.Process == p.ID() && u.Kind != Cold || u.Runner == p.ID() {
				return u, nil
			}
		}
	}
	return Unit{}, err
}

func (o Origin) byName(tx *hub.Tx) (Unit, error) {
	if o.Named == "" {
		return Unit{}, nil
	}
	u, err := Find(tx, o.Named)
	if err != nil {
		bad := fault.From(err)
		bad.Message = EnvUnit + ": " + bad.Message
		return Unit{}, bad
	}
	if u.Kind == Owner || u.Kind == Shell {
		return Unit{}, fault.New(fault.Refused, "%s names the %s %s, and nothing acts as one", EnvUnit, u.Kind, u.Handle).
			WithHint("a job gets a handle of its own from: parley run --handle NAME -- COMMAND")
	}
	if o.InAgent() && u.Harness != "" && !o.couldBe(u) {
		return Unit{}, nil // a harness inside the unit, which only inherited the variable
	}
	return u, nil
}

func (o Origin) byPane(tx *hub.Tx) (Unit, error) {
	if o.Pane.IsZero() {
		return Unit{}, nil
	}
	units, err := all(tx, `tenure = 'held' AND pane <> ''`)
	for _, u := range units {
		if u.Pane.SameAs(o.Pane) && u.State() != Exited && (!o.InAgent() || o.couldBe(u)) {
			return u, nil
		}
	}
	return Unit{}, err
}

// couldBe reports whether a host that the hub does not know by its session id
// may still be u.
func (o Origin) couldBe(u Unit) bool {
	return u.Harness == o.Host.Name && (u.Session == "" || o.Host.Session == "")
}
