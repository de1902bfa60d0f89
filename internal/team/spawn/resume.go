package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/unit"
)

// Resumable picks, from every unit, this machine's children that exited without being
// closed, and the root sessions that they belong to. Parents come before their children.
func Resumable(everyone []unit.Unit) []unit.Unit {
	var stopped []unit.Unit
	isParent := map[unit.ID]bool{}
	for _, u := range everyone {
		wasLeftOpen := !u.Live() && u.Exit().Reason != unit.ExitClosed
		hadPane := !u.Pane.IsZero() || u.Pane.IsPlanned()
		if u.Kind == unit.Session && wasLeftOpen && hadPane && !u.Elsewhere() {
			stopped = append(stopped, u)
			isParent[u.Parent] = true
		}
	}
	stopped = slices.DeleteFunc(stopped, func(u unit.Unit) bool { return !u.IsChild() && !isParent[u.ID] })
	slices.SortFunc(stopped, func(a, b unit.Unit) int { return cmp.Compare(a.ID, b.ID) })
	return stopped
}

// Resume starts a unit that has exited again, in its own conversation.
func (s *Service) Resume(ctx context.Context, by caller.Principal, exited unit.Unit) (Spawned, error) {
	hasUsableSession := exited.Session == "" || harness.IsName(exited.Session)
	if exited.Kind != unit.Session || exited.Elsewhere() || !hasUsableSession {
		return Spawned{}, fault.New(fault.Usage, "%s is not an agent session of this machine", exited.Handle).
			WithHint("only an agent that ran in a pane can be resumed, and only on the machine where it ran")
	}
	h, err := s.InteractiveHarness(exited.Harness)
	if err != nil {
		return Spawned{}, err
	}
	settings, err := s.loadSettings(exited)
	if err != nil {
		return Spawned{}, err
	}
	if err := s.Reconcile(ctx, exited); err != nil {
		return Spawned{}, err
	}
	followMove(ctx, &exited, by.Dir)
	dir, dirNote, err := resumeDir(exited)
	if err != nil {
		return Spawned{}, err
	}
	u, err := s.beginResume(ctx, exited, dir)
	if err != nil {
		return Spawned{}, err
	}
	_ = s.Supervise() // The next hook tries again.
	closeIfDead(ctx, exited.Pane)

	spawned, err := s.launch(ctx, by, start{unit: u, harness: h, settings: settings, at: mux.Tab, prompt: resumePrompt(dirNote)})
	if !spawned.IsRunning() {
		if settings.Account == nil {
			err = suspectAccount(err, h, exited)
		}
		return Spawned{}, errors.Join(err, s.undoResume(ctx, u, exited))
	}
	if dirNote != "" {
		spawned.Notes = append(spawned.Notes, dirNote)
	}
	if exited.Session == "" {
		spawned.Notes = append(spawned.Notes, "it has no saved session to resume, so it starts a new one")
	}
	return spawned, err
}

func resumePrompt(dirNote string) string {
	prompt := "You have been resumed. "
	if dirNote != "" {
		prompt += "The directory that you started in was moved or deleted; your worktree is intact. "
	}
	return prompt + "Go on from where you were; see: parley mail inbox --unread"
}

// beginResume gives the unit its handle back, and stores the operation.
func (s *Service) beginResume(ctx context.Context, exited unit.Unit, dir string) (unit.Unit, error) {
	var u unit.Unit
	err := s.Hub.Write(ctx, func(tx *hub.Tx) (err error) {
		u, err = unit.Load(tx, exited.ID)
		if err != nil {
			return err
		}
		if err := requireStopped(u); err != nil {
			return err
		}
		if err := lifecycle.RequireRoom(tx, u.Parent); err != nil {
			return err
		}
		u.Begin(unit.Resuming)
		u.Process = ""
		u.Channel = ""
		u.Hooked = false
		u.Worktree = exited.Worktree
		u.Dir = dir
		u.Incarnation++
		return lifecycle.Reenrol(tx, &u, unit.Launched)
	})
	u.Pane = mux.Pane{} // The hub keeps the old one until the new one is planned.
	return u, err
}

func requireStopped(u unit.Unit) error {
	switch {
	case u.Live() && u.HasUnknownLiveness():
		return fault.New(fault.Conflict, "%s may still be running, in another container or sandbox", u.Handle).
			WithHint("if it has ended, a person runs: parley unit close --force --keep-worktree %s", u.Handle)
	case u.Live():
		return fault.New(fault.Conflict, "%s is still running", u.Handle).WithHint("it needs no resume; to see it: parley unit read %s", u.Handle)
	case u.Exit().Reason == unit.ExitClosed && u.Liveness() == proc.Running:
		return fault.New(fault.Conflict, "%s was closed by force, and is still running as process %d", u.Handle, u.Process.PID()).
			WithHint("that process has to end before it can be resumed")
	case u.Operator != "" && u.Operator.Liveness() != proc.Gone:
		return fault.New(fault.Conflict, "%s is being closed, by process %d", u.Handle, u.Operator.PID()).
			WithHint("wait for that to finish, then run the command again")
	}
	return nil
}

// undoResume leaves the unit so that it can be resumed again.
func (s *Service) undoResume(ctx context.Context, resuming, exited unit.Unit) error {
	return s.updateInOperation(ctx, resuming, func(tx *hub.Tx, u *unit.Unit) error {
		u.Finish()
		u.Pane = exited.Pane
		u.Process = exited.Process // It says which machine the unit belongs to.
		return lifecycle.Apply(tx, u, unit.Input{Trigger: unit.LaunchFailed})
	})
}

// resumeDir gives the directory to resume a unit in, with a note if its own was gone. In a
// worktree that directory is made again, since harnesses file a session under its directory.
func resumeDir(u unit.Unit) (dir, note string, err error) {
	if files.IsDir(u.Dir) {
		return u.Dir, "", nil
	}
	gone := fault.New(fault.NotFound, "%s worked in %s, which is gone", u.Handle, u.Dir)
	if u.Worktree.IsZero() {
		return "", "", gone
	}
	dir, err = u.Worktree.RestoreDir(u.Dir)
	if err != nil {
		return "", "", gone.WithHint("if its repository was moved, run this from inside it; otherwise: parley unit close %s", u.Handle)
	}
	if dir != u.Dir {
		return dir, fmt.Sprintf("%s is gone, so it starts in %s", u.Dir, dir), nil
	}
	return dir, u.Dir + " was gone, and has been made again, empty, so that its session is found", nil
}
