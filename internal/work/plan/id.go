package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

var idPattern = text.Pattern(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func isID(s string) bool { return len(s) <= maxID && idPattern().MatchString(s) }

// CheckID returns an error unless id can name a task.
func CheckID(id string) error {
	if isID(id) {
		return nil
	}
	return fault.New(fault.Usage, "%q is not a task id", text.Cut(id, maxID+1)).
		WithHint("use 1 to %d letters, digits, dots, underscores and hyphens, beginning with a letter or digit", maxID)
}

// The most characters in each part of a made id.
const (
	nameLength = 12
	slugLength = 16
	hashLength = 4
)

// name is what people call the plan: its file's name, or its folder's if every such plan has that file name.
func (s source) name() string {
	stem := strings.TrimSuffix(filepath.Base(s.identity), filepath.Ext(s.identity))
	folder := filepath.Dir(s.identity)
	isCommon := slices.Contains([]string{"tasks", "implementation_plan"}, text.Fold(stem))
	if isCommon && folder != "." {
		return filepath.Base(folder)
	}
	return stem
}

// namer makes the ids that a file does not give, as NAME-WORDS-HASH. The hash is of the plan's
// whole path and the task's whole key, so the first two parts can be short. No part depends on
// a task's position or state.
type namer struct {
	prefix string
	scope  string
	uses   map[string]int // by id
}

func (s source) namer(tag string) *namer {
	name := slug(words(cmp.Or(tag, s.name())), nameLength)
	// The path is folded because on macOS every spelling opens the same file.
	return &namer{prefix: cmp.Or(name, "plan"), scope: text.Fold(s.identity) + "\x00" + tag, uses: map[string]int{}}
}

// freshID gives an id that it has not given before. Tasks with the same key are told apart by
// detail, and only then by their order. Call it for finished tasks too.
func (n *namer) freshID(key, detail string) string {
	id := n.salted(key, "")
	if n.uses[id] > 0 {
		id = n.salted(key, detail)
	}
	for base := id; n.uses[id] > 0; {
		n.uses[base]++
		id = base + "-" + strconv.Itoa(n.uses[base])
	}
	n.uses[id]++
	return id
}

func (n *namer) salted(key, salt string) string {
	sum := sha256.Sum256([]byte(n.scope + "\x00" + key + "\x00" + salt))
	hash := strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5])[:hashLength])
	if readable := slug(words(key), slugLength); readable != "" {
		return n.prefix + "-" + readable + "-" + hash
	}
	return n.prefix + "-" + hash
}

func words(s string) []string {
	return strings.FieldsFunc(text.Fold(s), func(r rune) bool {
		const emojiStyle = '\ufe0f' // It counts as a mark.
		return r == emojiStyle || !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
}

// slug joins as many of the ASCII words as fit.
func slug(words []string, limit int) string {
	var joined string
	for _, word := range words {
		switch {
		case strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }):
		case joined == "":
			joined = word[:min(len(word), limit)]
		case len(joined)+1+len(word) <= limit:
			joined += "-" + word
		default:
			return joined
		}
	}
	return joined
}

var (
	// numbering is "2.", "1.1", "T012", "Phase 3:" and the like.
	numbering = text.Pattern(`(?i)^[^\pL\d]*(?:(?:phase|fase|step|stage|part|task|section|milestone)[ _-]*\d+(?:\.\d+)*[a-z]?\b|` +
		`t\d{3,}[a-z]?\b|\d+(?:\.\d+)+|\d+ ?[.):–—-])`)
	// progress is "(done)", "- COMPLETE", "✅ Done", "[3/5]" and the like.
	progress = text.Pattern(`(?i)[(\[:–—✅✓✔-][^\pL\d]*(?:\d+/\d+(?: done| complete)?|done|completed?|in progress|wip)[^\pL\d]*$`)
)

// titleKey is a title without what changes as a plan is worked on: its number, which an inserted
// section shifts, and its marks of progress.
func titleKey(title string) string {
	title = progress().ReplaceAllString(text.Cut(title, maxNote), "")
	bare := words(numbering().ReplaceAllString(title, ""))
	if len(bare) == 0 {
		bare = words(title)
	}
	return strings.Join(bare, " ")
}
