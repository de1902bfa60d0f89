package cli

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/verdict"
)

type formatValue bool

func (f *formatValue) String() string { return map[formatValue]string{false: "text", true: "json"}[*f] }
func (*formatValue) Type() string     { return "format" }

func (f *formatValue) Set(s string) error {
	if *f = s == "json"; s != "json" && s != "text" {
		return errors.New("it is text or json")
	}
	return nil
}

// durationValue is a duration that may be in days too.
type durationValue time.Duration

func (*durationValue) Type() string { return "duration" }

func (d *durationValue) String() string {
	if *d == 0 {
		return "" // so that the help gives no default
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(*d).String())
}

func (d *durationValue) Set(s string) error {
	days, inDays := strings.CutSuffix(s, "d")
	parsed, err := time.ParseDuration(s)
	if inDays {
		parsed, err = time.ParseDuration(days + "h")
		if parsed > math.MaxInt64/24 {
			return errors.New("that is over the limit of 292 years")
		}
		parsed *= 24
	}
	if *d = durationValue(parsed); err != nil || parsed < 0 {
		return errors.New("write a duration as 90s, 5m or 7d")
	}
	return nil
}

func durationFlag(cmd *cobra.Command, into *time.Duration, name string, initial time.Duration, usage string) {
	*into = initial
	cmd.Flags().Var((*durationValue)(into), name, usage)
}

// countValue is a number from 1 up.
type countValue int

func (c *countValue) String() string { return strconv.Itoa(int(*c)) }
func (*countValue) Type() string     { return "n" }

func (c *countValue) Set(s string) error {
	n, err := strconv.Atoi(s)
	if *c = countValue(n); err != nil || n < 1 {
		return errors.New("it is a whole number from 1 up")
	}
	return nil
}

func countFlag(cmd *cobra.Command, into *int, name string, initial int, usage string) {
	*into = initial
	cmd.Flags().Var((*countValue)(into), name, usage)
}

// longText is a flag --X with its twin --X-file.
type longText struct {
	program       *program
	name          string
	inline, paths []string
}

func (a *program) textFlag(cmd *cobra.Command, name, short, usage string) *longText {
	t := &longText{program: a, name: name}
	cmd.Flags().StringArrayVarP(&t.inline, name, short, nil, usage)
	cmd.Flags().StringArrayVar(&t.paths, name+"-file", nil, "read --"+name+" from a `file`, or - for stdin")
	return t
}

// all gives each text that was given.
func (t *longText) all() ([]string, error) {
	texts := t.inline
	for _, path := range t.paths {
		content, err := t.program.readFile(path)
		if err != nil {
			return nil, err
		}
		texts = append(texts, content)
	}
	return texts, nil
}

// one gives the text, which may be given only once.
func (t *longText) one() (string, error) {
	if len(t.inline)+len(t.paths) > 1 {
		return "", fault.New(fault.Usage, "--%s is given more than once", t.name).WithHint("give one --%s or one --%[1]s-file", t.name)
	}
	texts, err := t.all()
	return strings.Join(texts, ""), err
}

func (a *program) readFile(path string) (string, error) {
	file, err := os.Stdin, error(nil)
	switch {
	case path == "-":
	case a.preapproved():
		file, err = a.caller().OpenFile(path)
	default:
		file, err = os.Open(path)
	}
	var content strings.Builder
	if err == nil {
		_, err = io.Copy(&content, io.LimitReader(file, mail.MaxBody+4))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		code := map[bool]fault.Code{true: fault.NotFound, false: fault.Usage}[errors.Is(err, fs.ErrNotExist)]
		return "", fault.New(code, "cannot read %s: %w", path, failure.Err)
	}
	read := strings.TrimPrefix(content.String(), "\ufeff")
	if len(read) > mail.MaxBody {
		return "", mail.TooLong(map[bool]string{true: "stdin", false: path}[path == "-"])
	}
	return read, err
}

// schemaFlag adds --verdict-schema, and returns what reads it.
func (a *program) schemaFlag(cmd *cobra.Command) func() (verdict.Schema, error) {
	path := cmd.Flags().String("verdict-schema", "", "hold the result to the JSON Schema in this `file`")
	return func() (verdict.Schema, error) {
		if *path == "" {
			return verdict.Schema{}, nil
		}
		source, err := a.readFile(*path)
		if err != nil {
			return verdict.Schema{}, err
		}
		return verdict.Parse(source)
	}
}
