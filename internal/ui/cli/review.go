package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
)

// reviewFlags adds the flags that spar and roundtable share. It returns --context, for readContext.
func (a *program) reviewFlags(cmd *cobra.Command, subject *review.Subject, timeoutMS *int) *longText {
	flags := cmd.Flags()
	countFlag(cmd, timeoutMS, "timeout-ms", 0, "a hard limit on each call, of at most 600000")
	flags.StringVar(&subject.Diff, "diff", "", "review the working tree against a `revision`, or A...B")
	flags.Lookup("diff").NoOptDefVal = "HEAD"
	flags.StringArrayVar(&subject.Files, "file", nil, "a `file` to review; may be repeated")
	return a.textFlag(cmd, "context", "", "the `background` that a reviewer needs")
}

// readContext sets a subject's context, and its file if that can be read again.
func readContext(background *longText, subject *review.Subject) error {
	var err error
	subject.Context, err = background.one()
	if err != nil || len(background.paths) == 0 {
		return err
	}
	path := background.paths[0]
	isStream := path == stdinPath || path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/")
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !isStream {
		subject.ContextFile = path
	}
	return nil
}

func (a *program) printOmitted(omitted []string) {
	if len(omitted) > 0 {
		a.linef("left out: %s", text.Line(strings.Join(omitted, ", "), 2000))
	}
}
