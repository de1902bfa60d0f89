package notify

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"fmt"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
)

// Verdict is what an answer says.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Deny    Verdict = "deny"
	Reply   Verdict = "reply"
)

// A button's secret has 130 bits. A reply's has 40, since it may have to be typed; it can be
// guessed at only through the server, which limits the rate of requests.
const (
	tagLength    = 2
	secretLength = 26
	codeLength   = 8
)

// alphabet has no i, l, o or u, which are easily misread.
const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"

var secretShape = text.Pattern(`^[0-9a-z]{2}-(?:[0-9a-z]{8}|[0-9a-z]{26})$`)

func encode(sum []byte, length int) string {
	return base32.NewEncoding(alphabet).EncodeToString(sum)[:length]
}

func newTag() string {
	random := make([]byte, tagLength)
	rand.Read(random)
	return encode(random, tagLength)
}

// secret holds for one verdict on one item, as it was when the entry was made.
func (l *ledger) secret(e *entry, verdict Verdict) string {
	mac := hmac.New(sha256.New, []byte(e.Seed))
	fmt.Fprintf(mac, "%q %q %q", e.Item, e.Digest, verdict)
	length := secretLength
	if verdict == Reply {
		length = codeLength
	}
	return l.Tag + "-" + encode(mac.Sum(nil), length)
}

// match finds the entry and the verdict that a secret stands for, or else gives nil.
func (l *ledger) match(secret string) (*entry, Verdict) {
	for _, entries := range [][]*entry{l.Entries, l.Retired} {
		for _, e := range entries {
			for _, verdict := range e.Offered {
				if hmac.Equal([]byte(secret), []byte(l.secret(e, verdict))) {
					return e, verdict
				}
			}
		}
	}
	return nil, ""
}

// digestOf covers all that a notification shows of an item, and all that its answer acts on.
func digestOf(item attention.Item) string {
	parts := []any{item.Kind, item.UnitID, string(item.Repository), item.Since, item.Approvable, item.Dialog}
	if m := item.Message; m != nil {
		parts = append(parts, m.ID, m.ReplyTo, m.Thread, m.Subject, m.Body, m.Request)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text.JSON(parts))))
}
