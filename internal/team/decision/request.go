package decision

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Ask stores a checked draft. If the draft asks for approval, Ask also records the request.
func Ask(tx *hub.Tx, sender mail.Sender, to []unit.Unit, d mail.Draft) (mail.Sent, error) {
	return mail.Store(tx, sender, to, d)
}
