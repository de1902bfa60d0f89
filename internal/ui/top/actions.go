package top

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/wake"
)

// actions makes the commands that read the hub and act on it. They run apart from Update.
type actions struct {
	ctx       context.Context
	app       *app.App
	dashboard app.Dashboard
}

func (a actions) load(search string) loadedMsg {
	snapshot, err := a.dashboard.Load(a.ctx, search)
	return loadedMsg{snapshot: snapshot, err: err}
}

func (a actions) read(id mail.ID) tea.Cmd {
	return func() tea.Msg {
		message, err := a.dashboard.Mail.Read(a.ctx, id)
		if err != nil {
			return doneMsg(err.Error())
		}
		return openedMsg(message)
	}
}

func (a actions) ack(id mail.ID) tea.Cmd {
	return func() tea.Msg {
		if _, err := a.dashboard.Mail.Ack(a.ctx, []mail.ID{id}); err != nil {
			return doneMsg(err.Error())
		}
		return doneMsg("acked " + id.String())
	}
}

func (a actions) focus(name string) tea.Cmd {
	return func() tea.Msg {
		focused, err := a.app.Focus(a.ctx, name)
		if err != nil {
			return doneMsg(err.Error())
		}
		if !focused.Shown {
			return doneMsg("to see it: " + focused.Attach)
		}
		return doneMsg("showing " + focused.Handle)
	}
}

func (a actions) reply(to mail.Message, body string) tea.Cmd {
	return func() tea.Msg {
		receipt, err := a.dashboard.Reply(a.ctx, to, body)
		if err != nil {
			return doneMsg(fmt.Sprintf("not sent (%v): %s", err, body))
		}
		return withDeliveries("sent "+receipt.ID.String(), receipt.Deliveries)
	}
}

func (a actions) decide(request mail.ID, answer app.Answer) tea.Cmd {
	return func() tea.Msg {
		decided, err := answer(a.app, a.ctx, request, decision.Grant{TTL: decision.DefaultTTL})
		if err != nil {
			return doneMsg(strings.TrimSuffix(err.Error()+"; "+fault.From(err).Hint, "; "))
		}
		return withDeliveries(fmt.Sprintf("%s is %s", decided.ID, decided.State), decided.Deliveries)
	}
}

func withDeliveries(result string, outcomes []wake.Outcome) doneMsg {
	parts := []string{result}
	for _, o := range outcomes {
		parts = append(parts, cmp.Or(o.Warning, "told "+o.To))
	}
	return doneMsg(strings.Join(parts, "; "))
}
