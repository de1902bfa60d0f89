package top

import (
	"cmp"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/task"
)

// action is what a key does to the selected entry. Of those with one key, the first that applies is taken.
type action struct {
	binding key.Binding
	applies func(entry) bool
	begin   func(*model, entry) tea.Cmd
	// explanation is for the help.
	explanation string
}

// actions are in the order of the footer.
func actions() []action {
	return []action{
		{bind("y", "allow"), canAnswer, (*model).allow, "Allow what a dialog asks, this once"},
		{bind("n", "deny"), canAnswer, (*model).denyDialog, "Deny it, with a reason if you like"},
		{bind("y", "approve"), canApprove, (*model).approve, "Approve a request"},
		{bind("n", "deny"), canDecide, (*model).denyRequest, "Deny a request, with a reason if you like"},
		{bind("r", "reply"), canReply, (*model).reply, "Reply, and ack. A reply approves nothing."},
		{bind("R", "retry"), canRetry, (*model).retry, "Make a stuck task ready again"},
		{bind("R", "resume"), canResume, (*model).resume, "Resume an agent that has exited"},
		{bind("a", "ack"), canAck, (*model).ack, "Ack: mark a message as dealt with"},
		{bind("f", "pane"), entry.hasPane, (*model).focus, "Jump to the agent's pane"},
		{bind("d", "diff"), entry.hasWork, (*model).toggleDiff, "Show or hide the diff of its work"},
		{bind("L", "land"), entry.hasWork, (*model).land, "Land its work, after showing the commands that will run"},
		{bind("m", "nudge"), canNudge, (*model).nudge, "Nudge the agent with an order"},
		{bind("i", "interrupt"), canInterrupt, (*model).interrupt, "Interrupt its turn, with a new order if you like"},
		{bind("x", "close"), canClose, (*model).closeAgent, "Close it. Work that is not saved stops that."},
	}
}

// opensForm has the keys of the actions after which a person goes on to type.
var opensForm = key.NewBinding(key.WithKeys("n", "r", "m", "i"))

func canAnswer(e entry) bool { return e.dialog != nil && e.dialog.Answerable }

func canDecide(e entry) bool { return e.isPending && e.message != nil }

func canApprove(e entry) bool { return canDecide(e) && (e.item == nil || e.item.Approvable) }

func canReply(e entry) bool { return e.message != nil && e.dialog == nil }

func canAck(e entry) bool { return canReply(e) && e.message.Unread }

func canRetry(e entry) bool { return e.taskState == task.Stuck }

func canResume(e entry) bool {
	return e.taskState == "" && e.agent != nil && e.agent.Kind == unit.Session && e.agent.State == unit.Exited
}

func canNudge(e entry) bool { return e.isLiveSession() && e.dialog == nil }

func canInterrupt(e entry) bool {
	return e.isLiveSession() && (e.agent.State == unit.Busy || e.agent.State == unit.Unknown)
}

// canClose takes in a failed job that has no notice to ack.
func canClose(e entry) bool {
	isBareFailure := e.item != nil && e.item.Kind == attention.FailedJob && e.message == nil
	return e.agent != nil && (e.agent.IsOpen || isBareFailure)
}

// act does what a key means for the selected entry, unless that has only just come under the cursor.
func (m *model) act(k tea.KeyPressMsg) tea.Cmd {
	e := m.list().selected()
	begin := m.actionFor(k, e)
	switch {
	case begin != nil && m.now().Sub(m.selectionChangedAt) >= reactionTime:
		return begin(m, e)
	case begin != nil:
		m.notice = "The list changed just then, so nothing was done."
	case slices.ContainsFunc(actions(), func(a action) bool { return key.Matches(k, a.binding) }):
		m.notice = k.String() + " does nothing here. The keys that do are below."
	}
	if key.Matches(k, opensForm) {
		m.ignoreTyping()
	}
	return nil
}

func (m *model) actionFor(k tea.KeyPressMsg, e entry) func(*model, entry) tea.Cmd {
	if key.Matches(k, keys.enter) && e.id != "" {
		if m.current == agentsView && e.agent.Pane != "" {
			return (*model).focus
		}
		return (*model).read
	}
	for _, a := range actions() {
		if key.Matches(k, a.binding) && a.applies(e) {
			return a.begin
		}
	}
	return nil
}

func (m *model) read(entry) tea.Cmd {
	m.isZoomed = true
	return nil
}

func (m *model) toggleDiff(e entry) tea.Cmd {
	if m.wantsDiff(e) {
		m.diffOf = ""
	} else {
		m.diffOf = e.id
	}
	return nil
}

func withWarning(result, warning string) string { return strings.TrimSpace(result + "\n" + warning) }

func withDeliveries(result string, outcomes []wake.Outcome) string {
	parts := []string{result}
	for _, o := range outcomes {
		parts = append(parts, cmp.Or(o.Warning, "told "+o.To))
	}
	return strings.Join(parts, "; ")
}
