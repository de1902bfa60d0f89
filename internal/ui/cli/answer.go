package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/text"
)

func (a *program) dialogAnswerCommand() *cobra.Command {
	cmd := leaf("answer UNIT allow|deny", `Allow or deny what a unit's permission dialog asks

It shows the whole dialog and asks you to confirm. If you have read the dialog already, give its id
with --dialog instead. The answer applies once, to that dialog only: if the dialog has closed or been
replaced, nothing is done and the exit code is 4. The exit code is 0 only when the answer is seen to
have taken effect. Only a person at a terminal may run this command.`,
		"parley unit answer fixer allow\nparley unit answer fixer deny --reason 'Use the staging database.'", cobra.ExactArgs(2))
	var answer dialog.Answer
	cmd.Flags().StringVar(&answer.ID, "dialog", "", "the `id` of the dialog, as status gives it")
	cmd.Flags().StringVar(&answer.Reason, "reason", "", "the `text` to tell the model, with deny")
	return a.withHub(cmd, func(args []string) error {
		answer.Verdict = dialog.Verdict(args[1])
		if err := answer.Check(); err != nil {
			return err
		}
		if !cmd.Flags().Changed("dialog") {
			var err error
			answer.ID, err = a.confirmDialog(args[0], answer.Verdict)
			if err != nil {
				return err
			}
		}
		a.catchSignals() // An answer that has been sent is recorded, and its pane takes input again.
		outcome, err := a.app.AnswerDialog(a.ctx, args[0], answer)
		if err != nil {
			return err
		}
		if outcome.Warning != "" {
			a.warnf("%s", outcome.Warning)
		}
		return a.say(outcome, "%s: %s", outcome.Unit, outcome.Status)
	})
}

// confirmDialog shows a unit's dialog, and gives its id once the person has agreed to the verdict.
func (a *program) confirmDialog(unitName string, verdict dialog.Verdict) (string, error) {
	d, err := a.app.DialogToAnswer(a.ctx, unitName)
	if err != nil {
		return "", err
	}
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return "", fault.New(fault.Usage, "the dialog cannot be shown, because standard error is not a terminal").
			WithHint("read it in parley status --format json, and give its id: --dialog ID")
	}
	shown := dialog.Show(d.Detail)
	size := text.Count(strings.Count(shown, "\n")+1, "line") + ", " + text.Count(len(d.Detail), "byte")
	fmt.Fprintf(os.Stderr, "%s asks to use %s:\n%s\n", text.Clean(unitName), dialog.Summary(d.Tool), text.Quote(shown))
	reply, err := a.askAfresh(fmt.Sprintf("Answer %s, once, to all of the above (%s)? [y/N] ", verdict, size))
	if err != nil {
		return "", err
	}
	if !strings.EqualFold(reply, "y") && !strings.EqualFold(reply, "yes") {
		return "", fault.New(fault.Failed, "the dialog was not answered")
	}
	return d.ID, nil
}
