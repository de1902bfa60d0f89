package lifecycle

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

func blockedNotice(u unit.Unit) mail.Draft {
	return mail.Draft{
		Subject: u.Handle + " is blocked at a dialog",
		Body:    "It waits for a person to answer: " + u.Dialog(),
		Request: mail.Request{Notice: mail.Blocked},
	}
}

func limitedNotice(u unit.Unit) mail.Draft {
	return mail.Draft{
		Subject: u.Handle + " is rate-limited",
		Body:    "It is " + u.DescribeLimit() + ". Its mail waits, and parley will have it carry on.",
		Request: mail.Request{Notice: mail.Limited},
	}.WithNext("Nothing needs doing, unless its work cannot wait. To see how it stands: parley status")
}

func quietNotice(paused unit.Unit) mail.Draft {
	body := "It left no last message."
	if paused.LastMessage() != "" {
		body = "Its last message:\n" + paused.LastMessage()
	}
	return mail.Draft{
		Subject: paused.Handle + " ended its turn without reporting",
		Body:    body,
		Request: mail.Request{Notice: mail.Quiet},
	}
}

// exitedNotice passes on lastMessage, which a unit has if it exited while it was paused.
func exitedNotice(u unit.Unit, lastMessage string) mail.Draft {
	lines := []string{howItEnded(u.Exit())}
	if u.OwesReport {
		lines = append(lines, "It had not reported on its work.")
	}
	if !u.Worktree.IsZero() {
		lines = append(lines, fmt.Sprintf("Its worktree is kept: %s, on %s.", u.Worktree.Path, u.Worktree.Branch))
	}
	if lastMessage != "" {
		lines = append(lines, "Its last message:", lastMessage)
	}

	subject := u.Handle + " has exited"
	if u.Exit().Reason == unit.ExitCrashed {
		subject += ": it crashed"
	}
	next := "To bring it back: parley unit resume " + u.Handle
	if u.Kind == unit.OneShot {
		next = "To collect what its dispatch has finished: parley dispatch --resume " + u.ID.String()
	}
	return mail.Draft{Subject: subject, Body: strings.Join(lines, "\n"), Request: mail.Request{Notice: mail.Exited}}.
		WithNext("To let it go: parley unit close "+u.Handle, next)
}

// jobFailedNotice leaves out the command, whose arguments may hold a secret. why is empty unless
// the command could not be run.
func jobFailedNotice(job unit.Unit, why string) mail.Draft {
	subject := fmt.Sprintf("%s failed, with exit status %d", job.Handle, job.Exit().Status)
	switch {
	case why != "":
		subject = job.Handle + " could not be run"
	case job.Exit().Status == unit.NoStatus:
		subject = job.Handle + " was killed, or its machine stopped"
	}
	body := why + "\nIt ran in " + job.Dir + ".\nYou will not be told of another failure until a run has succeeded."
	return mail.Draft{Subject: subject, Body: strings.TrimSpace(text.Clean(body)), Request: mail.Request{Notice: mail.JobFailed}}
}

func howItEnded(exit unit.Exit) string {
	switch {
	case exit.Reason == unit.ExitFinished && exit.Status == unit.NoStatus:
		return "Its harness has ended its session."
	case exit.Reason == unit.ExitFinished:
		return "It quit normally."
	case exit.Status == unit.NoStatus:
		return "Its process ended with no exit status, as after a reboot or when its pane is killed."
	}
	return fmt.Sprintf("Its process ended with exit status %d.", exit.Status)
}
