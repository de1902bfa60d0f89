package unit

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/text"
)

// MaxHandle is the most characters that a handle may have.
const MaxHandle = 64

func checkLength(handle string) error {
	return text.Check("the handle", handle, MaxHandle)
}

// CheckHandle refuses what cannot be a handle. One that passes is safe in a
// command line, a branch name and a line of parley's own.
func CheckHandle(handle string) error {
	if err := checkLength(handle); err != nil {
		return err
	}
	lead, _ := utf8.DecodeRuneInString(handle)
	if !unicode.In(lead, unicode.Letter, unicode.Number) || strings.ContainsFunc(handle, foreign) {
		return fault.New(fault.Usage, "%q cannot be a handle", handle).
			WithHint("use letters and digits of any script, with . _ or - after the first")
	}
	return nil
}

// foreign reports whether a handle cannot hold r. Invisible letters and marks
// would let two handles look alike.
func foreign(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !strings.ContainsRune("._-", r) ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func holder(tx *hub.Tx, handle string) (Unit, error) {
	return first(tx, `tenure = 'held' AND folded = $1`, text.Fold(handle))
}

// Find returns the unit with this id or handle: the one that holds the handle,
// or else the last that did.
func Find(tx *hub.Tx, name string) (Unit, error) {
	u, err := lookUp(tx, name)
	if err != nil || u.ID != 0 {
		return u, err
	}
	known, err := List(tx, Everyone)
	if err != nil {
		return u, err
	}
	unknown := fault.New(fault.NotFound, "no unit is called %q", name).WithHint("list them with: parley unit who --all")
	if near := nearest(name, known); len(near) > 0 {
		unknown.Hint = "did you mean " + strings.Join(near, " or ") + "? " + unknown.Hint
	}
	return u, unknown
}

func lookUp(tx *hub.Tx, name string) (Unit, error) {
	// A shell's address is not held to the limit on handles.
	if err := checkLength(name); err != nil && (!utf8.ValidString(name) || !strings.Contains(name, "@")) {
		return Unit{}, err
	}
	if digits, ok := strings.CutPrefix(name, idPrefix); ok {
		id, _ := strconv.ParseInt(digits, 10, 64)
		return Get(tx, ID(id))
	}
	u, err := holder(tx, name)
	if err != nil || u.ID != 0 {
		return u, err
	}
	return first(tx, `tenure = 'released' AND folded = $1 ORDER BY since DESC, id DESC LIMIT 1`, text.Fold(name))
}

// nearest picks up to three handles that name may be a slip for.
func nearest(name string, known []Unit) []string {
	name = text.Fold(name)
	distance := map[string]int{}
	var near []string
	for _, u := range known {
		d := levenshtein.ComputeDistance(name, u.folded)
		if _, seen := distance[u.Handle]; !seen && (d <= 2 || strings.Contains(u.folded, name)) {
			distance[u.Handle], near = d, append(near, u.Handle)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
	return near[:min(3, len(near))]
}

// take gives u a handle, unless another live unit holds it.
func (u *Unit) take(tx *hub.Tx, handle string) error {
	if err := CheckHandle(handle); err != nil {
		return err
	}
	other, err := holder(tx, handle)
	if err != nil {
		return err
	}
	if other.ID != 0 && other.ID != u.ID {
		if other.Live() {
			return fault.New(fault.Conflict, "the handle %s is held by a live %s", other.Handle, other.Kind).
				WithHint("choose another handle")
		}
		other.Release(tx.Now)
		if err := Save(tx, &other); err != nil {
			return err
		}
	}
	u.Handle, u.folded, u.tenure = handle, text.Fold(handle), held
	return nil
}

// takeNumbered gives u the handle REPO-HARNESS-N. No N is given twice, so mail
// for a session that has gone never reaches a stranger.
func (u *Unit) takeNumbered(tx *hub.Tx, workspace string) error {
	repo := strings.FieldsFunc(strings.ToValidUTF8(filepath.Base(workspace), " "), foreign)
	name := []rune(strings.Join(repo, "-"))
	prefix := strings.TrimLeftFunc(string(name[:min(len(name), 32)])+"-"+cmp.Or(u.Harness, "script")+"-",
		func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number) })
	folded, last := text.Fold(prefix), 0
	err := tx.Each(func(row hub.Row) error {
		handle, err := hub.Value[string](row)
		if n, _ := strconv.ParseInt(strings.TrimPrefix(handle, folded), 10, 31); err == nil {
			last = max(last, int(n))
		}
		return err
	}, `SELECT name FROM (SELECT folded AS name FROM unit UNION ALL SELECT numbered FROM unit) names WHERE substr(name, 1, $1) = $2`,
		utf8.RuneCountInString(folded), folded)
	if err != nil {
		return err
	}
	u.numbered = folded + strconv.Itoa(last+1)
	return u.take(tx, prefix+strconv.Itoa(last+1))
}
