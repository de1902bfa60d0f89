package notify

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/ntfy"
)

// SetupCommand turns notifications on.
const SetupCommand = "parley notify setup --ntfy https://SERVER/TOPIC --token-file FILE"

// settings are what set-up was told, and what it found out about the server.
type settings struct {
	// ID is new at each set-up.
	ID      string       `json:"id"`
	Address ntfy.Address `json:"address"`
	Token   ntfy.Token   `json:"token"`
	// Owner is whose items are wanted, on a hub that has several owners.
	Owner string `json:"owner"`
	// IsPublic is set if anyone could read the topic, and the person was told so.
	IsPublic bool `json:"is_public"`
	// Answers is set if both topics were private, and the token could use both.
	Answers bool `json:"answers"`
	// AnonymousAnswers is set if anyone may write to the topic for answers, so that a button needs no token.
	AnonymousAnswers bool `json:"anonymous_answers"`

	// isExposed is set once a private topic has been found open. Its buttons, and the token in
	// them, may have been read, so closing it again is not enough: only a new set-up clears this.
	isExposed bool
}

func settingsFile() string { return filepath.Join(config.NotifyDir(), "ntfy.json") }

// IsOn reports whether notifications have been set up on this machine.
func IsOn() bool { return files.Exists(settingsFile()) }

// loadSettings gives the zero settings if notifications are off.
func loadSettings() (settings, error) {
	var s settings
	content, err := os.ReadFile(settingsFile())
	if errors.Is(err, fs.ErrNotExist) {
		return settings{}, nil
	}
	if err != nil {
		return settings{}, err
	}
	if err := json.Unmarshal(content, &s); err != nil || !s.isOn() { // The parser's error may quote the token.
		return settings{}, fault.New(fault.Usage, "%s is damaged", settingsFile()).WithHint("%s", SetupCommand)
	}
	s.isExposed = files.Exists(s.exposureFile())
	return s, nil
}

func (s settings) isOn() bool { return s.ID != "" }

func (s settings) takesAnswers() bool { return s.Answers && !s.isExposed }

// sendsOnlyTitles is for a topic that strangers may well be reading.
func (s settings) sendsOnlyTitles() bool {
	return s.isExposed || s.IsPublic && s.Address.HasDefaultTopic()
}

func (s settings) exposureFile() string { return filepath.Join(config.NotifyDir(), "exposed-"+s.ID) }

// edition changes when the buttons that have been published are to stop working.
func (s settings) edition() string {
	if s.isExposed {
		return s.ID + " exposed"
	}
	return s.ID
}

func (s settings) client() ntfy.Client { return ntfy.Client{Server: s.Address.Server, Token: s.Token} }

func (s settings) anonymousClient() ntfy.Client { return ntfy.Client{Server: s.Address.Server} }

// answerAddress is where buttons publish. No phone subscribes to it.
func (s settings) answerAddress() ntfy.Address {
	return ntfy.Address{Server: s.Address.Server, Topic: s.Address.Topic + "-answers"}
}

// buttonToken is the token that a button has to carry, if any.
func (s settings) buttonToken() ntfy.Token {
	if s.AnonymousAnswers {
		return ""
	}
	return s.Token
}

// writePrivately replaces a file all at once, with one that only the user can read.
func writePrivately(path string, content []byte) error {
	if err := os.MkdirAll(config.NotifyDir(), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(config.NotifyDir()), renameio.IgnoreUmask())
}
