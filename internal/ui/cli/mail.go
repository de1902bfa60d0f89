package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

const pageSize = 50

func (a *program) mailCommand() *cobra.Command {
	return group("mail", `Send, read and wait for messages

A message is unread until it is acked. At a terminal these commands use the owner's
mailbox; an agent or a script has its own.`, "parley mail inbox --unread\nparley mail reply m12 --ack --body 'Go ahead.'",
		a.sendCommand(), a.inboxCommand(), a.readCommand(), a.ackCommand(), a.replyCommand(),
		a.threadCommand(), a.sentCommand(), a.searchCommand(), a.awaitCommand())
}

func (a *program) printMessage(m mail.Message) { a.linef("%s", m.Labelled(a.app.LabelFor(m))) }

// showMessage prints a message, and then what its reader runs next.
func (a *program) showMessage(flags readingFlags, mailbox app.Mail, m mail.Message) error {
	if a.json {
		return a.result(m, nil)
	}
	afterwards := m
	afterwards.Unread = m.Unread && !*flags.ack
	var next []string
	if m.Unread || m.AsksApproval() {
		var err error
		next, err = mailbox.NextSteps(a.ctx, afterwards)
		if err != nil {
			return err
		}
	}
	a.printMessage(m)
	for _, line := range next {
		a.linef("%s", line)
	}
	return a.flush()
}

// filterFlags adds --after, --thread and --from, and returns what parses --after into f.
func filterFlags(cmd *cobra.Command, f *mail.Filter) func() error {
	after := cmd.Flags().String("after", "", "only what came after this `id`")
	cmd.Flags().StringVar(&f.Thread, "thread", "", "only the thread with this `name`")
	cmd.Flags().StringVar(&f.From, "from", "", "only from this `handle`")
	return func() error {
		if *after == "" {
			return nil
		}
		id, err := mail.ParseID(*after)
		f.After = &id
		return err
	}
}

// mailboxFlag adds --owner.
func mailboxFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("owner", "", "use the mailbox of the owner with this `handle`, or @user for your user's")
}

// repoFlag adds --repo.
func repoFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("repo", "", "only the repository that holds this `directory`")
}

// readerFlags adds --owner and --repo, and returns what gives the mail that they choose.
func (a *program) readerFlags(cmd *cobra.Command) func() app.Mail {
	owner := mailboxFlag(cmd)
	repo := repoFlag(cmd)
	return func() app.Mail { return a.app.Mail(*owner).In(*repo) }
}

func (a *program) inboxCommand() *cobra.Command {
	cmd := leaf("inbox", `List one page of the mailbox, oldest first

With --unread or --after it is the oldest page, and else the newest. A * marks what is unread.`,
		"parley mail inbox --unread\nparley mail inbox --from nightly --limit 10", cobra.NoArgs)
	cmd.Aliases = []string{"list"}
	var f mail.Filter
	var p mail.Page
	mailbox := a.readerFlags(cmd)
	parseFilter := filterFlags(cmd, &f)
	cmd.Flags().BoolVar(&f.Unread, "unread", false, "only what has not been acked")
	countFlag(cmd, &p.Limit, "limit", pageSize, "the size of the page")
	return a.withHub(cmd, func([]string) error {
		if err := parseFilter(); err != nil {
			return err
		}
		l := &listing{program: a, inbox: new(mailbox())}
		p.Excerpts = !a.json
		inbox, err := mailbox().Inbox(a.ctx, f, p, l.show)
		if err != nil {
			return err
		}
		if inbox.Box.Kind == unit.Shell && inbox.Total == 0 && !a.json {
			a.warnf("this is the mailbox of %s; for an owner's, give --owner NAME", inbox.Box.Handle)
		}
		members := fmt.Sprintf(`,"total":%d,"unread":%d`, inbox.Total, inbox.Unread)
		summary := fmt.Sprintf("%s (%d unread)", text.Count(inbox.Total, "message"), inbox.Unread)
		if inbox.Elsewhere > 0 {
			members += fmt.Sprintf(`,"unread_elsewhere":%d`, inbox.Elsewhere)
			summary += fmt.Sprintf(", and %d unread in other repositories", inbox.Elsewhere)
		}
		return l.end(members, summary+l.nextCommand(inbox))
	})
}

// readingFlags are the flags of a command that prints one message, and may then ack it.
type readingFlags struct {
	mailbox func() app.Mail
	ack     *bool
}

func (a *program) addReadingFlags(cmd *cobra.Command) readingFlags {
	return readingFlags{mailbox: a.readerFlags(cmd), ack: cmd.Flags().Bool("ack", false, "ack it once it has been printed")}
}

// readOne prints the message that find gives, with show.
func (a *program) readOne(flags readingFlags, mailbox app.Mail, find func() (mail.Message, error), show mail.Show) error {
	if *flags.ack {
		if err := hasReader(); err != nil {
			return err
		}
	}
	message, err := find()
	if err != nil {
		return err
	}
	if *flags.ack {
		return mailbox.ShowAndAck(a.ctx, message, show)
	}
	return show(message)
}

