package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// draftFlags adds the flags of a message, and returns what reads them into d.
func (a *program) draftFlags(cmd *cobra.Command, d *mail.Draft) func() error {
	cmd.Flags().StringVar(&d.Subject, "subject", "", "one `line` that says what it is about")
	cmd.Flags().StringVar(&d.Key, "key", "", "a `name` that makes it safe to repeat: the second send stores nothing")
	cmd.Flags().BoolVar(&d.Quiet, "no-nudge", false, "store it, and wake nobody")
	body := a.textFlag(cmd, "body", "", "the `text`, in single quotes")
	logPaths := cmd.Flags().StringArray("log-file", nil, "add the end of this `file`, or - for stdin, to the body, with its keys masked")
	return func() (err error) {
		d.Body, err = body.one()
		if err != nil || len(*logPaths) == 0 {
			return err
		}
		if len(*logPaths) > 1 {
			return fault.New(fault.Usage, "--log-file is given more than once").WithHint("join the files: cat FILE... | parley … --log-file -")
		}
		logPath := (*logPaths)[0]
		if logPath == stdinPath && slices.Contains(body.paths, stdinPath) {
			return fault.New(fault.Usage, "--body-file and --log-file cannot both read stdin").WithHint("give the text with --body")
		}
		output, err := a.readWith(readEnd, logPath)
		if err != nil {
			return err
		}
		*d = d.WithLog(output)
		return nil
	}
}

func (a *program) sendCommand() *cobra.Command {
	cmd := leaf("send --to HANDLE --body TEXT", `Store a message, then wake its recipients

Exit 0 means that the message is on disk. A wake-up that is not confirmed is a
warning, and the message waits.`,
		"parley mail send --to reviewer --subject 'Ready' --body 'See branch parley/fix.'\nparley mail send --to @children --body-file notes.md",
		cobra.NoArgs)
	var d mail.Draft
	owner := cmd.Flags().String("owner", "", "send as the owner with this `handle`")
	readBody := a.draftFlags(cmd, &d)
	to := cmd.Flags().StringArray("to", nil, "a `handle`, @children or @all; may be repeated")
	cmd.Flags().StringVar(&d.Thread, "thread", "", "the thread's `name`; any will do")
	_ = cmd.RegisterFlagCompletionFunc("to", a.completeHandles)
	return a.withHub(cmd, func([]string) error {
		if err := readBody(); err != nil {
			return err
		}
		receipt, err := a.app.Mail(*owner).Send(a.ctx, *to, d)
		if err != nil {
			return err
		}
		return a.sayReceipt(receipt)
	})
}

func (a *program) replyCommand() *cobra.Command {
	cmd := leaf("reply ID --body TEXT", "Answer a message on its thread",
		"parley mail reply m12 --ack --body 'Yes, use staging.'", cobra.ExactArgs(1))
	var d mail.Draft
	var options app.ReplyOptions
	mailbox := a.readerFlags(cmd)
	readBody := a.draftFlags(cmd, &d)
	cmd.Flags().BoolVar(&options.Ack, "ack", false, "ack the message too: both or neither")
	return a.withHub(cmd, func(args []string) error {
		id, err := mail.ParseID(args[0])
		if err != nil {
			return err
		}
		if err := readBody(); err != nil {
			return err
		}
		receipt, err := mailbox().Reply(a.ctx, id, d, options)
		if err != nil {
			return err
		}
		return a.sayReceipt(receipt)
	})
}

// sayReceipt says that a message is stored, and how waking its recipients went.
func (a *program) sayReceipt(receipt wake.Receipt) error {
	outcome := "sent"
	if receipt.Repeated {
		outcome = "already sent as"
	}
	a.warnOfDeliveries(receipt.Deliveries)
	recipients := deliverySummary(receipt.Deliveries)
	if err := a.say(receipt, "%s %s on thread %s to %s", outcome, receipt.ID, receipt.Thread, recipients); err != nil {
		return fault.New(fault.Failed, "the message is stored as %s, but %w", receipt.ID, err).WithHint("do not send it again")
	}
	return nil
}

