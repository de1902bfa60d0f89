package mail

import (
	"strings"

	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
)

// maxLog is how many bytes of a log go into a message.
const maxLog = 3000

// unseen matches what a terminal does not show, and may lie within a key: the escapes for colours
// and the cursor, a byte order mark, and the zeros of UTF-16.
var unseen = text.Pattern(`\x1b\[[\d;:?]*[A-Za-z]|\x1b\(B|[\x00\x{FEFF}]+`)

// WithLog adds the end of a program's output to the body, as plain text. The output is masked before it
// is cut, because a part of a key cannot be recognised.
func (d Draft) WithLog(output string) Draft {
	masked, _ := secret.Mask(text.Clean(unseen().ReplaceAllLiteralString(output, "")))
	if isBlank(masked) {
		return d
	}
	end := strings.ToValidUTF8(masked[max(len(masked)-maxLog, 0):], "")
	d.Body = strings.TrimLeft(strings.TrimRight(d.Body, "\n")+"\n\nThe end of the log:\n"+end, "\n")
	return d
}