func (a *program) readCommand() *cobra.Command {
	cmd := leaf("read ID...", "Print messages; without --ack they stay unread", "parley mail read m12", cobra.MinimumNArgs(1))
	cmd.Aliases = []string{"show"}
	flags := a.addReadingFlags(cmd)
	return a.withHub(cmd, a.forEach(func(arg string) error {
		id, err := mail.ParseID(arg)
		if err != nil {
			return err
		}
		mailbox := flags.mailbox()
		if !*flags.ack { // To ack for an owner, the caller has to say so.
			mailbox, err = mailbox.Holding(a.ctx, id)
			if err != nil {
				return err
			}
		}
		find := func() (mail.Message, error) { return mailbox.Read(a.ctx, id) }
		return a.readOne(flags, mailbox, find, func(m mail.Message) error { return a.showMessage(flags, mailbox, m) })
	}))
}

func (a *program) awaitCommand() *cobra.Command {
	cmd := leaf("await", `Print the first unread message that matches, waiting for one if need be

A time-out is exit 7. Inside an agent it comes before the agent's shell tool would end the command.
A message that breaks the schema is printed, is not acked, and is exit 1.`,
		"parley mail await --thread upgrade --timeout 1h --ack", cobra.NoArgs)
	cmd.Aliases = []string{"wait"}
	var f mail.Filter
	var timeout time.Duration
	flags := a.addReadingFlags(cmd)
	parseFilter := filterFlags(cmd, &f)
	readSchema := a.schemaFlag(cmd)
	durationFlag(cmd, &timeout, "timeout", 10*time.Minute, "how long to wait; 0s only looks")
	return a.withHub(cmd, func([]string) error {
		schema, err := readSchema()
		if err != nil {
			return err
		}
		if err := parseFilter(); err != nil {
			return err
		}
		mailbox := flags.mailbox()
		await := func() (message mail.Message, err error) {
			err = a.waitFor(timeout, func(ctx context.Context) (err error) {
				message, err = mailbox.Await(ctx, f)
				return err
			})
			return message, err
		}
		return a.readOne(flags, mailbox, await, func(m mail.Message) error {
			if err := a.showMessage(flags, mailbox, m); err != nil {
				return err
			}
			_, err := schema.Check(m.Body)
			return err
		})
	})
}

func (a *program) ackCommand() *cobra.Command {
	cmd := leaf("ack ID...|--all", `Mark messages as handled

It wakes nobody. One that is already acked is exit 4, unless the calling agent has answered it itself.
An ack decides no request for approval.`, "parley mail ack m12 m13\nparley mail ack --all", nil)
	mailbox := a.readerFlags(cmd)
	all := cmd.Flags().Bool("all", false, "every message that is unread as the command begins")
	cmd.Args = func(_ *cobra.Command, ids []string) error {
		if *all == (len(ids) > 0) {
			return errors.New("give either some ids or --all")
		}
		return nil
	}
	return a.withHub(cmd, func(args []string) error {
		if *all {
			return a.ackAll(mailbox())
		}
		ids, err := mail.ParseIDs(args)
		if err != nil {
			return err
		}
		acked, ackErr := mailbox().Ack(a.ctx, ids)
		if len(acked) == 0 {
			return ackErr
		}
		if err := a.say(object{"acked": acked}, "acked %s", mail.JoinIDs(acked, " ")); err != nil {
			return err
		}
		return ackErr
	})
}

func (a *program) ackAll(mailbox app.Mail) error {
	result, ackErr := mailbox.AckAll(a.ctx)
	if ackErr != nil && len(result.Acked) == 0 {
		return ackErr
	}
	err := a.result(result, func() {
		a.linef("acked %s", text.Count(len(result.Acked), "message"))
		for _, item := range result.Dismissed {
			a.linef("dismissed %s %s: %s", item.Kind, item.Message.ID, text.Line(item.Unit+" "+item.Message.Summary(summaryWidth), summaryWidth))
		}
		if len(result.Undecided) > 0 {
			a.linef("still waiting for a decision: %s; see: parley decision list --pending", mail.JoinIDs(result.Undecided, " "))
		}
	})
	if err != nil {
		return err
	}
	return ackErr
}

func (a *program) threadCommand() *cobra.Command {
	cmd := leaf("thread NAME|ID", "Print a whole conversation", "parley mail thread m12", cobra.ExactArgs(1))
	var p mail.Page
	mailbox := a.readerFlags(cmd)
	countFlag(cmd, &p.Limit, "limit", 0, "only this many of its last messages")
	return a.withHub(cmd, func(args []string) error {
		return a.listMessages(a.printMessage, func(show mail.Show) error { return mailbox().Thread(a.ctx, args[0], p, show) })
	})
}

func (a *program) sentCommand() *cobra.Command {
	cmd := leaf("sent", "List what you sent, and whether each was stored, shown or acked", "parley mail sent --limit 5", cobra.NoArgs)
	var p mail.Page
	mailbox := a.readerFlags(cmd)
	countFlag(cmd, &p.Limit, "limit", pageSize, "the size of the page")
	return a.withHub(cmd, func([]string) error {
		p.Excerpts = !a.json
		return a.listMessages(a.printReceipts, func(show mail.Show) error { return mailbox().Sent(a.ctx, p, show) })
	})
}

func (a *program) searchCommand() *cobra.Command {
	cmd := leaf("search WORDS...", "List the newest messages, sent or received, that hold every word",
		"parley mail search migration staging", cobra.MinimumNArgs(1))
	var p mail.Page
	mailbox := a.readerFlags(cmd)
	countFlag(cmd, &p.Limit, "limit", pageSize, "the size of the page")
	return a.withHub(cmd, func(args []string) error {
		p.Excerpts = !a.json
		words := strings.Join(args, " ")
		return a.listMessages(nil, func(show mail.Show) error { return mailbox().Search(a.ctx, words, p, show) })
	})
}
