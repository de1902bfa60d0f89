package unit

import (
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/text"
)

const isOwner = `handle_status = 'held' AND kind = 'owner'`

// OwnerIDsSQL is a query for the ids of the owners.
const OwnerIDsSQL = `SELECT id FROM unit WHERE ` + isOwner

// Owners lists the owners.
func Owners(tx *hub.Tx) ([]Unit, error) { return all(tx, isOwner) }

// OwnersQuery lists the owners, as part of a batch.
func OwnersQuery(found *[]Unit) hub.Query {
	return listQuery(found, isOwner)
}

// PastOrPresentOwner returns the owner that has this handle, or else the last that had it,
// or the zero Unit.
func PastOrPresentOwner(tx *hub.Tx, handle string) (Unit, error) {
	return first(tx, `kind = 'owner' AND folded = $1 ORDER BY handle_status <> 'held', id DESC LIMIT 1`, text.Fold(handle))
}

// UsersOwner is the value of --owner that stands for the owner that would be chosen with no flag.
// With it an agent acts for its user, and need not know their name.
const UsersOwner = "@user"

// OwnerChoice is how a caller has said which owner it means. Both parts may be empty.
type OwnerChoice struct {
	Flag string // --owner
	Env  string // PARLEY_OWNER
}

// Resolve finds the owner: the one that the flag names, else the one in the environment,
// else the only one. It never picks among several, and never puts another in place of a
// name that is wrong.
func (c OwnerChoice) Resolve(tx *hub.Tx) (Unit, error) {
	owners, err := Owners(tx)
	if err != nil {
		return Unit{}, err
	}
	return c.Pick(owners)
}

// Pick is Resolve for a caller that has already listed the owners.
func (c OwnerChoice) Pick(owners []Unit) (Unit, error) {
	switch {
	case c.Flag != "" && c.Flag != UsersOwner:
		return namedOwner(owners, c.Flag, "")
	case c.Env != "":
		return namedOwner(owners, c.Env, "PARLEY_OWNER: ")
	case len(owners) == 0:
		return Unit{}, fault.New(fault.NotFound, "there is no owner").WithHint("%s", ownersHint(owners))
	case len(owners) > 1:
		return Unit{}, fault.New(fault.Usage, "there are several owners: %s", strings.Join(Handles(owners), ", ")).
			WithHint("a person chooses one with --owner NAME, or by setting PARLEY_OWNER")
	}
	return owners[0], nil
}

// namedOwner begins its error with source, which says where the name came from.
func namedOwner(owners []Unit, name, source string) (Unit, error) {
	if err := checkLength(name); err != nil {
		return Unit{}, err
	}
	for _, owner := range owners {
		if owner.folded == text.Fold(name) || owner.ID.String() == name {
			return owner, nil
		}
	}
	return Unit{}, fault.New(fault.NotFound, "%s%q is not an owner", source, name).WithHint("%s", ownersHint(owners))
}

func ownersHint(owners []Unit) string {
	if len(owners) == 0 {
		return "a person registers one with: parley unit register --standing --handle NAME"
	}
	return "the owners are: " + strings.Join(Handles(owners), ", ")
}

// Claimant is the live root session that has claimed an owner, or the zero Unit.
func Claimant(tx *hub.Tx, owner Unit) (Unit, error) {
	if owner.Claimant == 0 {
		return Unit{}, nil
	}
	root, err := Get(tx, owner.Claimant)
	if err != nil || !root.Live() {
		return Unit{}, err
	}
	return root, nil
}