func (a *program) warnOfDeliveries(outcomes []wake.Outcome) {
	for _, o := range outcomes {
		if o.Warning != "" {
			a.warnf("warning: %s", o.Warning)
		}
	}
}

// deliverySummary names each recipient, with the status of its wake-up if one was tried.
func deliverySummary(outcomes []wake.Outcome) string {
	var parts []string
	for _, o := range outcomes {
		if o.Status == wake.Skipped {
			parts = append(parts, o.To)
		} else {
			parts = append(parts, fmt.Sprintf("%s (%s)", o.To, describeWakeUp(o.Status)))
		}
	}
	return strings.Join(parts, ", ")
}

func describeWakeUp(status wake.Status) string {
	switch status {
	case wake.Taken:
		return "woken"
	case wake.Queued:
		return "busy, so it is queued"
	case wake.Deferred:
		return "not woken yet"
	case wake.Failed:
		return "not seen to wake"
	}
	return string(status)
}

func (a *program) reportCommand() *cobra.Command {
	cmd := leaf("report --body TEXT", `Give a result or a question to whoever collects yours

A child's report goes to its parent, on the thread of its brief. A one-shot unit's is
printed, as its return value. Any other goes to the owner, and a later run finds the
answer in its mail or on the thread. A request for approval always reaches the owner too.`,
		`parley report --subject 'Nightly build' --body-file summary.txt
parley report --body 'Two fixes would do.' --ask 'May the API change?' --thread upgrade
parley report --action deploy --target staging --body 'The tests pass.'`, cobra.NoArgs)
	var r app.Report
	cmd.Flags().StringVar(&r.Owner, "owner", "", "the `handle` of the owner, if there are several")
	readBody := a.draftFlags(cmd, &r.Draft)
	questions := a.textFlag(cmd, "ask", "", "a `question` to be answered; may be repeated")
	cmd.Flags().StringVar(&r.Action, "action", "", "ask approval for this `action`")
	cmd.Flags().StringVar(&r.Target, "target", "", "the `target` of that action")
	cmd.Flags().StringVar(&r.Thread, "thread", "", "the thread's `name`; any will do")
	cmd.Flags().StringVar(&r.To, "report-to", "", "send it to this `handle` instead")
	return withoutHub(cmd, func([]string) (err error) {
		// The report is read even with no hub, so that it can be shown as undelivered.
		connectErr := a.connect()
		r.Ask, err = questions.all()
		if err != nil {
			return err
		}
		if err := readBody(); err != nil {
			return err
		}
		if connectErr != nil {
			return a.sayReported(r.Undelivered(connectErr))
		}
		return a.sayReported(a.app.Report(a.ctx, r))
	})
}

func (a *program) sayReported(reported app.Reported, err error) error {
	if packet := reported.Undelivered; packet != nil {
		fenced, _ := mail.Message{Subject: packet.Subject, Body: packet.Body, Request: packet.Request}.Fenced(math.MaxInt)
		_ = a.say(packet, "This report was NOT delivered:\n%s", fenced) // err matters more than a failure to print.
	}
	if err != nil {
		return err
	}
	if reported.Returned != nil {
		a.json = true
		return a.result(reported.Returned, nil)
	}
	if err := a.sayReceipt(reported.Receipt); err != nil {
		return err
	}
	if reported.Submitted != "" && !a.json {
		a.warnf("that has submitted %s; it has not landed yet, and any failure comes back as mail", reported.Submitted)
	}
	if reported.WillBeWoken && !a.json {
		a.warnf("end your turn now, unless you have other work; the answer will come as mail, and wake you")
	}
	if reported.MustAwait && !a.json {
		a.warnf("the answer will be in: parley mail await --thread %s", text.Shell(reported.Receipt.Thread))
	}
	return nil
}
