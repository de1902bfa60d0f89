package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/verdict"
	"github.com/parley/parley/internal/text"
)

// stdinPath, given as a file's name, means standard input.
const stdinPath = "-"

// longText is a flag --X with its twin --X-file.
type longText struct {
	program *program
	name    string
	inline  []string
	paths   []string
}

func (a *program) textFlag(cmd *cobra.Command, name, short, usage string) *longText {
	t := &longText{program: a, name: name}
	cmd.Flags().StringArrayVarP(&t.inline, name, short, nil, usage)
	cmd.Flags().StringArrayVar(&t.paths, name+"-file", nil, "read --"+name+" from a `file`, or - for stdin")
	return t
}

// all gives each text that was given.
func (t *longText) all() ([]string, error) {
	texts := slices.Clone(t.inline)
	for _, path := range t.paths {
		content, err := t.program.readFile(path)
		if err != nil {
			return nil, err
		}
		texts = append(texts, content)
	}
	return texts, nil
}

// one gives the text, which may be given only once. It is empty if it was not given.
func (t *longText) one() (string, error) {
	if len(t.inline)+len(t.paths) > 1 {
		return "", fault.New(fault.Usage, "--%s is given more than once", t.name).WithHint("give one --%s or one --%[1]s-file", t.name)
	}
	texts, err := t.all()
	if err != nil || len(texts) == 0 {
		return "", err
	}
	return texts[0], nil
}

// schemaFlag adds --verdict-schema, and returns the function that reads it.
func (a *program) schemaFlag(cmd *cobra.Command) func() (verdict.Schema, error) {
	path := cmd.Flags().String("verdict-schema", "", "require the result to match the JSON Schema in this `file`")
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

// readFile reads a file that a flag names. The file may be no longer than a message.
func (a *program) readFile(path string) (string, error) { return a.readWith(readText, path) }

// readWith opens a file that a flag names, if the caller may read it.
func (a *program) readWith(read func(r io.Reader, name string) (string, error), path string) (string, error) {
	if path == stdinPath {
		return read(os.Stdin, "stdin")
	}
	file, err := a.invocation().OpenFile(a.caller(), path)
	if err != nil {
		return "", cannotRead(path, err)
	}
	defer file.Close()
	return read(file, path)
}

// readEnd keeps as much of the end of its input as a message could hold.
func readEnd(r io.Reader, name string) (string, error) {
	end := proc.Tail{Limit: mail.MaxBody}
	if _, err := io.Copy(&end, r); err != nil {
		return "", cannotRead(name, err)
	}
	return end.String(), nil
}

func readText(r io.Reader, name string) (string, error) {
	enoughToBeTooLong := int64(len(text.ByteOrderMark) + mail.MaxBody + 1)
	raw, err := io.ReadAll(io.LimitReader(r, enoughToBeTooLong))
	if err != nil {
		return "", cannotRead(name, err)
	}
	content := strings.TrimPrefix(string(raw), text.ByteOrderMark)
	if len(content) > mail.MaxBody {
		return "", mail.TooLong(name)
	}
	return content, nil
}

// cannotRead gives an error of the file system its exit code. It leaves any other error as it is.
func cannotRead(name string, err error) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return err
	}
	code := fault.Usage
	if errors.Is(err, fs.ErrNotExist) {
		code = fault.NotFound
	}
	return fault.New(code, "cannot read %s: %w", name, pathErr.Err)
}
