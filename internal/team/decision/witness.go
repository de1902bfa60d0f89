package decision

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// placedWithin is how soon after a turn's end a prompt is taken to be a hook's.
// Two harnesses hand a hook's veto back as if it had been typed.
const placedWithin = time.Second

// Witness keeps the hash of a prompt that a person typed into an attended root, and
// where its harness has a record of it. It is called before the prompt changes the
// unit's state. The caller saves u.
func Witness(u *unit.Unit, call harness.Call, now hub.Time) {
	prompt := strings.TrimSpace(call.Text)
	// A harness wraps the turns that it or another session places in a tag.
	tagged, marked := strings.HasPrefix(prompt, "<"), strings.Contains(prompt, wake.Mark)
	switch {
	case !u.IsRoot() || !u.Attended, tagged && strings.HasSuffix(prompt, ">"), wake.IsOwn(prompt):
	// A person may have had a hand in it, so the one before is no longer their last.
	case tagged, marked, u.Recorded() == unit.Idle && u.LastUserPrompt != "" && now.Sub(u.Since()) < placedWithin:
		u.LastUserPrompt = used
	default:
		u.LastUserPrompt = strings.TrimSpace(hash(prompt) + " " + call.Record)
	}
}

// disown voids the caller's witnessed words if its harness says that they were not typed.
// That takes time, and so comes before the transaction that uses them.
func (k Desk) disown(ctx context.Context) error {
	_, record, _ := strings.Cut(k.Caller.Self.LastUserPrompt, " ")
	h, _ := harness.Find(k.Config, k.Caller.Self.Harness)
	if record == "" || h.Hooks.IsAutomatedPrompt == nil || !h.Hooks.IsAutomatedPrompt(record) {
		return nil
	}
	return k.Hub.Write(ctx, func(tx *hub.Tx) error {
		_, err := unit.Update(tx, k.Caller.Self.ID, func(u *unit.Unit) { u.LastUserPrompt = used })
		return err
	})
}

// used stands for a prompt that can back no decision.
const used = "-"

func hash(words string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(words), " ")))
	return hex.EncodeToString(sum[:])
}

// authorise checks that the caller speaks for a person, and says where the
// words were said. A root's must name each of the names, and are used up.
func authorise(tx *hub.Tx, c caller.Principal, words string, names ...string) (place string, err error) {
	if c.IsPerson() {
		return "a terminal on " + proc.Hostname(), nil
	}
	refuse := func(format string, args ...any) error {
		return fault.New(fault.Refused, format, args...).
			WithHint("ask the owner, and wait: parley report --action ACTION --target TARGET --body 'WHY'")
	}
	self, err := unit.Get(tx, c.Self.ID)
	switch {
	case err != nil:
		return "", err
	case !self.IsRoot() || !self.Attended || !c.InAgent():
		return "", refuse("only a person decides, at a terminal or in their own session, and %s is neither", c.Name())
	case strings.TrimSpace(words) == "":
		return "", fault.New(fault.Usage, "a session must give the person's words").WithHint("give their whole last prompt, unchanged, with --words-file")
	case !strings.HasPrefix(self.LastUserPrompt, hash(words)):
		return "", refuse("the words are not the whole of the last prompt that a person typed here, or have backed a decision already")
	}
	for _, name := range names {
		if !mentions(words, name) {
			return "", refuse("the person's words do not name %q", name)
		}
	}
	self.LastUserPrompt = used
	return "the " + self.Harness + " session " + self.Handle, unit.Save(tx, &self)
}

// mentions reports whether name stands in words by itself, and not as part of a
// longer word or path. Letter case does not count.
func mentions(words, name string) bool {
	words, name = text.Fold(words), text.Fold(name)
	joins := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/_-", r) }
	for from := 0; ; from++ {
		i := strings.Index(words[from:], name)
		if i < 0 {
			return false
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(words[:from])
		// A full stop may end the sentence, or join a file to its extension.
		after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(words[from+len(name):], "."))
		if !joins(before) && before != '.' && !joins(after) {
			return true
		}
	}
}
