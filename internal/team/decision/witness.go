package decision

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// witnessed is a session's LastUserPrompt. The prompt's text stays in the harness's transcript.
type witnessed struct {
	Hash string `json:"hash"`
	At   int64  `json:"at"` // a hub.Time
	// Record locates the prompt in the transcript.
	Record string `json:"record"`
	// Doubt says why the prompt did not come from a person's keyboard.
	Doubt string `json:"doubt,omitempty"`
}

// Witness notes a prompt of an attended root session, if it may decide something. Any other
// prompt that a person may have typed ends what the one before could decide. requireKeyboard
// is called only for a prompt that may decide. The caller saves u.
func Witness(u *unit.Unit, call harness.Call, now hub.Time, requireKeyboard func() error) {
	prompt := strings.TrimSpace(call.Text)
	// A harness wraps the turns that it or another session places in a tag.
	isWrappedInTag := strings.HasPrefix(prompt, "<") && strings.HasSuffix(prompt, ">")
	if !u.IsRoot() || isWrappedInTag || wake.IsOwn(prompt) {
		return
	}
	u.LastUserPrompt = ""
	if !u.Attended || !call.Attended || call.Record == "" || !beginsWithVerb(prompt) {
		return
	}
	seen := witnessed{Hash: hash(prompt), At: int64(now), Record: call.Record}
	if err := requireKeyboard(); err != nil {
		seen.Doubt = err.Error()
	}
	u.LastUserPrompt = text.JSON(seen)
}

func hash(prompt string) string {
	sum := sha256.Sum256([]byte(normalise(prompt)))
	return hex.EncodeToString(sum[:])
}

// LastPrompt gives a session's last prompt, on positive evidence that a person typed it. If
// that prompt decides nothing, its text is empty. Reading a transcript takes time, so it is
// done outside any transaction.
func LastPrompt(ctx context.Context, settings config.Config, session unit.Unit) (*Prompt, error) {
	if !CanWitness(session) {
		return nil, unproven("%s does not record who typed a prompt", session.Harness)
	}
	if !strings.HasPrefix(session.LastUserPrompt, "{") { // It is empty, or from a format 1 hub.
		return &Prompt{}, nil
	}
	var seen witnessed
	if err := json.Unmarshal([]byte(session.LastUserPrompt), &seen); err != nil {
		return nil, err
	}
	if seen.Doubt != "" {
		return nil, unproven("%s", seen.Doubt)
	}
	h, err := harness.Find(settings, session.Harness)
	if err != nil {
		return nil, err
	}
	typed, isTyped := h.Hooks.TypedPrompt(ctx, seen.Record)
	if !isTyped || hash(typed) != seen.Hash {
		return nil, unproven("%s's transcript does not show that a person began a turn with the last prompt", h.Title)
	}
	return &Prompt{text: strings.TrimSpace(typed), at: hub.Time(seen.At), session: session}, nil
}

// CanWitness reports whether a session's harness gives evidence of who typed a prompt.
func CanWitness(session unit.Unit) bool {
	h, _ := harness.Find(config.Config{}, session.Harness) // A harness that is not built in gives none.
	return h.Hooks.ReadPrompt != nil
}

func unproven(format string, args ...any) error {
	return fault.New(fault.Refused, "only a person decides, and "+format, args...).WithHint(AnswerInTop)
}
