package ntfy

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// maxTokenFile is more than any file that holds only a token.
const maxTokenFile = 4096

var tokenShape = text.Pattern(`^tk_[-_A-Za-z0-9]{29}$`)

// Token is an access token. However it is formatted, it prints as a placeholder.
type Token string

func (Token) String() string { return "[token]" }

// GoString hides the token from %#v.
func (t Token) GoString() string { return t.String() }

// Header is the value of the Authorization header.
func (t Token) Header() string { return "Bearer " + string(t) }

// Hide replaces the token in a text.
func (t Token) Hide(s string) string {
	if t == "" {
		return s
	}
	return strings.ReplaceAll(s, string(t), t.String())
}

// ReadToken reads a token from a file, as any editor or shell may have saved it. Its errors
// repeat neither the content nor the path, where the token may have been put by mistake.
func ReadToken(path string) (Token, error) {
	if tokenShape().MatchString(path) {
		return "", fault.New(fault.Usage, "--token-file was given a token, and not the name of a file").
			WithHint("your shell's history now holds that token: make another, and save it in a file")
	}
	content, err := readStart(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", fault.New(fault.NotFound, "the token file does not exist")
	}
	if err != nil {
		return "", fault.New(fault.Usage, "the token file cannot be read: %w", err)
	}
	return parseToken(content)
}

// readStart reads UTF-8, or the UTF-16 that a byte order mark announces.
func readStart(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(io.LimitReader(file, maxTokenFile), unicode.BOMOverride(transform.Nop))
	content, err := io.ReadAll(decoded)
	return string(content), err
}

func parseToken(content string) (Token, error) {
	const hint = "it should hold only what `ntfy token add USER` made: tk_ and 29 more characters"
	// A token is ASCII, so without its zero bytes UTF-16 that has no mark is the token too.
	words := strings.Fields(strings.ReplaceAll(content, "\x00", ""))
	switch {
	case len(words) == 0:
		return "", fault.New(fault.Usage, "the token file is empty").WithHint(hint)
	case len(words) > 1:
		return "", fault.New(fault.Usage, "the token file holds more than one word").WithHint(hint)
	}
	word := strings.Trim(words[0], `"'`)
	if !tokenShape().MatchString(word) {
		return "", fault.New(fault.Usage, "the token file does not hold an ntfy access token").WithHint(hint)
	}
	return Token(word), nil
}
