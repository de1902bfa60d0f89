package cli

import (
	"bufio"
	"bytes"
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

// printer writes results to stdout and everything else to stderr. Whatever it is
// given, no control sequence gets through.
type printer struct {
	out  *bufio.Writer
	json bool
}

// stdout writes to descriptor 1 directly. Through os.Stdout a closed pipe would kill
// the process, with no word of what had been stored.
type stdout struct{}

func (stdout) Write(p []byte) (written int, err error) {
	for written < len(p) {
		n, err := syscall.Write(1, p[written:])
		switch written += max(n, 0); {
		case errors.Is(err, syscall.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: 1, Events: unix.POLLOUT}}, -1)
		case err != nil && !errors.Is(err, syscall.EINTR):
			return written, fmt.Errorf("cannot write to stdout: %w", err)
		}
	}
	return written, nil
}

func newPrinter() printer { return printer{out: bufio.NewWriterSize(stdout{}, 32<<10)} }

// flush reports any failure to print so far.
func (p *printer) flush() error { return p.out.Flush() }

// hasReader refuses a stdout that was closed when the program began. Go has put
// /dev/null there, open for reading too, which a shell's redirection is not.
func hasReader() error {
	null, _ := os.Stat(os.DevNull)
	out, _ := os.Stdout.Stat()
	if mode, _ := unix.FcntlInt(1, unix.F_GETFL, 0); os.SameFile(null, out) && mode&unix.O_ACCMODE == unix.O_RDWR {
		return fault.New(fault.Failed, "stdout is closed, so nobody would see the message; nothing was acked")
	}
	return nil
}

func (p *printer) linef(format string, args ...any) {
	_, _ = p.out.WriteString(text.Clean(fmt.Sprintf(format, args...))) // flush reports it.
	_ = p.out.WriteByte('\n')
}

func encode(w io.Writer, v any) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err) // Every result is made of types that encode.
	}
	// JSON lets some control characters stand as they are.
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

// tableOr prints rows in columns, or a line if there are none. It leaves out any
// column that is empty throughout.
func (p *printer) tableOr(none string, header []string, rows [][]string) {
	if len(rows) == 0 {
		p.linef("%s", none)
		return
	}
	w := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	used := make([]bool, len(header))
	for _, row := range rows {
		for i, cell := range row {
			used[i] = used[i] || cell != ""
		}
	}
	for _, row := range append([][]string{header}, rows...) {
		var cells []string
		for i, cell := range row {
			if cell = text.Line(cell, 120); used[i] && cell == "" {
				cells = append(cells, "-")
			} else if used[i] {
				cells = append(cells, cell)
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	w.Flush()
}

func (p *printer) warnf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "parley: "+text.Clean(fmt.Sprintf(format, args...)))
}

func (p *printer) fail(e *fault.Error) {
	if p.json {
		encode(os.Stderr, object{"error": e})
		fmt.Fprintln(os.Stderr)
		return
	}
	if p.warnf("%s", e.Message); e.Hint != "" {
		fmt.Fprintln(os.Stderr, "hint: "+text.Clean(e.Hint))
	}
}

type object = map[string]any

// orEmpty makes a list that is [] in JSON, and never null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
