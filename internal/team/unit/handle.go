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

const (
	// MaxHandle is the most characters that a handle may have.
	MaxHandle = 64
	// maxRepoName is how much of a repository's name goes into a numbered handle.
	maxRepoName = 32
	// maxSuggestions is how many handles an error offers for one that is mistyped.
	maxSuggestions = 3
)

func checkLength(handle string) error { return text.Check("the handle", handle, MaxHandle) }

// CheckHandle refuses what cannot be a handle. One that passes is safe in a
// command line, a branch name and a line of parley's own.
func CheckHandle(handle string) error {
	if err := checkLength(handle); err != nil {
		return err
	}
	firstRune, _ := utf8.DecodeRuneInString(handle)
	if !isAlphanumeric(firstRune) || strings.ContainsFunc(handle, isForbidden) {
		return fault.New(fault.Usage, "%q cannot be a handle", handle).
			WithHint("use letters and digits of any script, with . _ or - after the first")
	}
	return nil
}

func isAlphanumeric(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number) }

// isForbidden reports whether a handle cannot hold r.
func isForbidden(r rune) bool {
	allowed := isAlphanumeric(r) || unicode.IsMark(r) || strings.ContainsRune("._-", r)
	// Invisible letters and marks would let two handles look alike.
	invisible := unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	return !allowed || invisible
}

// SetHandle gives u a handle. The caller has checked that no other unit holds it.
func (u *Unit) SetHandle(handle string) {
	u.Handle = handle
	u.folded = text.Fold(handle)
}

// HasNumberedHandle reports whether u still has the handle that parley made up for it.
func (u Unit) HasNumberedHandle() bool { return u.numbered != "" && u.numbered == u.folded }

// SetNumberedHandle gives u the handle REPO-HARNESS-N. No N is given twice, so mail for a
// session that has gone never reaches a stranger.
func (u *Unit) SetNumberedHandle(tx *hub.Tx, workspace string) error {
	prefix := numberedPrefix(workspace, cmp.Or(u.Harness, "script"))
	folded := text.Fold(prefix)
	used, err := hub.All(tx, hub.Value[string], `SELECT name FROM (SELECT folded AS name FROM unit UNION ALL SELECT numbered FROM unit) names
		WHERE substr(name, 1, $1) = $2`, utf8.RuneCountInString(folded), folded)
	if err != nil {
		return err
	}
	var highest int64
	for _, handle := range used {
		// 31 bits: a handle that someone chose may end in a number too large to follow.
		if n, err := strconv.ParseInt(strings.TrimPrefix(handle, folded), 10, 31); err == nil {
			highest = max(highest, n)
		}
	}
	u.SetHandle(prefix + strconv.FormatInt(highest+1, 10))
	u.numbered = u.folded
	return CheckHandle(u.Handle)
}

func numberedPrefix(workspace, harness string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(filepath.Base(workspace), " "), isForbidden)
	repo := []rune(strings.Join(words, "-"))
	repo = repo[:min(len(repo), maxRepoName)]
	prefix := string(repo) + "-" + harness + "-"
	return strings.TrimLeftFunc(prefix, func(r rune) bool { return !isAlphanumeric(r) })
}

// Holder returns the unit that holds a handle, or the zero Unit.
func Holder(tx *hub.Tx, handle string) (Unit, error) {
	return first(tx, `handle_status = 'held' AND folded = $1`, text.Fold(handle))
}

// Lookup returns the unit with this id or handle: the one that holds the handle, or else
// the last that did. If there is none, it returns the zero Unit.
func Lookup(tx *hub.Tx, name string) (Unit, error) {
	isShellAddress := utf8.ValidString(name) && strings.Contains(name, "@")
	if !isShellAddress { // A shell's address may be longer than a handle.
		if err := checkLength(name); err != nil {
			return Unit{}, err
		}
	}
	if digits, isID := strings.CutPrefix(name, idPrefix); isID {
		id, _ := strconv.ParseInt(digits, 10, 64) // No unit has the id 0.
		return Get(tx, ID(id))
	}
	u, err := Holder(tx, name)
	if err != nil || u.ID != 0 {
		return u, err
	}
	return first(tx, `handle_status = 'released' AND folded = $1 ORDER BY since DESC, id DESC LIMIT 1`, text.Fold(name))
}

// Find is Lookup for a unit that must exist. Its error suggests similar handles.
func Find(tx *hub.Tx, name string) (Unit, error) {
	u, err := Lookup(tx, name)
	if err != nil || u.ID != 0 {
		return u, err
	}
	known, err := List(tx, Everyone)
	if err != nil {
		return Unit{}, err
	}
	hint := "list them with: parley unit who --all"
	if similar := similarHandles(name, known); len(similar) > 0 {
		hint = "did you mean " + strings.Join(similar, " or ") + "? " + hint
	}
	return Unit{}, fault.New(fault.NotFound, "no unit is called %q", name).WithHint("%s", hint)
}

// similarHandles picks the handles that name may be a slip for, the closest first.
func similarHandles(name string, known []Unit) []string {
	name = text.Fold(name)
	distances := map[string]int{}
	var similar []string
	for _, u := range known {
		distance := levenshtein.ComputeDistance(name, u.folded)
		isClose := distance <= 2 || strings.Contains(u.folded, name)
		if _, seen := distances[u.Handle]; isClose && !seen {
			distances[u.Handle] = distance
			similar = append(similar, u.Handle)
		}
	}
	slices.SortStableFunc(similar, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return similar[:min(maxSuggestions, len(similar))]
}
