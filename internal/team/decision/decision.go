// Package decision records a person's approval of one action on one target: their words, where
// they said them, and which units relayed it. Nothing else passes authority between units.
//
// A decision moves only from a holder to its own child, can only narrow, and is
// spent once. It belongs to one repository, and to the commit that its request showed.
// The package owns the tables decision and approval_request.
package decision

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// ID names a decision.
type ID int64

func (id ID) String() string { return "d" + strconv.FormatInt(int64(id), 10) }

// MarshalText writes the id as it is typed.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// ParseID reads "d12".
func ParseID(s string) (ID, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(s, "d"), 10, 63)
	if err != nil {
		return 0, notFound(s)
	}
	return ID(n), nil
}

func notFound(id string) error {
	return fault.New(fault.NotFound, "no decision has the id %q", text.Cut(id, 40)).WithHint("list them with: parley decision list")
}

// State is where a decision stands.
type State string

// Only a Live decision can be used or relayed.
const (
	Live    State = "live"
	Spent   State = "spent"
	Revoked State = "revoked"
	Denied  State = "denied"
	Expired State = "expired"
)

// Decision is the whole record.
type Decision struct {
	ID    ID    `json:"id"`
	State State `json:"state"`
	Scope
	Holder    string   `json:"holder"`
	ExpiresAt hub.Time `json:"expires_at"`
	// Repository is the only one in which it can be used. If it is empty, it can be used only outside any.
	Repository git.Identity `json:"repository,omitempty"`
	// Commit is the one that its request showed, if any.
	Commit string `json:"commit,omitempty"`
	// Words are what the person said, if anything, and Place is where they decided.
	Words   string  `json:"words"`
	Place   string  `json:"place"`
	Request mail.ID `json:"request,omitzero"`
	Hops    []Hop   `json:"hops"`

	holder unit.ID
	issuer unit.ID
}

// Step is a kind of change to a decision.
type Step string

// A decision's history begins with StepIssued or StepDenied.
const (
	StepIssued  Step = "issued"
	StepDenied  Step = "denied"
	StepRelayed Step = "relayed"
	StepSpent   Step = "spent"
	StepRevoked Step = "revoked"
)

// Hop is one step in a decision's history.
type Hop struct {
	Step Step   `json:"step"`
	By   string `json:"by"`
	To   string `json:"to,omitempty"`
	At   string `json:"at"`
	Scope
}

// Involves reports whether a unit holds the decision, or recorded it.
func (d Decision) Involves(id unit.ID) bool { return id != 0 && (d.holder == id || d.issuer == id) }

// UseCommand is the command that spends the decision. It is one line, whatever the scope holds.
func (d Decision) UseCommand() string {
	command := fmt.Sprintf("parley decision use %s --action %s --target %s", d.ID, text.ShellLine(d.Action), text.ShellLine(d.Target))
	if d.Revision != "" {
		command += " --revision " + text.ShellLine(d.Revision)
	}
	return command
}
