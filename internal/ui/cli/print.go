package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"text/tabwriter"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// printer writes results to stdout and everything else to stderr. It escapes every
// control sequence in what it prints.
type printer struct {
	out  *bufio.Writer
	json bool
}

// stdout writes to descriptor 1 directly. Through os.Stdout a closed pipe would kill
// the process before it could say what had been stored.
type stdout struct{}

func (stdout) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) {
		n, err := syscall.Write(syscall.Stdout, data[written:])
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if errors.Is(err, syscall.EAGAIN) {
			waitUntilWritable()
			continue
		}
		if err != nil {
			return written, fmt.Errorf("cannot write to stdout: %w", err)
		}
		written += n
	}
	return written, nil
}

// waitUntilWritable blocks until a non-blocking stdout has room.
func waitUntilWritable() {
	const noTimeout = -1
	descriptors := []unix.PollFd{{Fd: int32(syscall.Stdout), Events: unix.POLLOUT}}
	_, _ = unix.Poll(descriptors, noTimeout) // The next write reports any failure.
}

func newPrinter() printer { return printer{out: bufio.NewWriterSize(stdout{}, 32<<10)} }

// flush reports any failure to print so far.
func (p *printer) flush() error { return p.out.Flush() }

// hasReader returns an error if stdout was closed when the program began. Go then puts
// /dev/null there, open for reading and writing. A shell's redirection is write-only.
func hasReader() error {
	null, _ := os.Stat(os.DevNull)
	out, _ := os.Stdout.Stat()
	flags, _ := unix.FcntlInt(uintptr(syscall.Stdout), unix.F_GETFL, 0)
	isNull := os.SameFile(null, out) // false if either Stat failed
	isReadWrite := flags&unix.O_ACCMODE == unix.O_RDWR
	if isNull && isReadWrite {
		return fault.New(fault.Failed, "stdout is closed, so nobody would see the message; nothing was acked")
	}
	return nil
}

func (p *printer) linef(format string, args ...any) {
	_, _ = p.out.WriteString(text.Clean(fmt.Sprintf(format, args...))) // flush reports any error.
	_ = p.out.WriteByte('\n')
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
	if p.json {
		encode(p.out, v)
		_ = p.out.WriteByte('\n')
	} else {
		asText()
	}
	return p.flush()
}

// say is result for one line of text.
func (p *printer) say(v any, format string, args ...any) error {
	return p.result(v, func() { p.linef(format, args...) })
}

// maxCellWidth is the most characters that a table's cell shows.
const maxCellWidth = 120

// tableOr prints rows in columns, or the line ifEmpty if there are no rows. It leaves out
// any column that is empty in every row.
func (p *printer) tableOr(ifEmpty string, header []string, rows [][]string) {
	if len(rows) == 0 {
		p.linef("%s", ifEmpty)
		return
	}
	columns := usedColumns(len(header), rows)
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, formatRow(header, columns))
	for _, row := range rows {
		fmt.Fprintln(table, formatRow(row, columns))
	}
	table.Flush()
}

// usedColumns reports for each column whether any row has a value in it.
func usedColumns(count int, rows [][]string) []bool {
	used := make([]bool, count)
	for _, row := range rows {
		for column, cell := range row {
			if cell != "" {
				used[column] = true
			}
		}
	}
	return used
}

func formatRow(row []string, used []bool) string {
	var cells []string
	for column, cell := range row {
		if used[column] {
			cells = append(cells, cmp.Or(text.Line(cell, maxCellWidth), "-"))
		}
	}
	return strings.Join(cells, "\t")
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
