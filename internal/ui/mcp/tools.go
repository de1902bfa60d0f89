package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
)

const (
	pageSize = 20
	maxPage  = 200
	// maxWait is less than the time after which a harness gives a tool up.
	maxWait = 50 * time.Second
)

type object = map[string]any

// mailbox is part of the input of each tool that uses one.
type mailbox struct {
	Owner string `json:"owner,omitempty" jsonschema:"act for this owner"`
}

func (m mailbox) client(w *app.App) mail.Client {
	return mail.Client{Hub: w.Hub(), Caller: w.Caller(), Owner: m.Owner}
}

type draft struct {
	Body    string `json:"body"`
	Subject string `json:"subject,omitempty"`
	Thread  string `json:"thread,omitempty"`
	Key     string `json:"key,omitempty" jsonschema:"makes a repeat safe"`
}

func (d draft) mail() mail.Draft {
	return mail.Draft{Body: d.Body, Subject: d.Subject, Thread: d.Thread, Key: d.Key}
}

func limit(asked int) int { return min(max(cmp.Or(asked, pageSize), 1), maxPage) }

func (s *server) addTools() {
	tool(s, "mail_send", "Store a message and wake its recipients. Give to, or reply_to.", adds, send)
	tool(s, "mail_inbox", "List the mailbox, or search it. For a body marked cut, use mail_read.", reads, inbox)
	tool(s, "mail_read", "Read a message by id, or a thread; with neither, wait for the first unread. Acks nothing.", reads, read)
	tool(s, "mail_ack", "Mark messages as handled, once you have acted on them.", adds, ack)
	tool(s, "report", "Give a result, questions or a request for approval to your parent, or else the owner.", adds, report)
	tool(s, "who", "Your handle, and those of the live units.", reads, who)
	tool(s, "status", "Each unit's state, task and mail.", reads, units)
	tool(s, "events", "List the last events, or those after a seq.", reads, events)
	tool(s, "decision_use", "Spend an approval. Go ahead only if this succeeds.", spends, use)
}

func send(ctx context.Context, w *app.App, in struct {
	draft
	mailbox
	To      []string `json:"to,omitempty" jsonschema:"handles, @children or @all"`
	ReplyTo string   `json:"reply_to,omitempty" jsonschema:"a message's id"`
},
) (_ any, err error) {
	if in.ReplyTo != "" && (len(in.To) > 0 || in.Thread != "") {
		return nil, fault.New(fault.Usage, "a reply has its own recipient and thread").WithHint("give reply_to, or else to and thread")
	}
	var sent mail.Sent
	if in.ReplyTo == "" {
		sent, err = in.client(w).Send(ctx, in.To, in.mail())
	} else if sent.ID, err = mail.ParseID(in.ReplyTo); err == nil {
		sent, err = in.client(w).Reply(ctx, sent.ID, in.mail(), false)
	}
	if err != nil {
		return nil, err
	}
	return w.Waker().Announce(ctx, sent), nil
}

func report(ctx context.Context, w *app.App, in struct {
	draft
	Ask    []string `json:"ask,omitempty"`
	Action string   `json:"action,omitempty" jsonschema:"to ask approval for"`
	Target string   `json:"target,omitempty"`
},
) (any, error) {
	d := in.mail()
	d.Request = mail.Request{Ask: in.Ask, Action: in.Action, Target: in.Target}
	sent, err := mailbox{}.client(w).Report(ctx, "", d)
	if err != nil {
		return nil, err
	}
	return w.Waker().Announce(ctx, sent), nil
}

// gather collects a listing.
func gather(into *[]mail.Message) mail.Show {
	*into = []mail.Message{}
	return func(m mail.Message) error {
		*into = append(*into, m)
		return nil
	}
}

