package mcp

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
)

// mailboxInput is part of the input of each tool that uses a mailbox.
type mailboxInput struct {
	Owner string `json:"owner,omitempty" jsonschema:"act for this owner"`
}

// draftInput is part of the input of each tool that stores a message.
type draftInput struct {
	Body    string `json:"body"`
	Subject string `json:"subject,omitempty"`
	Thread  string `json:"thread,omitempty"`
	Key     string `json:"key,omitempty" jsonschema:"makes a repeat safe"`
}

func (in draftInput) draft() mail.Draft {
	return mail.Draft{Body: in.Body, Subject: in.Subject, Thread: in.Thread, Key: in.Key}
}

type sendInput struct {
	draftInput
	mailboxInput
	To      []string `json:"to,omitempty" jsonschema:"handles, @children or @all"`
	ReplyTo string   `json:"reply_to,omitempty" jsonschema:"a message's id"`
}

func send(ctx context.Context, a *app.App, in sendInput) (any, error) {
	if in.ReplyTo == "" {
		return a.Mail(in.Owner).Send(ctx, in.To, in.draft())
	}
	if len(in.To) > 0 || in.Thread != "" {
		return nil, fault.New(fault.Usage, "a reply has its own recipient and thread").WithHint("give reply_to, or else to and thread")
	}
	id, err := mail.ParseID(in.ReplyTo)
	if err != nil {
		return nil, err
	}
	return a.Mail(in.Owner).Reply(ctx, id, in.draft(), app.ReplyOptions{})
}

type reportInput struct {
	draftInput
	Ask    []string `json:"ask,omitempty"`
	Action string   `json:"action,omitempty" jsonschema:"to ask approval for"`
	Target string   `json:"target,omitempty"`
}

func report(ctx context.Context, a *app.App, in reportInput) (any, error) {
	draft := in.draft()
	draft.Request = mail.Request{Ask: in.Ask, Action: in.Action, Target: in.Target}
	reported, err := a.Report(ctx, app.Report{Draft: draft})
	if err != nil {
		return nil, err
	}
	if reported.Returned != nil {
		return reported.Returned, nil
	}
	return reported.Receipt, nil
}

type inboxInput struct {
	mailboxInput
	Unread bool   `json:"unread,omitempty"`
	From   string `json:"from,omitempty"`
	Search string `json:"search,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

func inbox(ctx context.Context, a *app.App, in inboxInput) (any, error) {
	messages := mail.List{}
	page := mail.Page{Limit: pageLimit(in.Limit), Excerpts: true}
	if in.Search == "" {
		box, err := a.Mail(in.Owner).Inbox(ctx, mail.Filter{Unread: in.Unread, From: in.From}, page, messages.Add)
		return object{"messages": messages, "total": box.Total, "unread": box.Unread, "unread_elsewhere": box.Elsewhere}, err
	}
	if in.Unread || in.From != "" {
		return nil, fault.New(fault.Usage, "a search takes no filter").WithHint("give search, or else unread and from")
	}
	err := a.Mail(in.Owner).Search(ctx, in.Search, page, messages.Add)
	return object{"messages": messages}, err
}

type readInput struct {
	mailboxInput
	ID     string `json:"id,omitempty"`
	Thread string `json:"thread,omitempty"`
}

func read(ctx context.Context, a *app.App, in readInput) (any, error) {
	mailbox := a.Mail(in.Owner)
	switch {
	case in.ID != "" && in.Thread != "":
		return nil, fault.New(fault.Usage, "give id or thread, and not both")
	case in.ID != "":
		id, err := mail.ParseID(in.ID)
		if err != nil {
			return nil, err
		}
		return mailbox.Read(ctx, id)
	case in.Thread != "":
		messages := mail.List{}
		err := mailbox.Thread(ctx, in.Thread, mail.Page{Limit: maxPage, Excerpts: true}, messages.Add)
		return object{"messages": messages}, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	return mailbox.Await(ctx, mail.Filter{})
}

type ackInput struct {
	mailboxInput
	IDs []string `json:"ids"`
}

func ack(ctx context.Context, a *app.App, in ackInput) (any, error) {
	ids, err := mail.ParseIDs(in.IDs)
	if err != nil {
		return nil, err
	}
	acked, err := a.Mail(in.Owner).Ack(ctx, ids)
	if err != nil && len(acked) > 0 {
		return nil, fmt.Errorf("%w; these were acked: %v", err, acked)
	}
	return object{"acked": acked}, err
}
