package spar

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"github.com/parley/parley/internal/fault"
)

const ticketPrefix = "spar1."

// state is all that lasts from one round to the next. Inside an agent it travels
// as the ticket, because a spar stores nothing.
type state struct {
	Options
	loop
	// Claims are the partner's last objections, in short.
	Claims []string `json:"claims"`
}

func (s state) ticket() string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed) // Its checksum catches a ticket that was copied wrongly.
	_ = json.NewEncoder(w).Encode(s)
	_ = w.Close() // Nothing here can fail.
	return ticketPrefix + base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

func parseTicket(ticket string) (s state, err error) {
	packed := base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(strings.TrimPrefix(strings.TrimSpace(ticket), ticketPrefix)))
	r, err := zlib.NewReader(packed)
	var encoded []byte
	if err == nil {
		encoded, err = io.ReadAll(io.LimitReader(r, 64<<10))
	}
	if err != nil || json.Unmarshal(encoded, &s) != nil || s.Round < 1 || s.Round > s.loop.Rounds || s.loop.Rounds > MaxRounds {
		return s, fault.New(fault.Usage, "the ticket cannot be read").WithHint("give --ticket exactly as the last round printed it")
	}
	return s, nil
}
