package mail

import (
	"strings"

	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
)

// maxLog is how many bytes of a log go into a message.
const maxLog = 3000

// colour matches the escapes with which a program colours its output, perhaps within a key.
var colour = text.Pattern(`\x1b\[[\d;]*[mK]`)

// WithLog adds the end of a program's output to the body, as plain text. The output is masked before it
// is cut, because a part of a key cannot be recognised.
func (d Draft) WithLog(output string) Draft {
	masked, _ := secret.Mask(text.Clean(colour().ReplaceAllLiteralString(output, "")))
	if isBlank(masked) {
		return d
	}
	end := strings.ToValidUTF8(masked[max(len(masked)-maxLog, 0):], "")
	d.Body = strings.TrimLeft(strings.TrimRight(d.Body, "\n")+"\n\nThe end of the log:\n"+end, "\n")
	return d
}
