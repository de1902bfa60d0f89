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

const (
	ticketPrefix = "spar1."
	// maxTicketJSON is how many bytes a ticket may expand to.
	maxTicketJSON = 64 << 10
)

// state is all that lasts from one round to the next. Inside an agent it travels
// as the ticket, because a spar stores nothing.
type state struct {
	Options
	loop
	// Claims are the partner's last objections, in short.
	Claims []string `json:"claims"`
}

// ticket encodes the state as compressed JSON. The checksum of zlib catches a ticket that was
// copied wrongly.
func (s state) ticket() string {
	var compressed bytes.Buffer
	writer := zlib.NewWriter(&compressed)
	// A state always encodes, and writing to a buffer cannot fail.
	_ = json.NewEncoder(writer).Encode(s)
	_ = writer.Close()
	return ticketPrefix + base64.RawURLEncoding.EncodeToString(compressed.Bytes())
}

func parseTicket(ticket string) (state, error) {
	s, err := decodeTicket(ticket)
	roundsAreValid := 1 <= s.Round && s.Round <= s.Rounds && s.Rounds <= MaxRounds
	if err != nil || !roundsAreValid {
		return state{}, fault.New(fault.Usage, "the ticket cannot be read").WithHint("give --ticket exactly as the last round printed it")
	}
	return s, nil
}

func decodeTicket(ticket string) (state, error) {
	body := strings.TrimPrefix(strings.TrimSpace(ticket), ticketPrefix)
	reader, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(body)))
	if err != nil {
		return state{}, err
	}
	encoded, err := io.ReadAll(io.LimitReader(reader, maxTicketJSON))
	if err != nil {
		return state{}, err
	}
	var s state
	err = json.Unmarshal(encoded, &s)
	return s, err
}
