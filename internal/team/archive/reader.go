package archive

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parley/parley/internal/text"
)

// maxLineBytes allows for a message body, which may grow sixfold as JSON.
const maxLineBytes = 8 << 20

// reader reads the lines of an export. Its errors all say that the export is malformed.
type reader struct {
	scanner *bufio.Scanner
	// number is the number of the line that was read last.
	number int
}

func newReader(r io.Reader) *reader {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxLineBytes)
	return &reader{scanner: scanner}
}

// readFormat reads the first line.
func (r *reader) readFormat() (int, error) {
	first, err := r.readLine()
	if err != nil {
		return 0, err
	}
	if first.Format < 1 {
		return 0, r.badLine(errors.New("an export begins with its format"))
	}
	return first.Format, nil
}

// readLine decodes the next line, which must exist.
func (r *reader) readLine() (line[json.RawMessage], error) {
	var decoded line[json.RawMessage]
	source, err := r.nextNonBlank()
	if err != nil {
		return decoded, err
	}
	if source == "" {
		return decoded, malformed(errors.New("it is cut short"))
	}
	if err := text.Valid("the line", source); err != nil {
		return decoded, r.badLine(err)
	}
	if err := json.Unmarshal([]byte(source), &decoded); err != nil {
		return decoded, r.badLine(err)
	}
	return decoded, nil
}

// expectEnd fails if any line remains.
func (r *reader) expectEnd() error {
	source, err := r.nextNonBlank()
	if err != nil {
		return err
	}
	if source != "" {
		return r.badLine(errors.New("it comes after the end"))
	}
	return nil
}

// nextNonBlank gives "" at the end of the input.
func (r *reader) nextNonBlank() (string, error) {
	for r.scanner.Scan() {
		r.number++
		source := strings.TrimSpace(strings.TrimPrefix(r.scanner.Text(), text.ByteOrderMark))
		if source != "" {
			return source, nil
		}
	}
	if err := r.scanner.Err(); err != nil {
		return "", malformed(err)
	}
	return "", nil
}

// badLine blames the line that was read last.
func (r *reader) badLine(err error) error {
	return malformed(fmt.Errorf("line %d: %w", r.number, err))
}
