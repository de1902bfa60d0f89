package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// printer writes results to stdout and everything else to stderr. It escapes every
// control sequence in what it prints.
type printer struct {
	out  *bufio.Writer
	json bool
	// file, if set, is where out leads. If that is a terminal, tables are fitted to it.
	file *os.File
	// listed counts the results so far, while they are items of a JSON list.
	listed *int
}

func newPrinter() printer {
	return printer{out: bufio.NewWriterSize(stdout{}, 32<<10), file: os.Stdout}
}

// flush reports any failure to print so far.
func (p *printer) flush() error { return p.out.Flush() }

func (p *printer) linef(format string, args ...any) {
	_, _ = p.out.WriteString(text.Clean(fmt.Sprintf(format, args...))) // flush reports any error.
	_ = p.out.WriteByte('\n')
}

// lineIfSet prints a label and a value, unless the value is empty.
func (p *printer) lineIfSet(label, value string) {
	if value != "" {
		p.linef("%s %s", label, value)
	}
}

// encode writes v as JSON on one line, with no final newline.
func encode(w io.Writer, v any) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err) // Every result is made of types that encode.
	}
	// The encoder leaves some control characters unescaped.
	_, _ = w.Write(text.CleanJSON(bytes.TrimSuffix(b.Bytes(), []byte("\n"))))
}

// result prints v as JSON, or else what asText prints.
func (p *printer) result(v any, asText func()) error {
	switch {
	case !p.json:
		asText()
	case p.listed == nil:
		encode(p.out, v)
		_ = p.out.WriteByte('\n')
	default:
		if *p.listed > 0 {
			_ = p.out.WriteByte(',')
		}
		*p.listed++
		encode(p.out, v)
	}
	return p.flush()
}

// say is result for one line of text.
func (p *printer) say(v any, format string, args ...any) error {
	return p.result(v, func() { p.linef(format, args...) })
}

func (p *printer) warnf(format string, args ...any) {
	printLabeled("parley", fmt.Sprintf(format, args...))
}

// fail prints the error that ends a command.
func (p *printer) fail(err *fault.Error) {
	if p.json {
		encode(os.Stderr, object{"error": err})
		fmt.Fprintln(os.Stderr)
		return
	}
	printLabeled("parley", err.Message)
	if err.Hint != "" {
		printLabeled("hint", err.Hint)
	}
}

// printLabeled prints every error, warning and hint. A message may hold a command's output
// or a file's name, and no line of those may pass for a labeled line.
func printLabeled(label, message string) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", label, text.Hang(message))
}

type object = map[string]any

// orEmpty makes a list that is [] in JSON, and never null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
