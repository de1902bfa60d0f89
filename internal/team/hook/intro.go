package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/text"
)

// maxChildList is the most of its children's handles that a model is told, in characters.
const maxChildList = 300

// introduction tells a model with a new context who it is, and what is open.
func introduction(tx *hub.Tx, u unit.Unit, backlog wake.Backlog) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "%s Your handle is %s.", wake.Prefix, u.Handle)
	if u.IsChild() {
		parent, err := unit.Get(tx, u.Parent)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&b, " Your parent is %s, who assigns your work. Ask it with: parley report --ask 'QUESTION'. "+
			"Give it results with: %s.", parent.Handle, mail.ReportCommand)
	}
	if u.Thread != "" && !hasBrief(backlog, u) {
		fmt.Fprintf(&b, " Your brief is in: parley mail thread %s.", text.Shell(u.Thread))
	}

	children, err := unit.Children(tx, u.ID)
	if err != nil {
		return "", err
	}
	if len(children) > 0 {
		handles := text.Cut(strings.Join(unit.Handles(children), ", "), maxChildList)
		fmt.Fprintf(&b, " You have children at work (parley status): %s.", handles)
	}

	decisions, err := decision.Held(tx, u.ID)
	if err != nil {
		return "", err
	}
	if decisions > 0 {
		fmt.Fprintf(&b, " You hold %s: parley decision list.", text.Count(decisions, "unspent decision"))
	}
	return b.String() + "\n", nil
}

// hasBrief reports whether a unit's brief, which is the message that its thread is named for, is about to be shown.
func hasBrief(backlog wake.Backlog, u unit.Unit) bool {
	return slices.ContainsFunc(backlog.News, func(news mail.News) bool {
		return slices.ContainsFunc(news.Messages, func(m mail.Message) bool { return m.ID.String() == u.Thread })
	})
}
