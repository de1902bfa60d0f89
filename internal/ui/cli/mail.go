package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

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

// listing prints messages as they come, so that only one body is held at a time.
type listing struct {
	*program
	asText func(mail.Message)
	count  int
}

func (l *listing) show(m mail.Message) error {
	if l.count++; !l.json {
		l.asText(m)
		return nil
	}
	fmt.Fprint(l.out, map[bool]string{true: `{"messages":[`, false: ","}[l.count == 1])
	encode(l.out, m)
	return nil
}

// end closes the listing, with more JSON members or a last line of text.
func (l *listing) end(err error, members, summary string) error {
	switch {
	case err != nil:
		return err
	case !l.json:
		l.linef("%s", cmp.Or(summary, text.Count(l.count, "message")))
	case l.count == 0:
		l.linef(`{"messages":[]%s}`, members)
	default:
		l.linef(`]%s}`, members)
	}
	return l.flush()
}

func age(m mail.Message) string { return text.Age(time.Since(m.SentAt.UTC())) }

func (a *program) printSummary(m mail.Message) {
	a.linef("%s%s  %s  %s  %s", m.ID, map[bool]string{true: "*"}[m.Unread], age(m), m.Sender(), m.Summary(80))
}

func (a *program) printMessage(m mail.Message) { a.linef("%s", m) }

// afterFlag adds --after, and returns what reads it into f.
func afterFlag(cmd *cobra.Command, f *mail.Filter) func() error {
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

func (a *program) inboxCommand() *cobra.Command {
	cmd := leaf("inbox", `List one page of the mailbox, oldest first

With --unread or --after it is the oldest page, and else the newest. A * marks what is unread.`,
		"parley mail inbox --unread\nparley mail inbox --from nightly --limit 10", cobra.NoArgs)
	var f mail.Filter
	var p mail.Page
	client, read := a.clientFlag(cmd, actForOwner), afterFlag(cmd, &f)
	cmd.Flags().BoolVar(&f.Unread, "unread", false, "only what has not been acked")
	countFlag(cmd, &p.Limit, "limit", pageSize, "the size of the page")
	return a.connected(cmd, func([]string) error {
		if err := read(); err != nil {
			return err
		}
		l := &listing{program: a, asText: a.printSummary}
		p.Brief = !a.json
		box, counts, err := client().Inbox(a.ctx, f, p, l.show)
		if err == nil && box.Kind == unit.Shell && counts.Total == 0 && !a.json {
			a.warnf("this is the mailbox of %s; for an owner's, give --owner NAME", box.Handle)
		}
		return l.end(err, fmt.Sprintf(`,"total":%d,"unread":%d`, counts.Total, counts.Unread),
			fmt.Sprintf("%s (%d unread)", text.Count(counts.Total, "message"), counts.Unread))
	})
}

// showing returns what prints one message, for a command that may then ack it.
func (a *program) showing(ack bool) (mail.Show, error) {
	show := func(m mail.Message) error { return a.result(m, func() { a.printMessage(m) }) }
	if ack {
		return show, hasReader()
	}
	return show, nil
}

func (a *program) readCommand() *cobra.Command {
	cmd := leaf("read ID", "Print a message; without --ack it stays unread", "parley mail read m12", cobra.ExactArgs(1))
	client := a.clientFlag(cmd, actForOwner)
	ack := cmd.Flags().Bool("ack", false, "ack it once it has been printed")
	return a.connected(cmd, func(args []string) error {
		id, err := mail.ParseID(args[0])
		show, unseen := a.showing(*ack)
		if err := cmp.Or(err, unseen); err != nil {
			return err
		}
		return client().Read(a.ctx, id, *ack, show)
	})
}

func (a *program) awaitCommand() *cobra.Command {
	cmd := leaf("await", `Print the first unread message that matches, waiting for one if need be

A time-out is exit 7. A message that breaks the schema is printed, is not acked, and is exit 1.`,
		"parley mail await --thread upgrade --timeout 1h --ack", cobra.NoArgs)
	var f mail.Filter
	var timeout time.Duration
	client, read, readSchema := a.clientFlag(cmd, actForOwner), afterFlag(cmd, &f), a.schemaFlag(cmd)
	ack := cmd.Flags().Bool("ack", false, "ack it once it has been printed")
	durationFlag(cmd, &timeout, "timeout", 10*time.Minute, "how long to wait; 0s only looks")
	return a.connected(cmd, func([]string) error {
		schema, err := readSchema()
		show, unseen := a.showing(*ack)
		if err := cmp.Or(err, unseen, read()); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(a.ctx, timeout)
		defer cancel()
		return client().Await(ctx, f, *ack, func(m mail.Message) error {
			_, broken := schema.Check(m.Body)
			return cmp.Or(show(m), broken)
		})
	})
}

func (a *program) ackCommand() *cobra.Command {
	cmd := leaf("ack ID...", `Mark messages as handled

Nothing else does, and it wakes nobody. One that is already acked is exit 4.`, "parley mail ack m12 m13", cobra.MinimumNArgs(1))
	client := a.clientFlag(cmd, actForOwner)
	return a.connected(cmd, func(args []string) error {
		ids, err := mail.ParseIDs(args)
		if err != nil {
			return err
		}
		acked, err := client().Ack(a.ctx, ids)
		if len(acked) == 0 {
			return err
		}
		return cmp.Or(a.say(object{"acked": acked}, "acked %s", strings.Trim(fmt.Sprint(acked), "[]")), err)
	})
}

func (a *program) threadCommand() *cobra.Command {
	cmd := leaf("thread NAME|ID", "Print a whole conversation", "parley mail thread m12", cobra.ExactArgs(1))
	var p mail.Page
	client := a.clientFlag(cmd, actForOwner)
	countFlag(cmd, &p.Limit, "limit", 0, "only this many of its last messages")
	return a.connected(cmd, func(args []string) error {
		l := &listing{program: a, asText: a.printMessage}
		return l.end(client().Thread(a.ctx, args[0], p, l.show), "", "")
	})
}

func (a *program) sentCommand() *cobra.Command {
	cmd := leaf("sent", "List what you sent, and whether each was stored, shown or acked", "parley mail sent --limit 5", cobra.NoArgs)
	var p mail.Page
	client := a.clientFlag(cmd, actForOwner)
	countFlag(cmd, &p.Limit, "limit", pageSize, "the size of the page")
	return a.connected(cmd, func([]string) error {
		l := &listing{program: a, asText: func(m mail.Message) {
			var receipts []string
			for _, r := range m.Receipts {
				receipts = append(receipts, r.To+" ("+r.Status+")")
			}
			a.linef("%s  %s  to %s  %s", m.ID, age(m), strings.Join(receipts, ", "), m.Summary(80))
		}}
		p.Brief = !a.json
		return l.end(client().Sent(a.ctx, p, l.show), "", "")
	})
}

func (a *program) searchCommand() *cobra.Command {
	cmd := leaf("search WORDS...", "List the newest messages, sent or received, that hold every word", "parley mail search migration staging", cobra.MinimumNArgs(1))
	var p mail.Page
	client := a.clientFlag(cmd, actForOwner)
	countFlag(cmd, &p.Limit, "limit", pageSize, "the size of the page")
	return a.connected(cmd, func(args []string) error {
		l := &listing{program: a, asText: a.printSummary}
		p.Brief = !a.json
		return l.end(client().Search(a.ctx, strings.Join(args, " "), p, l.show), "", "")
	})
}