func inbox(ctx context.Context, w *app.App, in struct {
	mailbox
	Unread bool   `json:"unread,omitempty"`
	From   string `json:"from,omitempty"`
	Search string `json:"search,omitempty"`
	Limit  int    `json:"limit,omitempty"`
},
) (any, error) {
	var messages []mail.Message
	page := mail.Page{Limit: limit(in.Limit), Brief: true}
	if in.Search != "" && (in.Unread || in.From != "") {
		return nil, fault.New(fault.Usage, "a search takes no filter").WithHint("give search, or else unread and from")
	} else if in.Search != "" {
		err := in.client(w).Search(ctx, in.Search, page, gather(&messages))
		return object{"messages": messages}, err
	}
	_, counts, err := in.client(w).Inbox(ctx, mail.Filter{Unread: in.Unread, From: in.From}, page, gather(&messages))
	return object{"messages": messages, "total": counts.Total, "unread": counts.Unread}, err
}

func read(ctx context.Context, w *app.App, in struct {
	mailbox
	ID     string `json:"id,omitempty"`
	Thread string `json:"thread,omitempty"`
},
) (_ any, err error) {
	var messages []mail.Message
	switch show := gather(&messages); {
	case in.ID != "" && in.Thread != "":
		err = fault.New(fault.Usage, "give id or thread, and not both")
	case in.ID != "":
		var id mail.ID
		if id, err = mail.ParseID(in.ID); err == nil {
			err = in.client(w).Read(ctx, id, false, show)
		}
	case in.Thread != "":
		err = in.client(w).Thread(ctx, in.Thread, mail.Page{Limit: maxPage, Brief: true}, show)
		return object{"messages": messages}, err
	default:
		ctx, cancel := context.WithTimeout(ctx, maxWait)
		defer cancel()
		err = in.client(w).Await(ctx, mail.Filter{}, false, show)
	}
	if err != nil {
		return nil, err
	}
	return messages[0], nil
}

func ack(ctx context.Context, w *app.App, in struct {
	mailbox
	IDs []string `json:"ids"`
},
) (any, error) {
	ids, err := mail.ParseIDs(in.IDs)
	if err != nil || len(ids) == 0 {
		return nil, cmp.Or[error](err, fault.New(fault.Usage, "no id is given"))
	}
	if ids, err = in.client(w).Ack(ctx, ids); err != nil && len(ids) > 0 {
		err = fmt.Errorf("%w; these were acked: %v", err, ids)
	}
	return object{"acked": ids}, err
}

func who(ctx context.Context, w *app.App, _ struct{}) (any, error) {
	var live []unit.Unit
	err := w.Hub().Read(ctx, func(tx *hub.Tx) (err error) {
		live, err = unit.List(tx, unit.OnlyLive)
		return cmp.Or(w.Caller().Known(), err)
	})
	return object{"you": w.Caller().Name(), "handles": unit.Handles(live)}, err
}

func units(ctx context.Context, w *app.App, _ struct{}) (any, error) {
	rows, err := w.Status(ctx, status.Scope{})
	return object{"units": rows}, err
}

func events(ctx context.Context, w *app.App, in struct {
	Type  string `json:"type,omitempty"`
	Task  string `json:"task,omitempty"`
	After *int64 `json:"after,omitempty"`
	Limit int    `json:"limit,omitempty"`
},
) (any, error) {
	if err := w.Caller().Known(); err != nil {
		return nil, err
	}
	all := []event.Event{}
	err := event.List(ctx, w.Hub(), event.Filter{Type: in.Type, Task: in.Task, After: in.After, Limit: limit(in.Limit)}, false, func(page []event.Event) error {
		all = append(all, page...)
		return nil
	})
	return object{"events": all}, err
}

func use(ctx context.Context, w *app.App, in struct {
	ID string `json:"id"`
	decision.Scope
},
) (any, error) {
	id, err := decision.ParseID(in.ID)
	if err != nil {
		return nil, err
	}
	return decision.Desk{Service: w.Waker(), Caller: w.Caller()}.Use(ctx, id, in.Scope)
}
