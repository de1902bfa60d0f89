package mux

import (
	"crypto/rand"
	"database/sql/driver"
	"strings"
)

// The values of Pane.Mux.
const (
	tmuxName  = "tmux"
	herdrName = "herdr"
)

// The characters that are safe in a multiplexer's commands.
const (
	tokenCharacters = ":_-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	idCharacters    = "%" + tokenCharacters
)

func consistsOf(s, characters string) bool { return strings.Trim(s, characters) == "" }

// Pane is one pane of one server. The zero Pane stands for no pane.
type Pane struct {
	Mux    string
	ID     string // empty for a planned pane
	Token  string // empty until the pane is bound
	Server string // the path of the server's socket
}

// isWellFormed reports whether p's id and token, which are stored data, can go into a multiplexer's commands.
func (p Pane) isWellFormed() bool {
	return consistsOf(p.ID, idCharacters) && consistsOf(p.Token, tokenCharacters)
}

// NewToken returns a random token, for Planned and Launch.Token.
func NewToken() string { return rand.Text() }

// Planned describes the pane that Open will make, given the same beside and token. A
// caller stores it first, so that Find can locate the pane if the caller is killed.
func Planned(beside Pane, token string) Pane {
	planned := Pane{Mux: beside.Mux, Token: token, Server: beside.Server}
	if beside.IsZero() {
		planned.Mux = tmuxName
	}
	if planned.Server == "" {
		planned.Server = defaultTmuxSocket()
	}
	return planned
}

// IsZero reports whether p has no id. That is true of a planned pane too.
func (p Pane) IsZero() bool { return p.ID == "" }

// IsPlanned reports whether p came from Planned: it has a token, but no id.
func (p Pane) IsPlanned() bool { return p.ID == "" && p.Token != "" }

// SameAs reports whether two panes have the same id on the same server. Planned panes have
// no id, so their tokens are compared.
func (p Pane) SameAs(other Pane) bool {
	if p.IsPlanned() || other.IsPlanned() {
		return p == other
	}
	return p.Mux == other.Mux && p.ID == other.ID && p.Server == other.Server
}

// Value returns the pane as the hub stores it.
func (p Pane) Value() (driver.Value, error) {
	if p.IsZero() && !p.IsPlanned() {
		return "", nil
	}
	return strings.Join([]string{p.Mux, p.ID, p.Token, p.Server}, " "), nil
}

// Scan reads what Value wrote. Anything else gives the zero Pane.
func (p *Pane) Scan(stored any) error {
	text, _ := stored.(string)
	fields := strings.SplitN(text, " ", 4)
	if len(fields) < 4 {
		*p = Pane{}
		return nil
	}
	*p = Pane{Mux: fields[0], ID: fields[1], Token: fields[2], Server: fields[3]}
	return nil
}
