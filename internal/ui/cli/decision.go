package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/text"
)

// scopeWidth is how many characters of a scope a result shows.
const scopeWidth = 300

func (a *program) decisionCommand() *cobra.Command {
	return group("decision", `Record, pass on and spend a person's approvals

Mail carries no authority. A decision does: it allows one action on one target, once.`,
		"parley decision list --pending\nparley decision approve m12",
		a.issueCommand(),
		a.answerCommand("approve", "Approve a request, and wake the asker", "allowed", (*app.App).Approve),
		a.answerCommand("deny", "Deny a request, and wake the asker", "denied", (*app.App).Deny),
		a.relayCommand(), a.useCommand(), a.listDecisionsCommand(), a.showDecisionCommand(), a.revokeCommand())
}

func (a *program) showDecisionCommand() *cobra.Command {
	cmd := leaf("show ID...", "Print a decision's whole record", "parley decision show d3", cobra.MinimumNArgs(1))
	return a.onDecision(cmd, func(id decision.ID) error {
		d, err := a.app.Decision(a.ctx, id)
		if err != nil {
			return err
		}
		return a.result(d, func() { a.printRecord(d) })
	})
}

func (a *program) revokeCommand() *cobra.Command {
	cmd := leaf("revoke ID...", "End a decision that has not been spent", "parley decision revoke d3", cobra.MinimumNArgs(1))
	return a.onDecision(cmd, func(id decision.ID) error {
		d, err := a.app.RevokeDecision(a.ctx, id)
		if err != nil {
			return err
		}
		return a.say(d, "%s is revoked: %s", d.ID, text.Line(d.Scope.String(), scopeWidth))
	})
}

// onDecision makes cmd run fn on each decision that its arguments name.
func (a *program) onDecision(cmd *cobra.Command, fn func(decision.ID) error) *cobra.Command {
	return a.withHub(cmd, a.forEach(func(arg string) error {
		id, err := decision.ParseID(arg)
		if err != nil {
			return err
		}
		return fn(id)
	}))
}

func (a *program) sayDecided(r app.Decided, err error) error {
	if err != nil {
		return err
	}
	a.warnOfDeliveries(r.Deliveries)
	return a.say(r, "%s is %s: %s; told %s", r.ID, r.State, text.Line(r.Scope.String(), scopeWidth), deliverySummary(r.Deliveries))
}

func (a *program) printRecord(d decision.Decision) {
	a.linef("%s is %s, and held by %s until %s", d.ID, d.State, d.Holder, d.ExpiresAt)
	if d.Repository != "" {
		a.linef("Repository: %s", text.Clean(d.Repository.Path()))
	}
	if d.Commit != "" {
		a.linef("Commit: %s", text.Clean(d.Commit))
	}
	if d.Words == "" {
		a.linef("The person decided in %s.", d.Place)
	} else {
		a.linef("In %s the person said:\n%s", d.Place, text.Quote(d.Words))
	}
	var rows [][]string
	for _, hop := range d.Hops {
		rows = append(rows, []string{hop.At, string(hop.Step), hop.By, hop.To, hop.String()})
	}
	a.tableOr("", []string{"AT", "STEP", "BY", "TO", "SCOPE"}, rows)
}

// scopeFlag adds the flag for one part of a scope.
func scopeFlag(cmd *cobra.Command, into *string, name string) {
	cmd.Flags().StringVar(into, name, "", "the one `"+name+"` that is allowed")
}

func scopeFlags(cmd *cobra.Command, s *decision.Scope) {
	scopeFlag(cmd, &s.Action, "action")
	scopeFlag(cmd, &s.Target, "target")
	scopeFlag(cmd, &s.Revision, "revision")
}

// grantFlags adds --ttl and --words, and returns what reads the words into g.
func (a *program) grantFlags(cmd *cobra.Command, g *decision.Grant) func() error {
	durationFlag(cmd, &g.TTL, "ttl", decision.DefaultTTL, "how long it lasts")
	words := a.textFlag(cmd, "words", "", "your `words`, for the record; a session records the person's prompt instead")
	return func() (err error) {
		g.Words, err = words.one()
		return err
	}
}

