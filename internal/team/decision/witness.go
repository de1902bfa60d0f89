package decision

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// placedWithin is how soon after a turn's end a prompt is taken to be a hook's.
// Two harnesses hand a hook's veto back as if it had been typed.
const placedWithin = time.Second

// unusablePrompt is the LastUserPrompt of a session whose last prompt can back no decision.
const unusablePrompt = "-"

// Witness keeps the hash of a prompt that a person typed into an attended root session, and
// where its harness has a record of it. It is called before the prompt changes the
// unit's state. The caller saves u.
func Witness(u *unit.Unit, call harness.Call, now hub.Time) {
	if !u.IsRoot() || !u.Attended {
		return
	}
	prompt := strings.TrimSpace(call.Text)
	// A harness wraps the turns that it or another session places in a tag.
	opensWithTag := strings.HasPrefix(prompt, "<")
	isWrappedInTag := opensWithTag && strings.HasSuffix(prompt, ">")
	if isWrappedInTag || wake.IsOwn(prompt) {
		return
	}
	followsTurnAtOnce := u.Recorded() == unit.Idle && u.LastUserPrompt != "" && now.Sub(u.Since()) < placedWithin
	if opensWithTag || strings.Contains(prompt, wake.Prefix) || followsTurnAtOnce {
		// A person may have typed part of this prompt, so the one before is no longer their last.
		u.LastUserPrompt = unusablePrompt
		return
	}
	u.LastUserPrompt = strings.TrimSpace(hash(prompt) + " " + call.Record)
}

// PromptWasAutomated reports whether a session's harness says that no person typed its last
// prompt. Finding out takes time, so it is done outside any transaction.
func PromptWasAutomated(settings config.Config, session unit.Unit) bool {
	_, record, _ := strings.Cut(session.LastUserPrompt, " ")
	h, _ := harness.Find(settings, session.Harness) // An unknown harness keeps no transcript.
	return record != "" && h.Hooks.IsAutomatedPrompt != nil && h.Hooks.IsAutomatedPrompt(record)
}

// DiscardPrompt keeps a session's last prompt from backing a decision.
func DiscardPrompt(tx *hub.Tx, session unit.ID) error {
	_, err := unit.Update(tx, session, func(u *unit.Unit) { u.LastUserPrompt = unusablePrompt })
	return err
}

func hash(words string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(words), " ")))
	return hex.EncodeToString(sum[:])
}

// UsePrompt checks that words are the whole of the last prompt that a person typed into a
// session, and that they mention each of the names. The prompt can then back nothing more.
func UsePrompt(tx *hub.Tx, id unit.ID, words string, names ...string) error {
	refuse := func(format string, args ...any) error {
		return fault.New(fault.Refused, format, args...).
			WithHint("ask the owner, and wait: parley report --action ACTION --target TARGET --body 'WHY'")
	}
	session, err := unit.Load(tx, id)
	if err != nil {
		return err
	}
	if strings.TrimSpace(words) == "" {
		return fault.New(fault.Usage, "a session must give the person's words").
			WithHint("give their whole last prompt, unchanged, with --words-file")
	}
	if !strings.HasPrefix(session.LastUserPrompt, hash(words)) {
		return refuse("the words are not the whole of the last prompt that a person typed here, or have backed a decision already")
	}
	for _, name := range names {
		if !mentions(words, name) {
			return refuse("the person's words do not name %q", name)
		}
	}
	return DiscardPrompt(tx, id)
}

// mentions reports whether name stands in words by itself, and not as part of a
// longer word or path. Letter case does not count.
func mentions(words, name string) bool {
	words = text.Fold(words)
	name = text.Fold(name)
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
