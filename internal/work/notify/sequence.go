package notify

import (
	"crypto/sha256"
	"strings"
)

// The names of the notifications that are not an item's.
const (
	summaryName    = "summary"
	sequencePrefix = "parley-"
	testSequence   = sequencePrefix + "test"
)

// sequence names a notification on the server. It is the same at each try, so a notification
// that is published twice is shown once.
func (l *ledger) sequence(name string) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{l.hubKey, thisMachine(), name}, "\x00")))
	return sequencePrefix + encode(sum[:], secretLength)
}
