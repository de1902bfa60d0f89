package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// clientFlag adds --owner, and returns what makes the caller's mail client.
func (a *program) clientFlag(cmd *cobra.Command, usage string) func() mail.Client {
	owner := cmd.Flags().String("owner", "", usage)
	return func() mail.Client {
		return mail.Client{Hub: a.app.Hub(), Caller: a.caller(), Owner: *owner}
	}
}

const actForOwner = "use the mailbox of the owner with this `handle`"

// draftFlags adds the flags of a message, and returns what reads them into d.
func (a *program) draftFlags(cmd *cobra.Command, d *mail.Draft) func() error {
	cmd.Flags().StringVar(&d.Subject, "subject", "", "one `line` that says what it is about")
	cmd.Flags().StringVar(&d.Key, "key", "", "a `name` that makes it safe to repeat: the second send stores nothing")
	cmd.Flags().BoolVar(&d.Quiet, "no-nudge", false, "store it, and wake nobody")
	body := a.textFlag(cmd, "body", "", "the `text`, in single quotes")
	return func() (err error) {
		d.Body, err = body.one()
		return err
	}
}

func (a *program) sendCommand() *cobra.Command {
	cmd := leaf("send --to HANDLE --body TEXT", `Store a message, then wake its recipients

Exit 0 means that the message is on disk. A doorbell that is not confirmed is a
warning, and the message waits.`,
		"parley mail send --to reviewer --subject 'Ready' --body 'See branch parley/fix.'\nparley mail send --to @children --body-file notes.md", cobra.NoArgs)
	var d mail.Draft
	client, read := a.clientFlag(cmd, "send as the owner with this `handle`"), a.draftFlags(cmd, &d)
	to := cmd.Flags().StringArray("to", nil, "a `handle`, @children or @all; may be repeated")
	cmd.Flags().StringVar(&d.Thread, "thread", "", "the thread's `name`; any will do")
	_ = cmd.RegisterFlagCompletionFunc("to", a.completeHandles)
	return a.connected(cmd, func([]string) error {
		if err := read(); err != nil {
			return err
		}
		return a.announce(client().Send(a.ctx, *to, d))
	})
}

func (a *program) replyCommand() *cobra.Command {
	cmd := leaf("reply ID --body TEXT", "Answer a message on its thread", "parley mail reply m12 --ack --body 'Yes, use staging.'", cobra.ExactArgs(1))
	var d mail.Draft
	client, read := a.clientFlag(cmd, actForOwner), a.draftFlags(cmd, &d)
	ack := cmd.Flags().Bool("ack", false, "ack the message too: both or neither")
	return a.connected(cmd, func(args []string) error {
		id, err := mail.ParseID(args[0])
		if err := cmp.Or(err, read()); err != nil {
			return err
		}
		return a.announce(client().Reply(a.ctx, id, d, *ack))
	})
}

// announce rings for a message that has been stored, and says how that went.
func (a *program) announce(sent mail.Sent, err error) error {
	if err != nil {
		return err
	}
	receipt := a.app.Waker().Announce(a.ctx, sent)
	verb := map[bool]string{false: "sent", true: "already sent as"}[sent.Repeated]
	if err := a.say(receipt, "%s %s on thread %s to %s", verb, sent.ID, sent.Thread, a.deliveries(receipt.Deliveries)); err != nil {
		return fault.New(fault.Failed, "the message is stored as %s, but %w", sent.ID, err).WithHint("do not send it again")
	}
	return nil
}

// deliveries warns of what went wrong with the doorbells, and sums them up.
func (a *program) deliveries(outcomes []wake.Outcome) string {
	var parts []string
	for _, o := range outcomes {
		if o.Warning != "" {
			a.warnf("warning: %s", o.Warning)
		}
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s (%s)", o.To, o.Status), " (skipped)"))
	}
	return strings.Join(parts, ", ")
}

func (a *program) reportCommand() *cobra.Command {
	cmd := leaf("report --body TEXT", `Give a result or a question to whoever collects yours

A child's report goes to its parent, on the thread of its brief. A one-shot unit's is
printed, as its return value. Any other goes to the owner, and a later run finds the
answer in its mail or on the thread. A request for approval always reaches the owner too.`,
		`parley report --subject 'Nightly build' --body-file summary.txt
parley report --body 'Two fixes would do.' --ask 'May the API change?' --thread upgrade
parley report --action deploy --target staging --body 'The tests pass.'`, cobra.NoArgs)
	var d mail.Draft
	client, read := a.clientFlag(cmd, "the `handle` of the owner, if there are several"), a.draftFlags(cmd, &d)
	questions := a.textFlag(cmd, "ask", "", "a `question` to be answered; may be repeated")
	cmd.Flags().StringVar(&d.Action, "action", "", "ask approval for this `action`")
	cmd.Flags().StringVar(&d.Target, "target", "", "the `target` of that action")
	cmd.Flags().StringVar(&d.Thread, "thread", "", "the thread's `name`; any will do")
	to := cmd.Flags().String("report-to", "", "send it to this `handle` instead")
	return local(cmd, func([]string) (err error) {
		unreachable := a.connect()
		if d.Ask, err = questions.all(); err == nil {
			err = read()
		}
		if err != nil {
			return err
		}
		if err := d.Check(); err != nil {
			return err
		}
		if a.caller().Self.Kind == unit.OneShot {
			a.json = true
			return a.result(client().Return(a.ctx, d), nil)
		}
		var sent mail.Sent
		if err = unreachable; err == nil {
			sent, err = client().Report(a.ctx, *to, d)
		}
		if err != nil {
			fenced, _ := mail.Message{Subject: d.Subject, Body: d.Body, Request: d.Request}.Fenced(8 * mail.MaxBody)
			_ = a.say(d.Packet(), "This report was NOT delivered:\n%s", fenced) // The error is the greater news.
			return err
		}
		if err := a.announce(sent, nil); err != nil || a.json || len(d.Ask) == 0 && d.Action == "" || a.caller().Self.Kind == unit.Session {
			return err
		}
		a.warnf("the answer will be in: parley mail await --thread %s", text.Shell(sent.Thread))
		return nil
	})
}
