package attention

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/task"
)

// maxSummary is how many characters a summary may have.
const maxSummary = 300

// candidate is an item, with the owners that it belongs to. The zero candidate needs nobody.
type candidate struct {
	Item
	owners []unit.ID
}

func (s *state) candidates() []candidate {
	var all []candidate
	add := func(c candidate) {
		if c.Kind != "" {
			c.Summary = text.Line(c.Summary, maxSummary)
			all = append(all, c)
		}
	}
	for _, u := range s.troubled {
		add(s.ofUnit(u))
		add(s.failedJob(u))
	}
	for _, id := range s.waiting {
		add(s.ofMessage(s.messages[id]))
	}
	for _, t := range s.tasks {
		add(s.ofTask(t))
	}
	return all
}

// command writes a parley command for a shell.
func command(args ...string) string { return "parley " + text.Command(args) }

func (s *state) ofUnit(u unit.Unit) candidate {
	c := candidate{owners: s.ownersOf(u.ID)}
	c.Item = Item{Unit: u.Handle, UnitID: u.ID, Repository: u.Repository, Since: u.Since(), Task: s.taskHeldBy[u.ID]}
	switch {
	case u.State() == unit.Blocked:
		return s.openDialog(c, u)
	case u.IsChild() && u.Exit().Reason == unit.ExitCrashed:
		return s.crash(c, u)
	}
	return candidate{}
}

func (s *state) openDialog(c candidate, u unit.Unit) candidate {
	d := s.dialogs[u.ID]
	c.Kind = Dialog
	c.ID = "dialog-" + d.ID
	c.Dialog = &d
	masked := d.Masked()
	c.Summary = masked.Gist()
	if d.Detail == "" {
		c.Summary = "it waits at a dialog"
	}
	switch {
	case !d.Answerable:
		c.Next = command("unit", "focus", u.Handle)
	case masked.Detail != d.Detail: // What looks like a key may be a command, so it has to be shown first.
		c.Next = command("unit", "answer", u.Handle, "allow")
	default:
		c.Next = command("unit", "answer", u.Handle, "allow", "--dialog", d.ID)
	}
	if d.Answerable {
		c.Deny = command("unit", "answer", u.Handle, "deny", "--dialog", d.ID)
	}
	return c
}

func (s *state) crash(c candidate, u unit.Unit) candidate {
	// The conductor lands what its worker has submitted, and a stuck task is an item itself.
	isPastItsWorker := func(t task.Task) bool { return t.Holder.ID == u.ID && t.Conducted && t.State != task.Working }
	c.Message = s.standingNotice(u)
	if c.Message == nil || s.findTask(isPastItsWorker).Key != 0 {
		return candidate{}
	}
	c.Kind = Crash
	c.ID = c.Message.ID.String()
	c.Summary = "it crashed" + withStatus(u.Exit())
	// By its id, since another unit may have taken its handle.
	c.Next = command("unit", "resume", u.ID.String())
	return c
}

func withStatus(exit unit.Exit) string {
	if exit.Status == unit.NoStatus {
		return ", with no exit status"
	}
	return fmt.Sprintf(", with exit status %d", exit.Status)
}

// failedJob stands through later runs, until one succeeds. With no owner there is no notice to
// ack, so the item is only the last run's failure.
func (s *state) failedJob(u unit.Unit) candidate {
	var c candidate
	c.Item = Item{Kind: FailedJob, Unit: u.Handle, UnitID: u.ID, Repository: u.Repository, Message: s.standingNotice(u)}
	switch {
	case u.Kind != unit.Script:
		return candidate{}
	case c.Message != nil:
		c.ID = c.Message.ID.String()
		c.Since = c.Message.SentAt
		c.Summary = c.Message.Summary(maxSummary)
		c.Next = command("mail", "ack", c.ID)
		c.owners = s.ownersWith(*c.Message)
	case u.Notice == 0 && u.HasFailedRun():
		c.ID = fmt.Sprintf("job-%d-%d", u.ID, u.Incarnation)
		c.Since = u.Since()
		c.Summary = "its last run failed" + withStatus(u.Exit())
		c.Next = command("unit", "close", u.Handle)
	default:
		return candidate{}
	}
	return c
}

func (s *state) ofMessage(m mail.Message) candidate {
	c := candidate{owners: s.ownersWith(m)}
	c.Item = Item{ID: m.ID.String(), Unit: m.From, UnitID: m.SenderID, Repository: m.Repository, Since: m.SentAt, Message: &m}
	c.Task = s.taskHeldBy[m.SenderID]
	isForAScript := len(c.owners) == 0 && s.ownerCount > 0
	switch {
	case m.AsksApproval():
		return s.approval(c, m)
	case isForAScript:
		return candidate{}
	case m.IsQuestion():
		return s.question(c, m)
	case m.Notice.IsObstacle():
		return s.obstacle(c, m)
	}
	return candidate{}
}

// approval stands until a decision answers it, whatever has become of the asker.
func (s *state) approval(c candidate, m mail.Message) candidate {
	asker := s.units[m.ReplyTo]
	c.Kind = Approval
	c.Approvable = decision.CanApprove(m, asker) && !isClosed(asker)
	c.Summary = m.Action + " " + m.Target
	if c.Approvable {
		c.Next = command("decision", "approve", c.ID)
		c.Deny = command("decision", "deny", c.ID)
	} else {
		c.Summary = "(can only be denied) " + c.Summary
		c.Next = command("decision", "deny", c.ID)
	}
	return c
}

func (s *state) question(c candidate, m mail.Message) candidate {
	c.Kind = Question
	c.Summary = strings.Join(m.Ask, " ")
	c.Next = m.ReplyCommand()
	if isClosed(s.units[m.ReplyTo]) {
		c.Summary = "(its asker has been closed) " + c.Summary
		c.Next = command("mail", "ack", c.ID)
	}
	return c
}

func isClosed(u unit.Unit) bool { return u.Exit().Reason == unit.ExitClosed }

func (s *state) obstacle(c candidate, m mail.Message) candidate {
	c.Kind = Obstacle
	c.Summary = m.Subject + ": " + m.Body
	c.Next = command("mail", "read", c.ID) // It says what to do.
	if m.Notice == mail.TaskBlocked {      // Its sender is only whoever ran the conductor.
		blocked := s.findTask(func(t task.Task) bool { return mail.ID(t.Notice) == m.ID })
		c.Unit = ""
		c.UnitID = 0
		c.Task = blocked.ID
		if blocked.State == task.Submitted {
			c.Next = command("land", blocked.ID)
		}
		return c
	}
	// The unit's end has cleared it, or else the unit's dialog is the item.
	about := s.units[m.SenderID]
	if !about.Live() || about.State() == unit.Blocked && m.Notice == mail.Unwakeable {
		return candidate{}
	}
	return c
}

func (s *state) ofTask(t task.Task) candidate {
	if t.State != task.Stuck {
		return candidate{}
	}
	return candidate{owners: s.ownersOf(t.Holder.ID), Item: Item{
		ID:         fmt.Sprintf("task-%d-%d", t.Key, t.Since),
		Kind:       StuckTask,
		Unit:       s.units[t.Holder.ID].Handle,
		UnitID:     t.Holder.ID,
		Repository: t.Repository,
		Since:      t.Since,
		Summary:    t.Title + ": " + t.Reason,
		Next:       command("task", "retry", t.ID),
		Task:       t.ID,
	}}
}