func (a *program) issueCommand() *cobra.Command {
	cmd := leaf("issue --to UNIT --action A --target T", `Record a person's approval for a unit

A person may, at a terminal. So may a session that they type into, once, when the whole of their
last prompt there is "approve ACTION TARGET". A target that ends in / covers the paths below it.`,
		"parley decision issue --to deployer --action deploy --target staging --words 'Ship it to staging.'", cobra.NoArgs)
	var g decision.Grant
	to := cmd.Flags().String("to", "", "the `unit` that is to hold it")
	readWords := a.grantFlags(cmd, &g)
	scopeFlags(cmd, &g.Scope)
	return a.withHub(cmd, func([]string) error {
		if err := readWords(); err != nil {
			return err
		}
		return a.sayDecided(a.app.IssueDecision(a.ctx, *to, g))
	})
}

func (a *program) answerCommand(name, help, outcome string, answer app.Answer) *cobra.Command {
	cmd := leaf(name+" MESSAGE...", help, "parley decision "+name+" m12", cobra.MinimumNArgs(1))
	var g decision.Grant
	readWords := a.grantFlags(cmd, &g)
	cmd.Flags().StringVar(&g.Revision, "revision", "", "the one `revision` that is "+outcome)
	return a.withHub(cmd, func(args []string) error {
		if err := readWords(); err != nil {
			return err
		}
		return a.forEach(func(arg string) error {
			id, err := mail.ParseID(arg)
			if err != nil {
				return err
			}
			return a.sayDecided(answer(a.app, a.ctx, id, g))
		})(args)
	})
}

func (a *program) relayCommand() *cobra.Command {
	cmd := leaf("relay ID --to CHILD", "Move a decision to your own child, as it is or narrower",
		"parley decision relay d3 --to fixer --target src/parser --ttl 1h", cobra.ExactArgs(1))
	var g decision.Grant
	to := cmd.Flags().String("to", "", "the `child` that is to hold it")
	scopeFlag(cmd, &g.Target, "target")
	scopeFlag(cmd, &g.Revision, "revision")
	durationFlag(cmd, &g.TTL, "ttl", 0, "how long it lasts, if less than is left")
	return a.onDecision(cmd, func(id decision.ID) error { return a.sayDecided(a.app.RelayDecision(a.ctx, id, *to, g)) })
}

func (a *program) useCommand() *cobra.Command {
	cmd := leaf("use ID --action A --target T", `Spend a decision; go ahead only on exit 0

It succeeds once, for the holder, in scope and in time, in its repository, and at the commit that
its request showed. Spent is exit 4, and any other refusal 5.`,
		"parley decision use d3 --action deploy --target staging && ./deploy.sh", cobra.ExactArgs(1))
	var s decision.Scope
	scopeFlags(cmd, &s)
	return a.onDecision(cmd, func(id decision.ID) error {
		d, err := a.app.UseDecision(a.ctx, id, s)
		if err != nil {
			return err
		}
		return a.say(d, "%s is spent: %s\nGo ahead with that, once.", d.ID, text.Line(d.Scope.String(), scopeWidth))
	})
}

func (a *program) listDecisionsCommand() *cobra.Command {
	cmd := leaf("list", "List the decisions, and the requests that wait for one", "parley decision list --pending", cobra.NoArgs)
	var f decision.Filter
	cmd.Flags().BoolVar(&f.OnlyLive, "pending", false, "of the decisions, only those that can still be spent")
	countFlag(cmd, &f.Limit, "limit", pageSize, "the most of each to list")
	return a.withHub(cmd, func([]string) error {
		list, err := a.app.Decisions(a.ctx, f)
		if err != nil {
			return err
		}
		return a.result(object{"decisions": orEmpty(list.Decisions), "requests": orEmpty(list.Requests)}, func() { a.printDecisions(list) })
	})
}

func (a *program) printDecisions(list app.DecisionList) {
	var rows [][]string
	for _, d := range list.Decisions {
		left := ""
		if d.State == decision.Live {
			left = text.Age(time.Until(d.ExpiresAt.UTC()))
		}
		rows = append(rows, []string{d.ID.String(), string(d.State), d.Holder, left, d.Scope.String()})
	}
	for _, m := range list.Requests {
		rows = append(rows, []string{m.ID.String(), "requested", m.Sender(), "", m.Action + " " + m.Target})
	}
	a.tableOr("no decisions, and no requests", []string{"ID", "STATE", "UNIT", "LEFT", "SCOPE"}, rows)
}
